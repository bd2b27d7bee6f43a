"""Benchmark the chi-squared kernel against scikit-learn's, on histograms the size of modSIFT +
LBP."""

import argparse
import os
import time
from collections.abc import Callable

import numpy as np
from sklearn.metrics.pairwise import chi2_kernel

from benchmarks.stock_svm import compute_mean_distance, compute_stock_kernel
from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.svm.chi2_kernel import Kernel
from irmaboard.baselines.svm.distance_cache import DistanceCache, Metric, split_into_blocks


def generate_histograms(row_count: int, feature_count: int, seed: int) -> FeatureArray:
    """Return rows that sum to 1, with many empty bins and a few large ones, as in real cues."""
    rng = np.random.default_rng(seed)
    bin_means = np.random.default_rng(0).gamma(0.5, 6, feature_count)
    counts = rng.poisson(bin_means * rng.gamma(2, 0.5, (row_count, feature_count)))
    return np.asarray(counts / counts.sum(axis=1, keepdims=True), np.float32)


def compute_kernel(
    x: FeatureArray, y: FeatureArray, *, gamma: float, thread_count: int
) -> FeatureArray:
    """Compute the kernel matrix as the baselines do. If `y` is `x`, each pair is computed once."""
    context, rows = RunContext(thread_count=thread_count), split_into_blocks([x])
    distances = DistanceCache([Metric("chi2", mean=1.0)], context)
    return Kernel(gamma, (1.0,)).compute_matrix(
        distances, rows, rows if y is x else split_into_blocks([y]), context
    )


def measure_best_time(function: Callable[[], FeatureArray]) -> tuple[float, FeatureArray]:
    """Return the minimum seconds of three calls of `function`, and its result."""
    seconds = []
    for _ in range(3):
        start_time = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start_time)
    return min(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=4096, help="the matrix's rows and columns")
    parser.add_argument("--width", type=int, default=5740, help="values per image")
    parser.add_argument("--sample", type=int, default=64, help="rows to time scikit-learn on")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    arguments = parser.parse_args()
    image_count, thread_count = arguments.images, arguments.threads
    sample_size = min(arguments.sample, image_count)
    x, y = (generate_histograms(image_count, arguments.width, seed) for seed in (1, 2))
    gamma = 1 / compute_mean_distance(x, sample_size=64)

    cross_seconds, cross_kernel = measure_best_time(
        lambda: compute_kernel(x, y, gamma=gamma, thread_count=thread_count)
    )
    gram_seconds, gram_kernel = measure_best_time(
        lambda: compute_kernel(x, x, gamma=gamma, thread_count=thread_count)
    )
    serial_seconds, stock_kernel = measure_best_time(
        lambda: chi2_kernel(x[:sample_size], y, gamma=gamma)
    )
    parallel_seconds, _ = measure_best_time(
        lambda: compute_stock_kernel(x[:sample_size], y, gamma=gamma, thread_count=thread_count)
    )
    serial_seconds, parallel_seconds = (
        seconds * image_count / sample_size for seconds in (serial_seconds, parallel_seconds)
    )
    difference = max(
        np.abs(cross_kernel[:sample_size] - stock_kernel).max(),
        np.abs(gram_kernel[:sample_size] - chi2_kernel(x[:sample_size], x, gamma=gamma)).max(),
    )

    print(
        f"{image_count:,} x {image_count:,} kernel values, {arguments.width:,} features, "
        f"{thread_count} threads."
    )
    print(f"scikit-learn is timed on {sample_size} rows and scaled.\n")
    print(f"{'':44}{'seconds':>9}{'ns/term':>9}{'ratio':>8}")
    for name, seconds in [
        ("chi2_kernel, which uses one thread", serial_seconds),
        ("pairwise_kernels with n_jobs", parallel_seconds),
        ("ours, two sets", cross_seconds),
        ("ours, one set with itself, as in training", gram_seconds),
    ]:
        ns_per_term = seconds / image_count**2 / arguments.width * 1e9
        print(f"{name:44}{seconds:9.2f}{ns_per_term:9.4f}{serial_seconds / seconds:7.1f}x")
    print(f"\nLargest difference: {difference:.1e}")


if __name__ == "__main__":
    main()
