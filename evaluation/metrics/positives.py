"""Finds the metrics for which a side of the test set has too few positives."""

from collections.abc import Mapping

from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.rules import ScoringRules
from irmaboard.evaluation.problems import join_words, quote_value

#: With fewer positives, one row can move a class's recall or AUC by more than 0.1.
MIN_POSITIVES = 10
_MAX_NAMED_CLASSES = 5


def find_scarce_classes(metric: Metric, truth: Labels, is_included: BoolArray) -> dict[str, int]:
    """Return the classes whose `count_positives` is below `MIN_POSITIVES`, fewest first."""
    counts = sorted(metric.count_positives(truth, is_included).items(), key=lambda item: item[1])
    return {name: count for name, count in counts if count < MIN_POSITIVES}


def describe_scarce_positives(
    rules: ScoringRules, truth: Mapping[str, Labels], is_included: BoolArray, side: str = "public"
) -> list[str]:
    """Return a warning for each scheme in which a metric rests on too few rows of a class.

    `is_included` marks the rows of the side named `side` that have a positive weight. The warnings
    have counts of test labels, so they are for organizers only.
    """
    warnings = []
    for scheme_name, metrics in rules.metrics.items():
        specs, counts = [], dict[str, int]()
        for metric in metrics:
            if scarce_classes := find_scarce_classes(metric, truth[scheme_name], is_included):
                specs.append(metric.spec)
                counts = scarce_classes | counts
        if not counts:
            continue
        names = sorted(counts, key=counts.__getitem__)
        listed = [f"{quote_value(name)} ({counts[name]})" for name in names[:_MAX_NAMED_CLASSES]]
        if remainder := len(names) - len(listed):
            listed.append(f"{remainder:,} more")
        warnings.append(
            f"The {side} side of {scheme_name} has fewer than {MIN_POSITIVES} positives or "
            f"negatives for {join_words(listed)}, so {join_words(specs)} will be noisy or "
            "undefined there. Enlarge that side, or score fewer classes."
        )
    return warnings
