import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from irmaboard.baselines.cues.preprocessing import LONG_SIDE, equalize_histogram, load_gray_image
from tests.helpers.errors import raises_problem
from tests.helpers.image_files import encode_with_pillow

NOISE = np.random.default_rng(0).integers(0, 256, (200, LONG_SIDE, 3), np.uint8)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_opaque_8_bit_images_equal_opencv_grayscale(mode):
    """Saved models and published results were computed from OpenCV's gray values."""
    png = encode_with_pillow(NOISE, "PNG", mode)
    expected = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert_array_equal(load_gray_image(png, "probe"), expected)


@pytest.mark.parametrize("size", [0, 5, 40, 1000])
def test_truncated_png_is_rejected_with_its_file_name(size):
    with raises_problem("damaged_image", match="^probe: "):
        load_gray_image(encode_with_pillow(NOISE)[:size], "probe")


def test_equalization_uses_only_the_central_histogram(images):
    center = images[0][:100, :100]
    result = equalize_histogram(np.pad(center, 50))[50:-50, 50:-50]
    assert abs(result.astype(int) - cv2.equalizeHist(center)).max() <= 1
