import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from skimage.feature import local_binary_pattern

from benchmarks import stock_cues
from irmaboard.baselines.cues.lbp import OPERATOR_PAIRS, Lbp, compute_uniform_patterns

OPERATORS = [operator for pair in OPERATOR_PAIRS for operator in pair]


def find_ties(image, point_count, radius):
    """Return a mask of the pixels that equal an interpolated point of their circle."""
    angles = 2 * np.pi * np.arange(point_count) / point_count
    grid, pixels = np.indices(image.shape), image.astype(float)
    is_tied = np.zeros(image.shape, bool)
    for step in np.round(radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5):
        if (step % 1).any():
            samples = map_coordinates(
                pixels, grid + step[:, None, None], order=1, mode="grid-constant"
            )
            is_tied |= abs(samples - pixels) < 2e-4
    return is_tied


@pytest.mark.parametrize(("point_count", "radius"), OPERATORS)
@pytest.mark.parametrize("crop", [np.s_[:, :], np.s_[:30, :9], np.s_[:2, :]])
def test_codes_match_scikit_image_except_for_ties(images, point_count, radius, crop):
    image = images[0][crop]
    is_untied = ~find_ties(image, point_count, radius)
    expected = local_binary_pattern(image, point_count, radius, "uniform")
    assert is_untied.mean() > 0.95
    np.testing.assert_array_equal(
        compute_uniform_patterns(image, point_count, radius)[is_untied], expected[is_untied]
    )


@pytest.mark.parametrize(("point_count", "radius"), OPERATORS)
def test_tie_sets_the_bit_at_every_gray_level(point_count, radius):
    for level in range(256):
        constant_image = np.full((2 * radius + 1,) * 2, level, np.uint8)
        assert (
            compute_uniform_patterns(constant_image, point_count, radius)[radius, radius]
            == point_count
        )


def test_histograms_match_scikit_image_except_for_ties(images):
    assert abs(Lbp().extract_features(images[1]) - stock_cues.extract_lbp(images[1])).sum() < 1e-3
