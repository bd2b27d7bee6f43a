"""Benchmark a leaderboard's statistics against `scipy.stats.bootstrap`, called once per run."""

import argparse
import time

import numpy as np
from scipy.stats import bootstrap

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.statistics.bootstrap import (
    RESAMPLE_COUNT,
    bootstrap_scores,
    compute_confidence_intervals,
    compute_rank_quantiles,
    rank_resampled_scores,
)
from irmaboard.evaluation.statistics.significance import compute_p_values_against_leader


def compute_stock_interval(errors: FloatArray, seed: int) -> tuple[float, float]:
    """Return SciPy's 95% percentile interval, its fastest kind, for the sum of `errors`."""
    options = {"n_resamples": RESAMPLE_COUNT, "method": "percentile"}
    low, high = bootstrap([errors], np.sum, rng=seed, **options).confidence_interval
    return low, high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--images", type=int, default=1733)
    arguments = parser.parse_args()
    rng = np.random.default_rng(1)
    shape = arguments.runs, arguments.images
    errors = rng.random(shape) * (rng.random(shape) < rng.uniform(0.1, 0.6, (arguments.runs, 1)))

    start_time = time.perf_counter()
    resampled = bootstrap_scores(errors, 0)
    intervals = compute_confidence_intervals(resampled)
    compute_rank_quantiles(rank_resampled_scores(resampled))
    compute_p_values_against_leader(errors)
    seconds = time.perf_counter() - start_time
    stock_intervals = [compute_stock_interval(run, 0) for run in errors]
    stock_seconds = time.perf_counter() - start_time - seconds
    print(f"{arguments.runs:,} runs, {arguments.images:,} images, {RESAMPLE_COUNT:,} resamples")
    print(
        f"ours, with rank ranges and tests: {seconds:.3f} s; "
        f"SciPy, intervals alone: {stock_seconds:.2f} s"
    )
    print(
        f"ratio: {stock_seconds / seconds:.0f}x; "
        f"largest difference: {np.abs(intervals - stock_intervals).max():.1e}"
    )


if __name__ == "__main__":
    main()
