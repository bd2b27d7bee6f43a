import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.images.conversion import strip_image_metadata
from tests.helpers.errors import raises_problem
from tests.helpers.image_files import encode_with_pillow

GRAY = np.arange(12, dtype=np.uint8).reshape(3, 4) * 20
GRAY_16_BIT = GRAY.astype(np.uint16) * 250


def convert_to_png(data, **limits):
    return strip_image_metadata(data, "1877.png", Limits(**limits)).png


def decode_with_pillow(png):
    return np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]))


@pytest.mark.parametrize(
    ("pixels", "file_format"),
    [
        (GRAY, "PNG"),
        (GRAY, "BMP"),
        (np.dstack([GRAY, GRAY // 2, GRAY // 3]), "PNG"),
        (GRAY_16_BIT, "PNG"),
        (GRAY_16_BIT, "TIFF"),
        (GRAY_16_BIT.astype(">u2"), "TIFF"),
        (GRAY_16_BIT.astype(np.int32), "TIFF"),
        (GRAY_16_BIT.astype(np.float32), "TIFF"),
    ],
)
def test_pixel_values_are_preserved(pixels, file_format):
    png = convert_to_png(encode_with_pillow(pixels, file_format))
    assert np.array_equal(decode_with_pillow(png), pixels)


def test_png_text_chunk_and_trailing_bytes_are_removed():
    metadata = PngInfo()
    metadata.add_text("Patient", "secret")
    data = encode_with_pillow(GRAY, pnginfo=metadata) + b"secret"
    assert convert_to_png(data) == encode_with_pillow(GRAY)


def test_jpeg_comment_is_removed():
    assert b"secret" not in convert_to_png(encode_with_pillow(GRAY, "JPEG", comment="secret"))


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    png = convert_to_png(encode_with_pillow(GRAY, "JPEG", exif=exif))
    assert decode_with_pillow(png).shape == (4, 3)


@pytest.mark.parametrize(
    "data",
    [b"", b"<html>", encode_with_pillow(GRAY)[:50], encode_with_pillow(GRAY, "TIFF")[:60]],
    ids=["empty", "HTML", "truncated PNG", "truncated TIFF"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_image_is_rejected_with_file_name(data):
    with raises_problem("damaged_image", InputError, match=r"^1877\.png: "):
        convert_to_png(data)


def test_pixel_limit_is_checked_before_decoding():
    header = encode_with_pillow(np.zeros((1001, 1000), np.uint8))[:60]
    with raises_problem("too_many_pixels", InputError, match="1 megapixels"):
        convert_to_png(header, megapixels=1)
