"""Evaluation of a distance function on all pairs of rows, tile by tile and in threads."""

from collections.abc import Callable

import numpy as np

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.threads import map_in_threads

#: Numba flags that allow sums to be reordered, so that they vectorize. Divisions stay exact.
FASTMATH_FLAGS = {"reassoc", "contract", "nsz"}

#: Each task of a thread compares this many rows of `x` with this many rows of `y`.
_TILE_SIZE = 256


def compute_pairwise_distances(
    compute_tile: Callable[[FeatureArray, FeatureArray], FeatureArray],
    x: FeatureArray,
    y: FeatureArray | None,
    thread_count: int,
) -> FeatureArray:
    """Return the matrix of shape (len(x), len(y)) whose tiles `compute_tile` computes.

    If `y` is None, `x` is compared with itself: only the upper triangle of tiles is computed, and
    the result is exactly symmetric.
    """
    left = _to_read_only(x)
    right = left if y is None else _to_read_only(y)
    if left.shape[1] != right.shape[1]:
        raise ValueError(
            f"x and y must have the same number of features, not {left.shape[1]} and "
            f"{right.shape[1]}."
        )
    distances = np.empty((len(left), len(right)), np.float32)

    def fill_tile(offsets: tuple[int, int]) -> None:
        rows, columns = (slice(start, start + _TILE_SIZE) for start in offsets)
        tile = compute_tile(left[rows], right[columns])
        if y is None:
            if rows == columns:
                tile = np.minimum(tile, tile.T)  # d(a, b) and d(b, a) may differ in the last bit.
            distances[columns, rows] = tile.T
        distances[rows, columns] = tile

    tile_offsets = [
        (i, j)
        for i in range(0, len(left), _TILE_SIZE)
        for j in range(i if y is None else 0, len(right), _TILE_SIZE)
    ]
    map_in_threads(fill_tile, tile_offsets, thread_count)
    return distances


def _to_read_only(values: FeatureArray) -> FeatureArray:
    """Return a read-only float32 view, so that Numba compiles one version for all inputs."""
    view = np.ascontiguousarray(values, np.float32).view()
    view.flags.writeable = False
    return view
