"""The rounding of a blind board's values."""

import itertools

import numpy as np
import pytest
from scipy.special import expit

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.public_precision import PublicPrecision

CLASSES = tuple("abcde")


def build_rules(*metrics, **ranking):
    config = ScoringConfig.model_validate({"metrics": {"y": metrics}, "ranking": ranking})
    return ScoringRules([FlatScheme("y", ["no", "yes"])], config)


@pytest.mark.parametrize("row_count", [40, 150, 5000])
@pytest.mark.parametrize(
    ("metric", "probabilities"),
    [
        ("log_loss", expit(32 / 2.0 ** np.arange(8))),
        ("brier_score", 0.5 + 0.5 / 2.0 ** np.arange(8)),
    ],
)
def test_crafted_value_has_at_most_three_outcomes(metric, probabilities, row_count):
    rules, scores = build_rules(metric), np.full((row_count, 1), 0.5)
    scores[:8, 0] = probabilities
    precision, exact_values, displayed_values = PublicPrecision(rules, row_count), set(), set()
    for labels in itertools.product((0, 1), repeat=8):
        truth = Labels(("no", "yes"), np.pad(labels, (0, row_count - 8)))
        (value,) = rules.metrics["y"][0].compute(
            truth, ClassScores(("yes",), scores), np.ones((1, row_count))
        )
        exact_values.add(round(value, 9))
        displayed_values.add(precision.round_values({"y": value})["y"])
    assert len(exact_values) == 256
    assert len(displayed_values) <= 3


@pytest.mark.parametrize(
    ("metric", "row_count", "expected", "decimals"),
    [
        ("roc_auc", 30, 0.95, 2),
        ("roc_auc", 150, 0.93, 2),
        ("roc_auc", 500, 0.928, 3),
        ("roc_auc", 100_000, 0.927, 3),
        ("roc_auc", None, 0.92712, 3),
        ("log_loss", 500, 1.0, 1),
        ("error", 5, 0.93, 2),
    ],
)
def test_step_follows_the_row_count(metric, row_count, expected, decimals):
    precision = PublicPrecision(build_rules(metric), row_count)
    assert precision.round_values({"y": 0.92712, "total": 0.92712}) == dict.fromkeys(
        ("y", "total"), expected
    )
    assert precision.get_decimals("total") == decimals


def test_further_metrics_share_one_step():
    steps = PublicPrecision(build_rules("roc_auc", "accuracy", "f1"), 100).steps
    assert (steps["y"], steps["y/accuracy"], steps["y/f1"]) == (0.01, 0.02, 0.02)


def test_total_is_computed_from_displayed_terms():
    rules = build_rules("roc_auc", "f1", method="mean", terms={"y/roc_auc": 1, "y/f1": 1})
    values = {"y": 0.904, "y/f1": 0.814, "total": 0.859}
    assert PublicPrecision(rules, 100).round_values(values)["total"] == 0.855


def test_interval_is_widened_to_a_coarser_step():
    precision = PublicPrecision(build_rules("roc_auc"), 150)
    assert precision.round_interval("y", [0.912, 0.968]) == [0.9, 1]


def test_value_beyond_the_declared_range_is_clamped():
    precision = PublicPrecision(build_rules("log_loss"), 500)
    assert precision.round_values({"y": 1e9}) == {"y": 50}


def build_multilabel_rules(*metrics):
    config = ScoringConfig.model_validate({"metrics": {"y": metrics}})
    return ScoringRules([MultiLabelScheme("y", CLASSES)], config)


@pytest.mark.parametrize("row_count", [40, 150, 1000])
@pytest.mark.parametrize(
    "cells", [np.arange(8), np.arange(8) * 5], ids=["within_rows", "within_a_class"]
)
@pytest.mark.parametrize(
    ("metric", "probabilities"),
    [
        ("log_loss", expit(32 / 2.0 ** np.arange(8))),
        ("brier_score", 0.5 + 0.5 / 2.0 ** np.arange(8)),
    ],
)
def test_crafted_multilabel_value_has_at_most_three_outcomes(
    metric, probabilities, cells, row_count
):
    rules, scores = build_multilabel_rules(metric), np.full((row_count, len(CLASSES)), 0.5)
    scores.flat[cells] = probabilities
    precision, exact_values, displayed_values = PublicPrecision(rules, row_count), set(), set()
    vocabulary = tuple(
        ";".join(itertools.compress(CLASSES, flags))
        for flags in itertools.product((0, 1), repeat=len(CLASSES))
    )
    for labels in itertools.product((0, 1), repeat=8):
        indicators = np.zeros(scores.shape, int)
        indicators.flat[cells] = labels
        truth = Labels(vocabulary, indicators @ 2 ** np.arange(len(CLASSES))[::-1])
        (value,) = rules.metrics["y"][0].compute(
            truth, ClassScores(CLASSES, scores), np.ones((1, row_count))
        )
        exact_values.add(round(value, 9))
        displayed_values.add(precision.round_values({"y": value})["y"])
    assert len(exact_values) == 256
    assert len(displayed_values) <= 3


def test_multilabel_step_covers_one_label_only_in_a_mean_over_labels():
    rules = build_multilabel_rules("roc_auc", "accuracy", "brier_score", "log_loss")
    precision = PublicPrecision(rules, 150)
    values = {"y": 0.874, "y/accuracy": 0.414, "y/brier_score": 0.902, "y/log_loss": 0.38}
    assert [precision.steps[name] for name in values] == [0.01, 0.02, 0.005, 0.2]
    assert list(precision.round_values(values).values()) == [0.87, 0.42, 0.905, 0.4]


@pytest.mark.parametrize(
    ("metric", "row_count", "value", "expected"),
    [
        ("log_loss", 150, 0.01, 0.5),
        ("log_loss", 150, 0.51, 1),
        ("log_loss", 150, 2e-16, 0),
        ("brier_score", 100_000, 0.0001, 0.001),
        ("roc_auc", 150, 0.999, 0.99),
        ("roc_auc", 150, 1, 1),
    ],
)
def test_only_a_perfect_value_is_displayed_as_perfect(metric, row_count, value, expected):
    precision = PublicPrecision(build_rules(metric), row_count)
    assert precision.round_values({"y": value}) == {"y": expected}


def test_interval_contains_a_value_that_is_rounded_up():
    precision = PublicPrecision(build_rules("log_loss"), 300)
    assert precision.round_values({"y": 0.45}) == {"y": 0.6}
    assert precision.round_interval("y", [0.42, 0.48]) == [0, 1]


@pytest.mark.parametrize(
    ("metric", "row_count", "expected_count"),
    [
        ("log_loss", 150, 1),
        ("log_loss", 5000, 0),
        ("log_loss", None, 0),
        ("roc_auc", 150, 0),
        ("roc_auc", 20, 1),
        ("error", 5, 0),
    ],
)
def test_coarse_step_is_a_warning(metric, row_count, expected_count):
    warnings = PublicPrecision(build_rules(metric), row_count).describe_coarse_steps()
    assert len(warnings) == expected_count
