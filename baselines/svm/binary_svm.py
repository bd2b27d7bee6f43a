"""A binary SVM, trained by libsvm on a working set of a large precomputed kernel matrix.

A sample whose margin is at least 1 has a zero dual coefficient, so omitting it does not change the
solution. libsvm therefore solves the problem on a working set. The other samples are checked
against the Karush-Kuhn-Tucker conditions, and the violators are added, until there are none. The
result equals libsvm's on all samples, within its tolerance, and avoids the float64 copy of the
whole matrix that libsvm would need.
"""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from irmaboard.baselines.core.context import ArrayList
from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel
from irmaboard.baselines.svm.memory import LARGE_WORKING_SET_SIZE
from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray

#: The stopping tolerance: libsvm's default.
TOLERANCE = 1e-3

#: The initial working set has up to this many samples from each of three groups: positives, the
#: negatives most similar to them, and evenly spaced negatives.
_INITIAL_GROUP_SIZE = 128

#: Samples with a margin below this value are candidates for the working set. It exceeds 1 because
#: samples near the margin often become support vectors in the next iteration.
_CANDIDATE_MARGIN = 1.03

#: After this many iterations the working set only grows, which guarantees termination.
_PRUNING_ITERATIONS = 8

_large_working_set_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class BinarySVM:
    """A trained binary SVM: margin(x) = sum(weights * kernel(support, x)) + bias."""

    #: Shape (n_support,): the training-sample indices of the support vectors.
    support: IntArray
    #: Shape (n_support,): the signed dual coefficients.
    weights: FloatArray
    bias: float

    def has_valid_support(self, sample_count: int) -> bool:
        """Return whether each support index has a weight and is below `sample_count`."""
        is_in_range = (self.support >= 0) & (self.support < sample_count)
        return self.weights.shape == (is_in_range.size,) == is_in_range.shape and bool(
            is_in_range.all()
        )

    def compute_margins(self, kernel_matrix: FeatureArray, columns: IntArray) -> FloatArray:
        """Return the margins of the samples in `columns` of `kernel_matrix`.

        `kernel_matrix` has one row per training sample, in the order that `support` indexes.
        """
        return _sum_weighted_rows(kernel_matrix, self.support, self.weights, columns) + self.bias


def pack_machines(machines: list[BinarySVM]) -> ArrayList:
    """Return the support sizes, biases, support indices and weights of all `machines`."""
    return [
        np.array([len(machine.support) for machine in machines], int),
        np.array([machine.bias for machine in machines], float),
        np.concatenate([np.zeros(0, np.intp), *(machine.support for machine in machines)]),
        np.concatenate([np.zeros(0), *(machine.weights for machine in machines)]),
    ]


def unpack_machines(arrays: ArrayList) -> list[BinarySVM]:
    """Rebuild the machines from the `arrays` that `pack_machines` returned."""
    sizes, biases, support, weights = arrays
    bounds = pairwise([0, *sizes.cumsum().tolist()])
    return [
        BinarySVM(support[start:stop], weights[start:stop], bias)
        for (start, stop), bias in zip(bounds, biases.tolist(), strict=True)
    ]


def train_binary_svm(
    kernel_matrix: FeatureArray, train_indices: IntArray, is_positive: BoolArray, c: float
) -> BinarySVM:
    """Train a binary SVM on a subset of a precomputed kernel matrix.

    Parameters
    ----------
    kernel_matrix : ndarray of shape (n_samples, n_columns)
        Its first `n_samples` columns are the same samples as its rows.
    train_indices : ndarray of shape (n_train,)
        Indices of the samples to train on.
    is_positive : bool ndarray of shape (n_train,)
        Whether each of them is in the positive class.
    c : float
        Penalty for margin violations.

    Returns
    -------
    machine : BinarySVM
        If all samples are in one class, its margin is the constant 1 or -1.
    """
    signs = np.where(is_positive, 1, -1)
    if is_positive.all() or not is_positive.any():
        return BinarySVM(train_indices[:0], np.zeros(0), float(signs[0]))
    in_working_set = _select_initial_working_set(kernel_matrix, train_indices, is_positive)
    for iteration in count():
        machine = _solve_subproblem(
            kernel_matrix, train_indices[in_working_set], signs[in_working_set], c
        )
        if in_working_set.all():
            break
        margins = signs * machine.compute_margins(kernel_matrix, train_indices)
        if margins[~in_working_set].min() >= 1 - TOLERANCE:
            break
        candidates = np.flatnonzero(~in_working_set & (margins < _CANDIDATE_MARGIN))
        max_added = max(2 * _INITIAL_GROUP_SIZE, len(machine.support))
        if iteration < _PRUNING_ITERATIONS:
            in_working_set &= margins < _CANDIDATE_MARGIN
        order = np.argsort(margins[candidates], kind="stable")
        in_working_set[candidates[order[:max_added]]] = True
    return machine


def _select_initial_working_set(
    kernel_matrix: FeatureArray, train_indices: IntArray, is_positive: BoolArray
) -> BoolArray:
    """Return a mask over `train_indices`. A small problem is selected whole."""
    if len(train_indices) <= 3 * _INITIAL_GROUP_SIZE:
        return np.ones(len(train_indices), bool)
    positives, negatives = _sample_evenly(np.flatnonzero(is_positive)), np.flatnonzero(~is_positive)
    similarities = _sum_weighted_rows(
        kernel_matrix, train_indices[positives], np.ones(len(positives)), train_indices[negatives]
    )
    nearest_negatives = negatives[np.argsort(-similarities, kind="stable")[:_INITIAL_GROUP_SIZE]]
    in_working_set = np.zeros(len(train_indices), bool)
    in_working_set[np.concatenate([positives, nearest_negatives, _sample_evenly(negatives)])] = True
    return in_working_set


def _sample_evenly(indices: IntArray) -> IntArray:
    """Return at most `_INITIAL_GROUP_SIZE` evenly spaced elements of `indices`."""
    return indices[:: -(-len(indices) // _INITIAL_GROUP_SIZE)]


def _solve_subproblem(
    kernel_matrix: FeatureArray, indices: IntArray, signs: IntArray, c: float
) -> BinarySVM:
    lock = _large_working_set_lock if len(indices) > LARGE_WORKING_SET_SIZE else nullcontext()
    with lock, config_context(skip_parameter_validation=True):
        # Without `random_state`, scikit-learn draws an unused seed from NumPy's global generator.
        svm = SVC(C=c, kernel="precomputed", tol=TOLERANCE, cache_size=64, random_state=0)
        svm.fit(_extract_submatrix(kernel_matrix, indices), signs)
    return BinarySVM(indices[svm.support_], svm.dual_coef_[0], float(svm.intercept_[0]))


@compile_kernel
def _extract_submatrix(kernel_matrix: FeatureArray, indices: IntArray) -> FloatArray:
    """Return `kernel_matrix[indices][:, indices]` as float64, which libsvm requires."""
    submatrix = np.empty((len(indices), len(indices)))
    for i in range(len(indices)):
        row = kernel_matrix[indices[i]]
        for j in range(len(indices)):
            submatrix[i, j] = row[np.uintp(indices[j])]
    return submatrix


@compile_kernel
def _sum_weighted_rows(
    kernel_matrix: FeatureArray, rows: IntArray, weights: FloatArray, columns: IntArray
) -> FloatArray:
    """Return `weights @ kernel_matrix[rows][:, columns]`, without a copy and in a fixed order."""
    sums = np.zeros(len(columns))
    for i in range(len(rows)):
        row, weight = kernel_matrix[rows[i]], weights[i]
        for j in range(len(columns)):
            sums[j] += weight * row[np.uintp(columns[j])]
    return sums
