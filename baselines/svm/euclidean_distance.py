"""Pairwise squared Euclidean distances, for the RBF kernel of signed features."""

import numpy as np

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel
from irmaboard.baselines.svm.pairwise import FASTMATH_FLAGS, compute_pairwise_distances


def compute_squared_distances(
    x: FeatureArray, y: FeatureArray | None = None, *, thread_count: int = 1
) -> FeatureArray:
    """Compute sum((x - y)^2) for all pairs of rows.

    Parameters
    ----------
    x : ndarray of shape (n_samples_x, n_features)
        Features of any sign.
    y : ndarray of shape (n_samples_y, n_features), default=None
        If None, `x` is compared with itself, and each pair is computed once.
    thread_count : int, default=1
        Number of threads. The result does not depend on it.

    Returns
    -------
    distances : float32 ndarray of shape (n_samples_x, n_samples_y)
    """
    return compute_pairwise_distances(_compute_squared_tile, x, y, thread_count)


@compile_kernel(fastmath=FASTMATH_FLAGS)
def _compute_squared_tile(x: FeatureArray, y: FeatureArray) -> FeatureArray:
    """Return sum((x - y)^2), of shape (len(x), len(y))."""
    distances = np.empty((len(x), len(y)), np.float32)
    for i in range(len(x)):
        for j in range(len(y)):
            total = np.float32(0)
            for k in range(x.shape[1]):
                difference = x[i, k] - y[j, k]
                total += difference * difference
            distances[i, j] = total
    return distances
