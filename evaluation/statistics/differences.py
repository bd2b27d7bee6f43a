"""Paired comparison of two runs in any metric.

A p-value that counts resamples is at least 2 / 1,001, so after Holm's adjustment no run on a board
of 27 teams could differ from the leader. The tests therefore use a standard error and Student's t.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.statistics import jackknife
from irmaboard.evaluation.statistics.bootstrap import TAIL_QUANTILES
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.intervals import compute_standard_error, is_estimable
from irmaboard.evaluation.statistics.resampling import Estimate
from irmaboard.evaluation.statistics.significance import ALPHA

#: Smaller differences are floating-point rounding.
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class PairedDifference:
    """One run's value minus another's. The fields are None where they are undefined."""

    value: float | None
    #: The 95% interval `[low, high]`. It contains 0 if `p_value` is at least `ALPHA`.
    interval: list[float] | None = None
    #: Two-sided, and not adjusted for multiple comparisons.
    p_value: float | None = None


def compute_paired_difference(estimate: Estimate, reference: Estimate) -> PairedDifference:
    """Return `estimate` minus `reference`. Both must come from the same rows and seed.

    The standard error comes from the row terms if both have them, and otherwise from the bootstrap.
    """
    value, resampler = estimate.value - reference.value, estimate.resampler
    resamples = estimate.resamples - reference.resamples
    difference = Estimate(value, resamples, resampler, ranked_terms=estimate.ranked_terms)
    if not is_estimable(difference):
        return PairedDifference(value if math.isfinite(value) else None)
    if estimate.row_terms and reference.row_terms:
        terms = estimate.row_terms.values - reference.row_terms.values
        standard_error, min_p_value = _measure_term_spread(terms, resampler.groups)
    else:
        standard_error = compute_standard_error(difference)
        min_p_value = _estimate_min_p_value(difference)
    degrees = resampler.degrees_of_freedom
    t_value = abs(value) / max(standard_error, _TOLERANCE) if abs(value) > _TOLERANCE else 0
    p_value = 2 * float(stdtr(degrees, -t_value))
    radius = float(stdtrit(degrees, 1 - ALPHA / 2)) * standard_error
    low, high = value - radius, value + radius
    if estimate.is_mean_rank:
        tail_p_value = min(p_value, _test_dominance(estimate, reference), 2 / len(resamples))
        p_value = _compute_percentile_p_value(difference) or tail_p_value
        low, high = np.quantile(difference.defined_resamples, TAIL_QUANTILES).tolist()
    p_value = max(p_value, min_p_value)
    if p_value >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    span = estimate.value_range[1] - estimate.value_range[0]
    return PairedDifference(value, [max(low, -span), min(high, span)], p_value)


def _measure_term_spread(terms: FloatArray, groups: Groups | None) -> tuple[float, float]:
    """Return the standard error of the sum of `terms`, and the lower bound of its p-value."""
    if groups is None:
        return float(terms.std(ddof=1)) * math.sqrt(len(terms)), 0.0
    group_sums = groups.sum_errors(terms[None])
    min_p_values = jackknife.compute_min_p_value(jackknife.count_differing_groups(group_sums))
    return float(groups.compute_standard_errors(group_sums)[0]), float(min_p_values[0])


def _estimate_min_p_value(difference: Estimate) -> float:
    """Return the sign-flip test's minimum, 2 / 2**k, for runs that differ on k of n groups.

    A fraction (1 - k / n)**n of the resamples draws none of the k, and has the difference 0.
    """
    if (groups := difference.resampler.groups) is None:
        return 0.0
    is_zero = np.abs(difference.defined_resamples) <= _TOLERANCE
    zero_fraction = 0.0 if difference.is_mean_rank else float(is_zero.mean())
    differing_count = groups.count * (1 - zero_fraction ** (1 / groups.count))
    return float(jackknife.compute_min_p_value(differing_count))


def _test_dominance(estimate: Estimate, reference: Estimate) -> float:
    """Return the largest p-value of two mean ranks' terms if all favor one run, and otherwise 1."""
    signs, p_values = set(), []
    for (sign, term), (_, reference_term) in zip(
        estimate.ranked_terms, reference.ranked_terms, strict=True
    ):
        difference = compute_paired_difference(term, reference_term)
        signs.add(sign * (term.value - reference_term.value) > 0)
        p_values.append(1.0 if difference.p_value is None else difference.p_value)
    return max(p_values) if len(signs) == 1 else 1.0


def _compute_percentile_p_value(difference: Estimate) -> float:
    """Return twice the fraction of resamples that lack the sign of `difference`, at most 1.

    Ranks take few values, so their differences are far from normal.
    """
    has_changed = difference.defined_resamples * np.sign(difference.value) <= _TOLERANCE
    return min(2 * float(has_changed.mean()), 1.0)
