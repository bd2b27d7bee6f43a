from itertools import combinations

import numpy as np
import pytest
from scipy.stats import ttest_rel

from irmaboard.evaluation.statistics.significance import (
    adjust_p_values_holm,
    compute_paired_p_values,
    compute_pairwise_p_values,
)
from tests.evaluation.statistics.error_samples import sample_run_errors

ERRORS = sample_run_errors(np.random.default_rng(0))


def test_paired_p_values_match_scipy():
    expected = ttest_rel(ERRORS[1:], ERRORS[:1], axis=1).pvalue
    np.testing.assert_allclose(compute_paired_p_values(ERRORS[1:], ERRORS[0]), expected)


def test_paired_p_values_are_defined_for_zero_variance():
    assert compute_paired_p_values(np.array([[0.0, 0], [1, 1]]), np.zeros(2)).tolist() == [1, 0]


def test_holm_adjustment_is_step_down_and_monotonic():
    adjusted = adjust_p_values_holm(np.array([0.04, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, 0.09, 0.6])


def test_pairwise_p_values_are_symmetric():
    p_values = compute_pairwise_p_values(ERRORS)
    assert np.array_equal(p_values, p_values.T)


def test_pairwise_p_values_are_adjusted_over_all_pairs():
    unadjusted = [ttest_rel(*pair).pvalue for pair in combinations(ERRORS, 2)]
    assert compute_pairwise_p_values(ERRORS).min() == pytest.approx(15 * min(unadjusted))
