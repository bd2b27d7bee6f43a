"""A tiled Cholesky factorization that releases the GIL and is independent of the thread count.

Each tile is one matrix product on one thread, and the caller can report progress or cancel between
columns of tiles.

`scipy.linalg.cholesky` is faster, but unsuitable. These times to factorize and solve come from
`python -m benchmarks.cholesky` (12,677 rows, SciPy 1.18, two Xeon cores at 2.6 GHz):

            1 thread   2 threads   GIL held     solutions on 1 and 2 threads
    SciPy   4.7 s      2.4 s       whole call   99.99% of the values differ
    tiled   6.2 s      3.5 s       0.02 s       identical

SciPy is reproducible only on a fixed thread count, and on one thread it is slower than the tiles on
two. While it holds the GIL, a worker cannot renew its 15-second lease. The time is cubic, so the
default limit of 25,000 rows extrapolates to 35 s on one thread.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.threads import map_in_threads
from irmaboard.baselines.fusion.tiles import generate_slices

Matrix = NDArray[np.floating[Any]]


class TiledCholesky:
    """The lower triangular L with L L' = A, for a matrix A of `size` rows.

    `get_tile(rows, columns)` returns a tile of A on or below the diagonal. The memory of the upper
    triangle is never touched. `context` receives `count_steps(size)` steps of progress. Raises
    `LinAlgError` unless A is positive definite.
    """

    def __init__(
        self,
        get_tile: Callable[[slice, slice], Matrix],
        size: int,
        dtype: type,
        context: RunContext,
    ) -> None:
        self._lower: Matrix = np.zeros((size, size), dtype)
        self._slices = generate_slices(size)
        #: The inverse of each diagonal tile of L.
        self._inverses: list[Matrix] = []

        def compute_residual(rows: slice, columns: slice) -> Matrix:
            factored = self._lower[:, : columns.start]
            return get_tile(rows, columns) - factored[rows] @ factored[columns].T

        def fill_tile(rows: slice, columns: slice) -> None:
            self._lower[rows, columns] = compute_residual(rows, columns) @ self._inverses[-1].T

        for index, columns in enumerate(self._slices):
            diagonal_tile = np.linalg.cholesky(compute_residual(columns, columns).astype(float))
            inverse = solve_triangular(diagonal_tile, np.eye(len(diagonal_tile)), lower=True)
            self._inverses.append(inverse.astype(dtype))
            map_in_threads(
                partial(fill_tile, columns=columns), self._slices[index + 1 :], context.thread_count
            )
            context.report_progress()

    @staticmethod
    def count_steps(size: int) -> int:
        """Return the number of progress steps in the factorization of `size` rows."""
        return len(generate_slices(size))

    def solve_lower(self, rhs: Matrix, zero_row_count: int = 0) -> Matrix:
        """Return inverse(L) @ `rhs`, skipping its first `zero_row_count` rows, which must be 0."""
        result = np.zeros(rhs.shape, self._lower.dtype)
        for rows, inverse in zip(self._slices, self._inverses, strict=True):
            if rows.stop > zero_row_count:
                solved_rows = slice(zero_row_count, rows.start)
                result[rows] = inverse @ (
                    rhs[rows] - self._lower[rows, solved_rows] @ result[solved_rows]
                )
        return result

    def solve_system(self, rhs: Matrix) -> Matrix:
        """Return inverse(A) @ `rhs`."""
        result = self.solve_lower(rhs)
        for rows, inverse in zip(self._slices[::-1], self._inverses[::-1], strict=True):
            solved_rows = slice(rows.stop, None)
            result[rows] = inverse.T @ (
                result[rows] - self._lower[solved_rows, rows].T @ result[solved_rows]
            )
        return result
