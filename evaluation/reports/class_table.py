"""The per-class table of a run: each class against all others."""

from typing import Any

import numpy as np

from irmaboard.evaluation.metrics.precision_recall import F1, Precision, Recall
from irmaboard.evaluation.reports.class_curves import iterate_class_curves, summarize_areas
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.reports.values import MAX_DISPLAYED_CLASSES, replace_nan
from irmaboard.evaluation.schemes.descriptions import LabelDescriber


def build_class_table(sample: SchemeSample, describer: LabelDescriber) -> list[dict[str, Any]]:
    """Return a row for each class that is true or predicted in `sample`. Counts are weighted.

    Rows are in the scheme's order. If there are more than MAX_DISPLAYED_CLASSES, they are in
    descending order of false negatives. The areas under curves are None without scores.
    """
    counts = sample.counts
    columns = {
        "support": counts.support,
        "true_positives": counts.true_positives,
        "false_positives": counts.false_positives,
        "false_negatives": counts.false_negatives,
        "true_negatives": counts.true_negatives,
    }
    for metric_class in (Precision, Recall, F1):
        metric = metric_class(sample.scheme, metric_class.name)
        columns[metric.name] = metric.compute_ratio(
            counts.true_positives, counts.support, counts.predicted
        )
    indexes = np.flatnonzero(counts.support + counts.predicted)
    if len(indexes) > MAX_DISPLAYED_CLASSES:
        indexes = indexes[np.argsort(-counts.false_negatives[indexes], kind="stable")]
    names = [sample.classes[index] for index in indexes]
    areas = {
        name: summarize_areas(sample.scheme, curve)
        for name, curve in iterate_class_curves(sample, names)
    }
    return [
        {"name": name, "words": describer.format_description(name)}
        | {key: replace_nan(values[index]) for key, values in columns.items()}
        | areas.get(name, {"roc_auc": None, "average_precision": None})
        for name, index in zip(names, indexes, strict=True)
    ]
