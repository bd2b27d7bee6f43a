"""The quantiles of Student's t distribution, without SciPy, which the client does not have."""

import math
from functools import lru_cache
from statistics import NormalDist

#: From here on, the series' first omitted term is below the rounding error of `math.lgamma`.
_MIN_SERIES_DEGREES = 2000
_MAX_ITERATIONS = 1000


@lru_cache(maxsize=256)
def compute_t_quantile(degrees: float, probability: float) -> float:
    """Return the quantile at `probability`, for `degrees` degrees of freedom, at least 1."""
    if probability < 0.5:
        return -compute_t_quantile(degrees, 1 - probability)
    z = NormalDist().inv_cdf(probability)
    if degrees >= _MIN_SERIES_DEGREES or not z:
        # The Cornish-Fisher expansion in powers of 1 / degrees.
        coefficients = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return math.fsum(value / degrees**power for power, value in enumerate(coefficients))
    # The tail is convex and the quantile exceeds z, so Newton's method rises to it monotonically.
    t = z
    for _ in range(_MAX_ITERATIONS):
        density = _compute_density(degrees, t)
        step = (_compute_tail(degrees, t, density) - (1 - probability)) / density
        t += step
        if step <= 1e-12 * t:
            break
    return t


def _compute_density(degrees: float, t: float) -> float:
    log_ratio = math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2)
    log_kernel = -(degrees + 1) / 2 * math.log1p(t * t / degrees)
    return math.exp(log_ratio + log_kernel) / math.sqrt(degrees * math.pi)


def _compute_tail(degrees: float, t: float, density: float) -> float:
    """Return P(T > t) for positive `t`. It is half an incomplete beta function."""
    if t * t < 3:
        return 0.5 - t * density * _evaluate_fraction(0.5, degrees / 2, t * t / (degrees + t * t))
    return t * density / degrees * _evaluate_fraction(degrees / 2, 0.5, degrees / (degrees + t * t))


def _evaluate_fraction(a: float, b: float, x: float) -> float:
    """Return the continued fraction of the incomplete beta function, by Lentz's method."""
    value, numerator_ratio, denominator_ratio = 1.0, 1.0, 0.0
    for index in range(1, _MAX_ITERATIONS):
        m = index // 2
        term = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term *= x / ((a + index - 1) * (a + index))
        denominator_ratio = 1 / (1 + term * denominator_ratio)
        numerator_ratio = 1 + term / numerator_ratio
        value *= numerator_ratio * denominator_ratio
        if abs(numerator_ratio * denominator_ratio - 1) < 1e-15:
            break
    return 1 / value
