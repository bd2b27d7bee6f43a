import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.positives import describe_scarce_positives, find_scarce_classes
from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.schemes.tree import FlatScheme

SCHEME = FlatScheme("task", "abcd", clutter="C")
TRUTH = Labels.from_strings(list("a" * 20 + "b" * 3 + "C" * 20 + "b" * 10 + "c"))
IS_PUBLIC = np.arange(len(TRUTH)) < 43


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("error", {}),
        ("accuracy", {}),
        ("f1:average=micro", {}),
        ("f1", {"c": 0, "b": 3}),
        ("balanced_accuracy", {"c": 0, "b": 3}),
        ("average_precision:positive=a", {}),
        ("roc_auc:positive=a", {"a": 3}),
        ("roc_auc:positive=d", {"d": 0}),
    ],
)
def test_a_class_is_scarce_if_the_metric_rests_on_few_of_its_rows(spec, expected):
    assert find_scarce_classes(parse_metric(spec, SCHEME), TRUTH, IS_PUBLIC) == expected


def test_a_scheme_has_one_warning_that_names_its_metrics_and_classes():
    rules = ScoringRules([SCHEME], ScoringConfig(metrics={"task": ["accuracy", "f1", "recall"]}))
    (warning,) = describe_scarce_positives(rules, {"task": TRUTH}, IS_PUBLIC)
    assert "'c' (0) and 'b' (3)" in warning
    assert "f1 and recall" in warning


def test_the_error_count_has_no_warning():
    assert describe_scarce_positives(ScoringRules([SCHEME]), {"task": TRUTH}, IS_PUBLIC) == []
