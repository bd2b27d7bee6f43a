import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from benchmarks import stock_cues
from irmaboard.baselines.cues.dense_sift import OCTAVE_STEP, DenseSift

POINTS = np.vstack([np.random.default_rng(0).random((200, 2)), [[0, 0], [0.9999, 0.9999]]])


def compute_reference_histograms(image, point, cell_size):
    """Evaluate the formula in the docstring of `DenseSift` for one patch."""
    octave = gaussian_filter(image.astype(float), 1.6, mode="mirror", radius=7)[
        ::OCTAVE_STEP, ::OCTAVE_STEP
    ]
    gradient_y, gradient_x = (g[1:-1, 1:-1] for g in np.gradient(np.pad(octave, 1, "reflect")))
    magnitude, direction = (
        np.hypot(gradient_x, gradient_y),
        np.arctan2(gradient_y, gradient_x) * 4 / np.pi,
    )
    y, x = np.indices(octave.shape)
    top, left = (point * octave.shape).astype(int) - (3 * cell_size + 1) // 2
    histograms = np.zeros((4, 4, 8))
    for i, j, o in np.ndindex(histograms.shape):
        distances = (
            (y - top) / cell_size - i,
            (x - left) / cell_size - j,
            (direction - o + 4) % 8 - 4,
        )
        histograms[i, j, o] = (magnitude * np.maximum(1 - np.abs(distances), 0).prod(axis=0)).sum()
    return histograms.ravel() / histograms.sum()


@pytest.mark.parametrize("cell_size", [1, 2, 3])
def test_descriptors_match_the_reference_formula(images, cell_size):
    descriptors = DenseSift(images[0], cell_size).compute_descriptors(POINTS[-6:])
    expected = [compute_reference_histograms(images[0], point, cell_size) for point in POINTS[-6:]]
    np.testing.assert_allclose(descriptors**2, expected, atol=2e-4)


def test_descriptor_is_closest_to_opencv_descriptor_at_the_same_point(images):
    image, points = images[0], np.indices((5, 5)).reshape(2, -1).T * 0.15 + 0.2
    # OpenCV counts directions counterclockwise.
    expected = stock_cues.compute_upright_sift(image, points * image.shape).reshape(-1, 16, 8)
    expected = np.sqrt(expected[:, :, -np.arange(8)].reshape(-1, 128))
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    cosines = DenseSift(image, 3).compute_descriptors(points) @ expected.T
    assert cosines.argmax(axis=1).tolist() == list(range(len(points)))
    assert cosines.diagonal().mean() > 0.9


def test_projection_equals_matrix_product_including_blank_patches(images):
    image = images[0].copy()
    image[:120] = 0
    dense_sift = DenseSift(image, 3)
    components = np.random.default_rng(1).standard_normal((8, 128), np.float32)
    descriptors = dense_sift.compute_descriptors(POINTS)
    projected = np.hstack(dense_sift.project_descriptors(POINTS, components)).T[: len(POINTS)]
    assert not descriptors.any(axis=1).all()
    np.testing.assert_allclose(projected, descriptors @ components.T, atol=1e-5)
