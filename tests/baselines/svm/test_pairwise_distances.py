import numpy as np
import pytest
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances

from irmaboard.baselines.svm.chi2_distance import compute_chi2_distances
from irmaboard.baselines.svm.euclidean_distance import compute_squared_distances

DISTANCE_FUNCTIONS = [compute_chi2_distances, compute_squared_distances]


def generate_sparse_rows(row_count, width, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.gamma(0.3, size=(row_count, width)) * (rng.random((row_count, width)) < 0.6)
    return values.astype(np.float32)


def compute_expected_chi2(x, y):
    return -additive_chi2_kernel(x.astype(np.float64), y.astype(np.float64))


@pytest.mark.parametrize(
    ("rows", "columns", "width"),
    [(1, 1, 1), (3, 5, 7), (9, 2, 64), (5, 7, 769), (259, 261, 80), (6, 11, 5740)],
)
def test_chi2_distances_match_scikit_learn_for_any_shape(rows, columns, width):
    x, y = generate_sparse_rows(rows, width), generate_sparse_rows(columns, width, seed=1)
    np.testing.assert_allclose(compute_chi2_distances(x, y), compute_expected_chi2(x, y), rtol=1e-5)


@pytest.mark.parametrize("scale", [1e-30, 1e-12, 1e6, 1e30])
def test_chi2_distances_match_scikit_learn_at_any_scale(scale):
    x = generate_sparse_rows(12, 100) * np.float32(scale)
    np.testing.assert_allclose(compute_chi2_distances(x), compute_expected_chi2(x, x), rtol=1e-5)


def test_chi2_distances_handle_zero_rows_subnormals_and_negative_zero():
    x = generate_sparse_rows(8, 50)
    x[0], x[1], x[2, ::2], x[3, ::3] = 0, -0.0, 1e-42, 1e-20
    x[4] *= 1e-25
    np.testing.assert_allclose(compute_chi2_distances(x), compute_expected_chi2(x, x), rtol=1e-5)


def test_chi2_distances_avoid_cancellation_between_similar_rows():
    x = 1000 + generate_sparse_rows(10, 300)
    np.testing.assert_allclose(compute_chi2_distances(x), compute_expected_chi2(x, x), rtol=1e-5)


def test_squared_distances_match_scikit_learn():
    x, y = np.random.default_rng(0).normal(size=(2, 260, 33)).astype(np.float32)
    expected = euclidean_distances(x.astype(float), y.astype(float), squared=True)
    np.testing.assert_allclose(compute_squared_distances(x, y), expected, rtol=1e-5)


@pytest.mark.parametrize("compute_distances", DISTANCE_FUNCTIONS)
def test_self_distances_are_symmetric_with_zero_diagonal(compute_distances):
    distances = compute_distances(generate_sparse_rows(530, 40))
    assert np.array_equal(distances, distances.T)
    assert not distances.diagonal().any()


@pytest.mark.parametrize("compute_distances", DISTANCE_FUNCTIONS)
def test_self_distances_match_two_argument_form(compute_distances):
    x = generate_sparse_rows(530, 40)
    np.testing.assert_allclose(compute_distances(x), compute_distances(x, x), rtol=1e-5)


@pytest.mark.parametrize("compute_distances", DISTANCE_FUNCTIONS)
def test_distances_are_independent_of_thread_count(compute_distances):
    x = generate_sparse_rows(530, 40)
    assert np.array_equal(compute_distances(x), compute_distances(x, thread_count=3))


def test_different_feature_counts_raise_value_error():
    with pytest.raises(ValueError, match="3 and 4"):
        compute_chi2_distances(generate_sparse_rows(2, 3), generate_sparse_rows(2, 4))
