"""Paired differences in any metric."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.statistics.differences import compute_paired_difference
from irmaboard.evaluation.statistics.groups import Groups
from tests.evaluation.statistics.metric_samples import (
    CLASSES,
    build_rules,
    estimate_columns,
    sample_labels,
    sample_scores,
    sample_truth,
)

TRUTH = sample_truth()


def compare_runs(metric, first, second, **options):
    estimates = [
        estimate_columns(build_rules(metric), TRUTH, run, **options) for run in (first, second)
    ]
    return compute_paired_difference(estimates[0]["class"], estimates[1]["class"])


def test_mean_of_row_values_uses_the_paired_t_test():
    first, second = sample_labels(TRUTH, 1.3, 0), sample_labels(TRUTH, 1, 1)
    expected = ttest_rel(*((run.index == TRUTH.index) * 1.0 for run in (first, second)))
    difference = compare_runs("accuracy", first, second)
    assert difference.p_value == pytest.approx(expected.pvalue)
    assert difference.interval == pytest.approx(list(expected.confidence_interval()))


def test_p_value_is_not_bounded_by_the_resample_count():
    difference = compare_runs("roc_auc", sample_scores(TRUTH, 2, 0), sample_scores(TRUTH, 0, 1))
    assert difference.p_value < 1e-10
    assert 0 < difference.interval[0] < difference.value < difference.interval[1]


def test_identical_runs_do_not_differ():
    run = sample_scores(TRUTH, 1, 0)
    difference = compare_runs("roc_auc", run, run)
    assert (difference.value, difference.interval, difference.p_value) == (0, [0, 0], 1)


@pytest.mark.parametrize("metric", ["f1", "accuracy"])
def test_runs_that_differ_on_four_groups_are_not_significant(metric):
    index = np.where(np.arange(300) < 40, (TRUTH.index + 1) % 3, TRUTH.index)
    groups = Groups.from_keys((np.arange(300) // 10).tolist())
    difference = compare_runs(metric, TRUTH, Labels(CLASSES, index), groups=groups)
    assert difference.p_value == pytest.approx(2 / 2**4, abs=0.05)
    assert difference.interval[0] <= 0


def test_undefined_value_has_no_difference():
    difference = compare_runs("roc_auc", sample_scores(TRUTH, 1, 0), TRUTH)
    assert (difference.value, difference.interval, difference.p_value) == (None, None, None)
