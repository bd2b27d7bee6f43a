"""A reference implementation of Idiap's SVM, built from scikit-learn, for tests and benchmarks."""

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel, pairwise_kernels
from sklearn.svm import SVC

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.threads import map_in_threads
from irmaboard.evaluation.array_types import FloatArray, IntArray


def compute_mean_distance(train: FeatureArray, sample_size: int = 512) -> float:
    """Return the mean chi-squared distance between at most `sample_size` evenly spaced rows."""
    rows = np.array(train[:: -(-len(train) // sample_size)])
    return float(-additive_chi2_kernel(rows).sum(dtype=np.float64) / (len(rows) * (len(rows) - 1)))


def compute_stock_kernel(
    x: FeatureArray, y: FeatureArray, *, gamma: float, thread_count: int = 1
) -> FeatureArray:
    """Return exp(-gamma * sum((x - y)^2 / (x + y))), of shape (len(x), len(y))."""
    # Copies, because scikit-learn's loop rejects read-only arrays in some versions.
    kernel: FeatureArray = pairwise_kernels(
        np.array(x), np.array(y), metric="chi2", gamma=gamma, n_jobs=thread_count
    )
    return kernel


def compute_stock_margins(
    train_kernel: FeatureArray,
    test_kernel: FeatureArray,
    classes: IntArray,
    *,
    c: float,
    thread_count: int = 1,
) -> FloatArray:
    """Return the one-vs-all `SVC` margins, of shape (n_test, n_classes), with classes sorted.

    `train_kernel` has shape (n_train, n_train), and `test_kernel` has shape (n_test, n_train).
    """
    # Converted once here. `OneVsRestClassifier` would convert them again for every class.
    train, test = (
        np.ascontiguousarray(kernel, np.float64) for kernel in (train_kernel, test_kernel)
    )

    def compute_class_margins(class_index: int) -> FloatArray:
        svm = SVC(C=c, kernel="precomputed").fit(train, classes == class_index)
        values: FloatArray = svm.decision_function(test)
        return values

    return np.column_stack(
        map_in_threads(compute_class_margins, np.unique(classes).tolist(), thread_count)
    )
