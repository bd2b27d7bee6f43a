import numpy as np
import pytest
from numpy.testing import assert_array_equal

from irmaboard.evaluation.readers.images.png import decode_png, encode_png
from irmaboard.evaluation.readers.images.rendering import render_image, render_png
from tests.helpers.image_files import GRAY, GRAY_12_BIT, RENDERED_12_BIT, encode_with_pillow


@pytest.mark.parametrize("offset", [0, 2048, 32768, 61440])
def test_12_bit_gray_rendering_is_independent_of_offset(offset):
    assert_array_equal(render_image(encode_png(GRAY_12_BIT + offset)), RENDERED_12_BIT)


def test_isolated_maximum_is_clipped():
    png = encode_png(np.pad(GRAY_12_BIT, 1, constant_values=65535))
    assert_array_equal(render_image(png), np.pad(RENDERED_12_BIT, 1, constant_values=255))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 3000, 4000], [0, 191, 255]),
        ([31744, 32768, 33792], [0, 128, 255]),
        ([0, 1, 1], [0, 255, 255]),
        ([2048, 2048, 2048], [128, 128, 128]),
        ([0, 0, 0], [0, 0, 0]),
    ],
)
def test_extreme_values_are_not_clipped_in_image_with_few_levels(values, expected):
    assert render_image(encode_png(np.array([values], np.uint16))).tolist() == [expected]


def test_transparent_pixels_do_not_affect_display_range():
    alpha = np.pad(np.full_like(GRAY_12_BIT, 65535), 1)
    png = encode_png(np.dstack([np.pad(GRAY_12_BIT, 1), alpha]))
    assert_array_equal(render_image(png), np.pad(RENDERED_12_BIT, 1, constant_values=255))


@pytest.mark.parametrize(
    "png",
    [
        encode_png(GRAY),
        encode_png(GRAY_12_BIT),
        encode_png(np.dstack([GRAY, GRAY[::-1]])),
        encode_with_pillow(GRAY, transparency=int(GRAY[0, 0])),
    ],
    ids=["8-bit", "12-bit", "alpha", "tRNS"],
)
def test_render_png_encodes_result_of_render_image(png):
    assert_array_equal(decode_png(render_png(png)), render_image(png))
