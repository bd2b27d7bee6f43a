"""Paired significance tests between runs, adjusted for multiple comparisons by Holm's method."""

import numpy as np
lazy from scipy.special import stdtr

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.statistics import jackknife
from irmaboard.evaluation.statistics.groups import Groups

#: The significance level of tests. Intervals have the confidence level 1 - ALPHA.
ALPHA = 0.05


def compute_paired_p_values(
    errors: FloatArray, reference_errors: FloatArray, groups: Groups | None = None
) -> FloatArray:
    """Return the p-value of the two-sided paired t-test of each run against `reference_errors`.

    `errors` has the shape (runs, images), and `reference_errors` the shape (images,). With
    `groups`, the unit of the test is the group.
    """
    differences, image_count = errors - reference_errors, len(reference_errors)
    if groups:
        return jackknife.compute_p_values(differences, groups)
    if image_count < 2:
        return np.ones(len(errors))
    mean, std = np.abs(differences.mean(axis=1)), differences.std(axis=1, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(
            mean > 1e-12, 2 * stdtr(image_count - 1, -mean / std * image_count**0.5), 1.0
        )


def adjust_p_values_holm(p_values: FloatArray) -> FloatArray:
    """Return `p_values` adjusted by Holm's method, which controls the family-wise error rate."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def compute_p_values_against_leader(errors: FloatArray, groups: Groups | None = None) -> FloatArray:
    """Return Holm-adjusted p-values of each run against the first, which itself gets 1."""
    return np.append(
        1.0, adjust_p_values_holm(compute_paired_p_values(errors[1:], errors[0], groups))
    )


def compute_pairwise_p_values(errors: FloatArray, groups: Groups | None = None) -> FloatArray:
    """Return the p-values of all pairs of runs, Holm-adjusted, with shape (runs, runs)."""
    unadjusted = np.stack(
        [compute_paired_p_values(errors, run_errors, groups) for run_errors in errors]
    )
    upper, adjusted = np.triu_indices(len(errors), 1), np.ones_like(unadjusted)
    adjusted[upper] = adjusted.T[upper] = adjust_p_values_holm(unadjusted[upper])
    return adjusted
