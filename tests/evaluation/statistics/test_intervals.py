"""Confidence intervals of any metric."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from benchmarks.metric_statistics import SCENARIOS, measure_rates
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.intervals import compute_interval
from tests.evaluation.statistics.metric_samples import (
    CLASSES,
    build_rules,
    estimate_columns,
    sample_labels,
    sample_scores,
    sample_truth,
)

TRUTH = sample_truth(60)


def test_interval_equals_percentiles_of_scikit_learn():
    predicted = sample_labels(TRUTH, 1, 0)
    estimate = estimate_columns(build_rules("f1"), TRUTH, predicted)["class"]
    weights = np.vstack(list(estimate.resampler.generate_weights()))
    expected = [
        f1_score(TRUTH.index, predicted.index, average="macro", sample_weight=row)
        for row in weights[:20]
    ]
    np.testing.assert_allclose(estimate.resamples[:20], expected)
    assert compute_interval(estimate) == pytest.approx(
        np.quantile(estimate.resamples, [0.025, 0.975])
    )


@pytest.mark.parametrize(("positive_count", "has_interval"), [(0, False), (1, False), (8, True)])
def test_interval_is_withheld_if_many_resamples_are_undefined(positive_count, has_interval):
    truth = Labels(CLASSES, (np.arange(60) < positive_count).astype(int))
    estimate = estimate_columns(build_rules("roc_auc"), truth, sample_scores(truth, 1, 0))["class"]
    assert (compute_interval(estimate) is not None) == has_interval


def test_interval_contains_the_value_if_the_resamples_are_biased():
    classes = tuple(map(str, range(1000)))
    rules = ScoringRules([FlatScheme("class", classes)], ScoringConfig(metrics={"class": ["f1"]}))
    index, rng = np.arange(2000) % 1000, np.random.default_rng(0)
    predicted = np.where(rng.random(2000) < 0.7, index, rng.integers(1000, size=2000))
    estimate = estimate_columns(rules, Labels(classes, index), Labels(classes, predicted))["class"]
    low, high = compute_interval(estimate)
    assert np.quantile(estimate.resamples, 0.975) < estimate.value
    assert low < estimate.value < high


def test_single_group_has_no_interval():
    groups = Groups.from_keys(["patient"] * 60)
    estimates = estimate_columns(build_rules("f1"), TRUTH, TRUTH, groups=groups)
    assert compute_interval(estimates["class"]) is None


def test_perfect_run_on_few_groups_has_a_wide_interval_within_the_range():
    groups = Groups.from_keys((np.arange(60) // 10).tolist())
    estimates = estimate_columns(build_rules("f1"), TRUTH, TRUTH, groups=groups)
    low, high = compute_interval(estimates["total"])
    assert 0 < low < 0.9
    assert high == 1


def test_intervals_and_tests_by_patient_keep_their_levels():
    for rates in measure_rates(SCENARIOS["18 patients of 10 images"], 100).values():
        assert rates.coverage >= 0.92
        assert rates.false_differences <= 0.1
