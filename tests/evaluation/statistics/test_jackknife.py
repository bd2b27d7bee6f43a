"""Intervals, tests, ranks and the Ladder for images that are grouped by patient."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from benchmarks.patients import SCENARIOS, measure_rates
from irmaboard.evaluation.statistics import bootstrap
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.ladder import Ladder
from irmaboard.evaluation.statistics.significance import (
    ALPHA,
    compute_paired_p_values,
    compute_pairwise_p_values,
)


def build_groups(*sizes):
    return Groups.from_keys(np.repeat(np.arange(len(sizes)), sizes).tolist())


def test_image_resampling_undercovers_for_correlated_patients():
    rates = measure_rates(SCENARIOS["60 patients of 10 images"], 1000, by_patient=False)
    assert rates.coverage < 0.8
    assert rates.false_differences > 0.2


@pytest.mark.parametrize("name", SCENARIOS)
def test_patient_resampling_achieves_nominal_levels(name):
    rates = measure_rates(SCENARIOS[name], 2000, by_patient=True)
    assert rates.coverage >= 0.92
    assert rates.false_differences <= 0.07
    assert rates.rank_coverage >= 0.92
    # Of equally good runs, 15.9% exceed a margin of one standard error.
    assert rates.false_ladder_updates <= 0.21


def test_patient_resampling_is_not_overly_conservative():
    scenario = SCENARIOS["60 patients of 10 images"]
    rates = measure_rates(scenario, 2000, by_patient=True)
    assert rates.coverage <= 0.97
    assert rates.false_differences >= 0.035


def test_standard_error_equals_delete_one_group_jackknife():
    groups = build_groups(1, 7, 3, 2, 12)
    errors = np.random.default_rng(0).random(25)
    replicates = np.array([25 * errors[groups.index != group].mean() for group in range(5)])
    expected = np.sqrt(4 / 5 * np.square(replicates - errors.sum()).sum())
    assert groups.compute_standard_errors(groups.sum_errors(errors[None])) == pytest.approx(
        expected
    )


def test_equal_group_sizes_match_scipy_paired_test_on_group_sums():
    groups = build_groups(*[5] * 20)
    first, second = np.random.default_rng(0).random((2, 100))
    expected = ttest_rel(first.reshape(20, 5).sum(axis=1), second.reshape(20, 5).sum(axis=1))
    assert compute_paired_p_values(first[None], second, groups) == pytest.approx(expected.pvalue)
    interval = bootstrap.compute_difference_interval(first - second, 0, groups, 1)
    assert interval == pytest.approx(20 * np.array(expected.confidence_interval()))


def test_one_duplicate_pair_changes_interval_by_under_10_percent():
    rng = np.random.default_rng(0)
    errors = rng.random((1, 1700)) * (rng.random(1700) < 0.3)
    by_image, by_group = (
        bootstrap.compute_score_intervals(errors, 0, groups, [1])[0]
        for groups in (None, build_groups(2, *[1] * 1698))
    )
    assert by_group == pytest.approx(by_image, abs=0.1 * np.ptp(by_image))


@pytest.mark.parametrize("sizes", [(60,), (30, 30), (58, 1, 1), (12,) * 5])
def test_too_few_groups_give_no_significant_ordering(sizes):
    groups, errors = build_groups(*sizes), np.array([[0.0] * 60, [0.5] * 60, [1.0] * 60])
    assert compute_pairwise_p_values(errors, groups).min() >= ALPHA
    ranks = bootstrap.bootstrap_ranks(errors, 0, groups)
    assert bootstrap.compute_rank_ranges(errors, ranks, groups).tolist() == [[1, 3]] * 3
    assert bootstrap.compute_difference_interval(errors[2], 0, groups, 1).tolist() == [-60, 60]
    intervals = bootstrap.compute_score_intervals(errors, 0, groups, [1] * 3)
    assert np.ptp(intervals, axis=1).min() > 25


def test_difference_within_one_patient_is_not_significant():
    groups, differences = build_groups(*[10] * 30), np.r_[np.ones(10), np.zeros(290)]
    assert compute_paired_p_values(differences[None], np.zeros(300)) < 0.01
    assert compute_paired_p_values(differences[None], np.zeros(300), groups) == 1
    low, high = bootstrap.compute_difference_interval(differences, 0, groups, 1)
    assert low < 0 < high


def test_rank_ranges_include_runs_that_differ_on_under_six_patients():
    groups = build_groups(*[2] * 100)
    errors = np.zeros((3, 200))
    errors[1, ::40] = errors[2, 1::2] = 1
    ranges = bootstrap.compute_rank_ranges(
        errors, bootstrap.bootstrap_ranks(errors, 0, groups), groups
    )
    assert ranges.tolist() == [[1, 2], [1, 2], [3, 3]]


def test_ranks_compare_error_per_image_when_group_sizes_differ():
    groups = build_groups(*[1, 30] * 10)
    errors = np.array([[0.1] * 310, [0.2] * 310, [0.9] * 310])
    ranges = bootstrap.compute_rank_ranges(
        errors, bootstrap.bootstrap_ranks(errors, 0, groups), groups
    )
    assert ranges.tolist() == [[1, 1], [2, 2], [3, 3]]


@pytest.mark.parametrize(
    ("sizes", "expected"), [((1,) * 100, 40), ((10,) * 10, 50), ((100,), 50), ((2,) * 50, 40)]
)
def test_ladder_ignores_improvement_on_one_patient(sizes, expected):
    groups, ladder = build_groups(*sizes), Ladder()
    assert ladder.update_score(np.r_[np.ones(50), np.zeros(50)], groups) == 50
    assert ladder.update_score(np.r_[np.ones(40), np.zeros(60)], groups) == expected
