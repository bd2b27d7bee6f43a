"""Intervals and paired tests for images in groups. `errors` has the shape (runs, images).

The percentile bootstrap over groups under-covers at the group counts of ordinary test sets, so
these use the jackknife over groups and Student's t. docs/statistics.md has the measurements.
"""

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import stdtr

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray
from irmaboard.evaluation.statistics.groups import Groups

#: The weight of a hypothetical group with the maximum error in the estimate of the design effect.
#: A run with few errors says little about their correlation, so full correlation is assumed.
_PRIOR_WEIGHT = 0.25
#: Summed differences below this are floating-point rounding.
_TOLERANCE = 1e-9
_GROUP_BLOCK_SIZE = 32


def compute_score_intervals(
    errors: FloatArray, groups: Groups, max_errors: FloatArray, alpha: float
) -> FloatArray:
    """Return Wilson intervals at level 1 - `alpha`, of shape (runs, 2).

    `max_errors` has each run's largest possible error on one image. The sample size is the
    effective one, p (1 - p) / variance, where p is the score as a fraction of its maximum.
    """
    group_sums, max_scores = groups.sum_errors(errors), max_errors * errors.shape[1]
    if groups.count == 1:
        return np.outer(max_scores, [0, 1])
    rates = (group_sums.sum(axis=1) / max_scores).clip(0, 1)
    variances = np.square(groups.compute_standard_errors(group_sums) / max_scores)
    bounds: FloatArray = compute_wilson_intervals(rates, variances, groups, alpha)
    bounds *= max_scores[:, None]
    return bounds


def compute_wilson_intervals(
    rates: FloatArray, variances: FloatArray, groups: Groups, alpha: float
) -> FloatArray:
    """Return intervals of shape (runs, 2) for `rates` from 0 to 1 with estimated `variances`."""
    prior = _PRIOR_WEIGHT / groups.effective_count
    sample_sizes = (rates * (1 - rates) + prior) / (variances + prior / groups.effective_count)
    shrinkage = groups.compute_t_quantile(1 - alpha / 2) ** 2 / sample_sizes
    centers = rates + shrinkage / 2
    radii = np.sqrt(shrinkage * rates * (1 - rates) + shrinkage**2 / 4)
    bounds = np.column_stack([centers - radii, centers + radii]) / (1 + shrinkage[:, None])
    intervals: FloatArray = bounds.clip(0, 1)
    return intervals


def compute_p_values(differences: FloatArray, groups: Groups) -> FloatArray:
    """Return the two-sided p-value of each row of per-image `differences` against a mean of 0.

    For equal group sizes this is the paired t-test on the groups' sums. It is bounded below by
    the exact sign-flip test's minimum, 2 / 2**k where k groups differ.
    """
    group_sums = groups.sum_errors(differences)
    totals = np.abs(group_sums.sum(axis=1))
    with np.errstate(divide="ignore", invalid="ignore"):
        t_values = totals / groups.compute_standard_errors(group_sums)
    p_values = np.where(totals > _TOLERANCE, 2 * stdtr(groups.degrees_of_freedom, -t_values), 1)
    differing_counts = count_differing_groups(group_sums)
    bounded: FloatArray = np.maximum(p_values, compute_min_p_value(differing_counts))
    return bounded


def compute_difference_interval(
    differences: FloatArray, groups: Groups, max_error: float, alpha: float
) -> FloatArray:
    """Return the t interval of the sum of `differences`, which has the shape (images,).

    It contains 0 exactly if `compute_p_values` is at least `alpha`. `max_error` is the largest
    possible error on one image.
    """
    limit = max_error * len(differences)
    if compute_min_p_value(groups.count) >= alpha:
        return np.array([-limit, limit])
    (standard_error,) = groups.compute_standard_errors(groups.sum_errors(differences[None]))
    radius = groups.compute_t_quantile(1 - alpha / 2) * standard_error
    low, high = differences.sum() - radius, differences.sum() + radius
    if compute_p_values(differences[None], groups)[0] >= alpha:
        low, high = min(low, 0), max(high, 0)
    return np.array([low, high]).clip(-limit, limit)


def find_unordered_pairs(errors: FloatArray, groups: Groups, alpha: float) -> BoolArray:
    """Return which pairs of runs differ on too few groups to be significant at `alpha`.

    The result has the shape (runs, runs), and its diagonal is true.
    """
    group_sums = groups.sum_errors(errors)
    unordered = np.eye(len(errors), dtype=bool)
    for run_index, run_sums in enumerate(group_sums):
        candidates, counts = np.arange(run_index), np.zeros(run_index, int)
        # Nearly all pairs are ruled out by the first block, so the cost is not runs² * groups.
        for start in range(0, groups.count, _GROUP_BLOCK_SIZE):
            block = slice(start, start + _GROUP_BLOCK_SIZE)
            counts += count_differing_groups(group_sums[candidates, block] - run_sums[block])
            keep_mask = compute_min_p_value(counts) >= alpha
            candidates, counts = candidates[keep_mask], counts[keep_mask]
            if not len(candidates):
                break
        unordered[run_index, candidates] = unordered[candidates, run_index] = True
    return unordered


def count_differing_groups(group_differences: FloatArray) -> IntArray:
    """Return the number of nonzero sums in each row of `group_differences`."""
    counts: IntArray = np.count_nonzero(np.abs(group_differences) > _TOLERANCE, axis=1)
    return counts


def compute_min_p_value(differing_counts: ArrayLike) -> FloatArray:
    """Return the smallest p-value of the exact sign-flip test on `differing_counts` groups."""
    p_values: FloatArray = np.exp2(np.subtract(1.0, differing_counts)).clip(max=1)
    return p_values
