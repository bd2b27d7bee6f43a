"""Compare fusion's tiled Cholesky factorization with SciPy's: speed, GIL and reproducibility.

Usage: python -m benchmarks.cholesky [ROW_COUNT]
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np
from scipy.linalg import cho_solve, cholesky
from threadpoolctl import threadpool_limits

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.fusion.cholesky import Matrix, TiledCholesky
from irmaboard.baselines.fusion.ridge import compute_rbf_kernel

#: The size of the 2009 training set.
DEFAULT_ROW_COUNT = 12_677


def solve_with_scipy(matrix: Matrix, targets: Matrix, thread_count: int) -> Matrix:
    with threadpool_limits(thread_count):
        # The transpose is in Fortran order, so LAPACK works in place.
        lower = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(cho_solve((lower, True), targets, check_finite=False))


def solve_in_tiles(matrix: Matrix, targets: Matrix, thread_count: int) -> Matrix:
    context = RunContext(thread_count=thread_count)
    with threadpool_limits(1):
        factor = TiledCholesky(lambda i, j: matrix[i, j], len(matrix), np.float32, context)
        return factor.solve_system(targets)


def measure_call(function: Callable[[], Matrix]) -> tuple[Matrix, float, float]:
    """Return the result, the seconds taken, and the longest time that another thread stalled."""
    timestamps = [time.perf_counter()]
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(function)
        while wait([future], timeout=0.01).not_done:
            timestamps.append(time.perf_counter())
    timestamps.append(time.perf_counter())
    return future.result(), timestamps[-1] - timestamps[0], float(np.diff(timestamps).max())


def main(row_count: int = DEFAULT_ROW_COUNT) -> None:
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.06, (row_count, 128)).astype(np.float32)
    matrix = compute_rbf_kernel(points, points)
    np.fill_diagonal(matrix, 1.03)
    targets = np.eye(20, dtype=np.float32)[rng.integers(20, size=row_count)]
    for name, solve in {"SciPy": solve_with_scipy, "tiled": solve_in_tiles}.items():
        solutions = []
        for thread_count in (1, 2):
            solution, seconds, stall_seconds = measure_call(
                partial(solve, matrix.copy(), targets, thread_count)
            )
            solutions.append(solution)
            print(f"{name}, {thread_count} threads: {seconds:.1f} s, GIL {stall_seconds:.2f} s")
        fraction = np.mean(solutions[0] != solutions[1])
        print(f"{name}: {fraction:.2%} of the solution's values depend on the thread count")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
