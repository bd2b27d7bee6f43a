"""The working-set solver and the multiclass strategies, compared with scikit-learn."""

from unittest.mock import Mock

import numpy as np
import pytest
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.svm import SVC

from benchmarks.stock_svm import compute_stock_margins
from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.svm import binary_svm
from irmaboard.baselines.svm.binary_svm import train_binary_svm
from irmaboard.baselines.svm.multiclass import OneVsAll, OneVsOne
from tests.baselines.synthetic_data import generate_histograms

CLASSES = np.random.default_rng(0).permutation(np.repeat(np.arange(5), [700, 400, 150, 9, 1]))
TRAIN_INDICES, TEST_INDICES = np.arange(len(CLASSES)), len(CLASSES) + np.arange(100)


@pytest.fixture(scope="module")
def kernel():
    features = generate_histograms(np.concatenate([CLASSES, TEST_INDICES % 5]), noise=1.0)
    return chi2_kernel(features[TRAIN_INDICES], features, gamma=1.0)


@pytest.mark.parametrize("c", [0.3, 100])
def test_one_vs_all_margins_match_libsvm_on_full_kernel(kernel, c):
    scores = OneVsAll.train_machines(
        kernel, TRAIN_INDICES, CLASSES, c, RunContext()
    ).compute_scores(kernel, TEST_INDICES)
    expected = compute_stock_margins(
        kernel[:, TRAIN_INDICES], kernel[:, TEST_INDICES].T, CLASSES, c=c
    )
    np.testing.assert_allclose(scores, expected, atol=0.01)


def test_one_vs_one_scores_match_scikit_learn(kernel):
    scores = OneVsOne.train_machines(
        kernel, TRAIN_INDICES, CLASSES, 10, RunContext()
    ).compute_scores(kernel, TEST_INDICES)
    stock = SVC(C=10, kernel="precomputed").fit(kernel[:, TRAIN_INDICES], CLASSES)
    expected = stock.decision_function(kernel[:, TEST_INDICES].T)
    # A margin within the solver's tolerance of 0 may vote for either class.
    assert np.isclose(scores, expected, atol=0.01).mean() > 0.99
    assert np.array_equal(scores.argmax(axis=1), expected.argmax(axis=1))


def test_working_set_converges_to_libsvm_solution_on_random_labels(kernel):
    is_positive = np.random.default_rng(1).random(len(TRAIN_INDICES)) < 0.5
    machine = train_binary_svm(kernel, TRAIN_INDICES, is_positive, 1.0)
    stock = SVC(kernel="precomputed").fit(kernel[:, TRAIN_INDICES], is_positive)
    assert len(machine.support) > 0.8 * len(TRAIN_INDICES)
    expected = stock.decision_function(kernel[:, TEST_INDICES].T)
    np.testing.assert_allclose(machine.compute_margins(kernel, TEST_INDICES), expected, atol=0.01)


def test_working_set_is_smaller_than_half_the_samples(kernel, monkeypatch):
    extract_submatrix = Mock(wraps=binary_svm._extract_submatrix)
    monkeypatch.setattr(binary_svm, "_extract_submatrix", extract_submatrix)
    train_binary_svm(kernel, TRAIN_INDICES, CLASSES == 2, 100)
    sizes = [len(call.args[1]) for call in extract_submatrix.call_args_list]
    assert max(sizes) < len(TRAIN_INDICES) / 2


def test_samples_outside_train_indices_are_never_read(kernel):
    rows, corrupted_kernel = TRAIN_INDICES[::2].copy(), kernel.copy()
    corrupted_kernel[1::2] = corrupted_kernel[:, 1 : len(TRAIN_INDICES) : 2] = np.nan
    first, second = (
        train_binary_svm(k, rows, CLASSES[rows] == 1, 10) for k in (kernel, corrupted_kernel)
    )
    assert np.array_equal(
        first.compute_margins(kernel, TEST_INDICES),
        second.compute_margins(corrupted_kernel, TEST_INDICES),
    )


@pytest.mark.parametrize("strategy", [OneVsAll, OneVsOne])
def test_scores_are_independent_of_thread_count(kernel, strategy):
    serial_scores, parallel_scores = (
        strategy.train_machines(
            kernel, TRAIN_INDICES, CLASSES, 10, RunContext(thread_count=thread_count)
        ).compute_scores(kernel, TEST_INDICES)
        for thread_count in (1, 3)
    )
    assert np.array_equal(serial_scores, parallel_scores)
