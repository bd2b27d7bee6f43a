"""Pairwise chi-squared distances: the inner loop of the chi-squared kernel.

    d(x, y) = sum((x - y)^2 / (x + y)),  where a term with x + y = 0 is 0.

Since (x - y)^2 = (x + y)^2 - 4xy, this equals

    d(x, y) = sum(x) + sum(y) - 4 * sum(1 / (1/x + 1/y)).

With precomputed reciprocals, and four terms over a common denominator, a term costs three additions
or multiplications and a quarter of a division.
"""

import math

import numpy as np

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel
from irmaboard.baselines.svm.pairwise import FASTMATH_FLAGS, compute_pairwise_distances
from irmaboard.evaluation.array_types import FloatArray

#: Features are processed in chunks of 4 * _QUARTER_LENGTH, so that the reciprocals of a tile stay
#: in the L2 cache.
_QUARTER_LENGTH = 192

#: Scaled reciprocals lie between the inverse of this value and this value, so that a product of
#: four fits in a float32. A zero feature is thus treated as 2^-58 times the largest row sum.
_MAX_RECIPROCAL = 2.0**29

#: Below this fraction of sum(x) + sum(y), the subtraction loses digits to cancellation.
_CANCELLATION_RATIO = 1 / 128


def compute_chi2_distances(
    x: FeatureArray, y: FeatureArray | None = None, *, thread_count: int = 1
) -> FeatureArray:
    """Compute sum((x - y)^2 / (x + y)) for all pairs of rows.

    Parameters
    ----------
    x : ndarray of shape (n_samples_x, n_features)
        Non-negative features.
    y : ndarray of shape (n_samples_y, n_features), default=None
        If None, `x` is compared with itself, and each pair is computed once.
    thread_count : int, default=1
        Number of threads. The result does not depend on it.

    Returns
    -------
    distances : float32 ndarray of shape (n_samples_x, n_samples_y)
    """
    return compute_pairwise_distances(_compute_chi2_tile, x, y, thread_count)


def _compute_chi2_tile(x: FeatureArray, y: FeatureArray) -> FeatureArray:
    """Return sum(x) + sum(y) - 4 * sum(1 / (1/x + 1/y)), of shape (len(x), len(y))."""
    pair_sums = np.add.outer(_sum_rows(x), _sum_rows(y))
    # A power of two, so that scaling is exact, and within the range of a float32.
    scale = math.ldexp(1 / _MAX_RECIPROCAL, max(math.frexp(pair_sums.max())[1], -96))
    x_reciprocals, y_reciprocals = _allocate_aligned_rows(len(x)), _allocate_aligned_rows(len(y))
    harmonic_sums = np.zeros((len(x_reciprocals), len(y_reciprocals)))
    for start in range(0, x.shape[1], 4 * _QUARTER_LENGTH):
        # The quarters of the last chunk are shorter, but still a multiple of the SIMD width, 16.
        length = min(_QUARTER_LENGTH, 16 * math.ceil((x.shape[1] - start) / 64))
        _store_reciprocals(x, start, length, scale, x_reciprocals)
        _store_reciprocals(y, start, length, scale, y_reciprocals)
        _add_harmonic_terms(x_reciprocals, y_reciprocals, length, harmonic_sums)
    distances = np.empty(pair_sums.shape, np.float32)
    _finalize_distances(pair_sums, 4 * scale, harmonic_sums, x, y, distances)
    return distances


def _allocate_aligned_rows(row_count: int) -> FeatureArray:
    """Return a buffer of ones for one chunk of reciprocals.

    It has `row_count` rows, rounded up to a multiple of 4. Each row starts on a 64-byte boundary.
    """
    size = -(-row_count // 4) * 16 * _QUARTER_LENGTH
    buffer = np.ones(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(-1, 4 * _QUARTER_LENGTH)


@compile_kernel(fastmath=FASTMATH_FLAGS)
def _sum_rows(x: FeatureArray) -> FloatArray:
    sums = np.empty(len(x))
    for i in range(len(x)):
        total = 0.0
        for k in range(x.shape[1]):
            total += x[i, k]
        sums[i] = total
    return sums


@compile_kernel
def _store_reciprocals(
    x: FeatureArray, start: int, length: int, scale: float, out: FeatureArray
) -> None:
    """Write `scale / x` for the `4 * length` features from `start` to the quarters of `out`.

    Each quarter of a row receives `length` values. Columns past the end of `x` count as zeros.
    """
    for i in range(len(x)):
        for quarter in range(4):
            values = x[i, start + quarter * length : start + (quarter + 1) * length]
            reciprocals = out[i, quarter * _QUARTER_LENGTH :]
            for k in range(len(values)):
                reciprocals[k] = min(
                    np.float32(scale) / abs(values[k]), np.float32(_MAX_RECIPROCAL)
                )
            for k in range(len(values), length):
                reciprocals[k] = _MAX_RECIPROCAL


@compile_kernel(fastmath=FASTMATH_FLAGS)
def _sum_four_terms(a: FeatureArray, i: int, b: FeatureArray, j: int, k: int) -> np.float32:
    """Return 1/p + 1/q + 1/r + 1/s with one division.

    p, q, r and s are the values of `a[i] + b[j]` at index `k` of each quarter.
    """
    p = a[i, k] + b[j, k]
    q = a[i, k + _QUARTER_LENGTH] + b[j, k + _QUARTER_LENGTH]
    r = a[i, k + 2 * _QUARTER_LENGTH] + b[j, k + 2 * _QUARTER_LENGTH]
    s = a[i, k + 3 * _QUARTER_LENGTH] + b[j, k + 3 * _QUARTER_LENGTH]
    pq = p * q
    pqr = pq * r
    terms: np.float32 = (((p + q) * r + pq) * s + pqr) / (pqr * s)
    return terms


@compile_kernel(fastmath=FASTMATH_FLAGS)
def _add_harmonic_terms(a: FeatureArray, b: FeatureArray, length: int, sums: FloatArray) -> None:
    """Compute `sums[i, j] += sum(1 / (a[i] + b[j]))` over `length` values of each quarter.

    Blocks of 4 x 2 pairs are accumulated in registers, so that each loaded value is reused.
    """
    for i in range(0, len(a), 4):
        for j in range(0, len(b), 2):
            s00 = s01 = s10 = s11 = s20 = s21 = s30 = s31 = np.float32(0)
            for k in range(length):
                s00 += _sum_four_terms(a, i, b, j, k)
                s01 += _sum_four_terms(a, i, b, j + 1, k)
                s10 += _sum_four_terms(a, i + 1, b, j, k)
                s11 += _sum_four_terms(a, i + 1, b, j + 1, k)
                s20 += _sum_four_terms(a, i + 2, b, j, k)
                s21 += _sum_four_terms(a, i + 2, b, j + 1, k)
                s30 += _sum_four_terms(a, i + 3, b, j, k)
                s31 += _sum_four_terms(a, i + 3, b, j + 1, k)
            sums[i, j] += s00
            sums[i, j + 1] += s01
            sums[i + 1, j] += s10
            sums[i + 1, j + 1] += s11
            sums[i + 2, j] += s20
            sums[i + 2, j + 1] += s21
            sums[i + 3, j] += s30
            sums[i + 3, j + 1] += s31


@compile_kernel(fastmath=FASTMATH_FLAGS)
def _finalize_distances(
    pair_sums: FloatArray,
    factor: float,
    harmonic_sums: FloatArray,
    x: FeatureArray,
    y: FeatureArray,
    out: FeatureArray,
) -> None:
    """Compute `out = pair_sums - factor * harmonic_sums`.

    Pairs whose result suffers from cancellation are recomputed in float64 from the definition,
    sum((x - y)^2 / (x + y)).
    """
    for i in range(len(x)):
        for j in range(len(y)):
            distance = pair_sums[i, j] - factor * harmonic_sums[i, j]
            if distance <= _CANCELLATION_RATIO * pair_sums[i, j]:
                distance = 0.0
                for k in range(x.shape[1]):
                    p, q = np.float64(x[i, k]), np.float64(y[j, k])
                    distance += (p - q) ** 2 / (p + q) if p + q > 0 else 0.0
            out[i, j] = distance
