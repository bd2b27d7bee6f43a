"""The same image gives the same rendering and fingerprint in every encoding."""

import hashlib
import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.images.png import encode_png, iterate_chunks
from tests.helpers.dicom_files import build_dicom_file
from tests.helpers.errors import raises_problem
from tests.helpers.image_files import (
    COLOR,
    GRAY,
    GRAY_12_BIT,
    RENDERED_12_BIT,
    encode_netpbm,
    encode_tiff,
    encode_with_pillow,
    import_file,
    read_stored_samples,
    render_file,
    scale_to_16_bits,
)

GRAY_16, COLOR_16 = scale_to_16_bits(GRAY), scale_to_16_bits(COLOR)
COLOR_12_BIT = np.dstack([GRAY_12_BIT, GRAY_12_BIT[::-1], 4195 - GRAY_12_BIT])
BLACK, BILEVEL = np.zeros_like(GRAY), GRAY > 128
BLACK_WITH_ALPHA = np.dstack([BLACK, 255 - GRAY])
TRANSLUCENT = np.dstack([COLOR // 3 * 3, np.full_like(GRAY, 85)])
PREMULTIPLIED = np.dstack([COLOR // 3, TRANSLUCENT[..., 3]])
CMYK = np.dstack([255 - COLOR, BLACK])
TRANSPARENT_LEVEL = int(GRAY[0, 0])
GRAY_ON_WHITE = np.where(GRAY == TRANSPARENT_LEVEL, 255, GRAY)


def encode_jpeg_2000(pixels, **options):
    return imagecodecs.jpeg2k_encode(pixels, reversible=True, **options)


ENCODINGS = {
    "gray as RGB": (GRAY, encode_with_pillow(GRAY, "TIFF", "RGB")),
    "gray palette": (GRAY, encode_with_pillow(GRAY, "BMP", "P")),
    "gray GIF": (GRAY, encode_with_pillow(GRAY, "GIF")),
    "gray x257": (GRAY, encode_png(GRAY_16)),
    "gray x256": (GRAY, encode_png(GRAY.astype(np.uint16) << 8)),
    "gray x257 RGB": (GRAY, encode_png(np.dstack([GRAY_16] * 3))),
    "gray JP2": (GRAY, encode_with_pillow(GRAY, "JPEG2000")),
    "gray PGM": (GRAY, encode_netpbm(GRAY_16, 65535)),
    "gray PGM maxval 15": (GRAY // 16 * 17, encode_netpbm(GRAY // 16, 15)),
    "gray 4-bit JP2": (GRAY // 16 * 17, encode_jpeg_2000(GRAY // 16, bitspersample=4)),
    "gray float": (GRAY, encode_tiff(GRAY / np.float32(255))),
    "gray signed": (GRAY, encode_tiff((GRAY - 128).view(np.int8))),
    "gray BigTIFF": (GRAY, encode_tiff(GRAY, bigtiff=True)),
    "gray DICOM": (GRAY, build_dicom_file(255 - GRAY, "MONOCHROME1", 8)),
    "WhiteIsZero": (GRAY, encode_tiff(255 - GRAY, photometric="miniswhite")),
    "WhiteIsZero 16": (GRAY, encode_tiff(65535 - GRAY_16, photometric="miniswhite")),
    "1-bit PNG": (BILEVEL * 255, encode_with_pillow(BILEVEL)),
    "1-bit PBM": (BILEVEL * 255, encode_with_pillow(BILEVEL, "PPM")),
    "1-bit fax": (BILEVEL * 255, encode_with_pillow(BILEVEL, "TIFF", compression="group4")),
    "color WebP": (COLOR, encode_with_pillow(COLOR, "WEBP", lossless=True)),
    "color J2K": (COLOR, encode_with_pillow(COLOR, "JPEG2000", no_jp2=True)),
    "color opaque alpha": (COLOR, encode_with_pillow(COLOR, "PNG", "RGBA")),
    "color x257 PNG": (COLOR, encode_png(COLOR_16)),
    "color x257 PPM": (COLOR, encode_netpbm(COLOR_16, 65535)),
    "color float": (COLOR, encode_tiff(COLOR / 255, photometric="rgb")),
    "CMYK": (COLOR, encode_tiff(CMYK, photometric="separated")),
    "CMYK 16": (COLOR, encode_tiff(scale_to_16_bits(CMYK), photometric="separated")),
    "alpha PNG": (GRAY, encode_png(BLACK_WITH_ALPHA)),
    "alpha PNG 16": (GRAY, encode_png(scale_to_16_bits(BLACK_WITH_ALPHA))),
    "alpha in white": (GRAY, encode_png(np.dstack([BLACK + 255, 255 - GRAY]))),
    "alpha WebP": (GRAY, encode_with_pillow(BLACK_WITH_ALPHA, "WEBP", "RGBA", lossless=True)),
    "alpha TIFF": (GRAY, encode_with_pillow(BLACK_WITH_ALPHA, "TIFF")),
    "alpha JP2": (GRAY, encode_with_pillow(BLACK_WITH_ALPHA, "JPEG2000")),
    "alpha JP2 16": (GRAY, encode_jpeg_2000(scale_to_16_bits(BLACK_WITH_ALPHA))),
    "tRNS gray": (GRAY_ON_WHITE, encode_with_pillow(GRAY, transparency=TRANSPARENT_LEVEL)),
    "tRNS 16": (GRAY_ON_WHITE, encode_with_pillow(GRAY_16, transparency=int(GRAY_16[0, 0]))),
    "tRNS RGB": (
        GRAY_ON_WHITE,
        encode_with_pillow(GRAY, "PNG", "RGB", transparency=(TRANSPARENT_LEVEL,) * 3),
    ),
    "tRNS palette": (
        GRAY_ON_WHITE,
        encode_with_pillow(GRAY, "PNG", "P", transparency=TRANSPARENT_LEVEL),
    ),
    "GIF key": (
        GRAY_ON_WHITE,
        encode_with_pillow(GRAY, "GIF", "P", transparency=TRANSPARENT_LEVEL),
    ),
    "translucent": (COLOR // 3 + 170, encode_png(TRANSLUCENT)),
    "premultiplied": (COLOR // 3 + 170, encode_tiff(PREMULTIPLIED, extrasamples=["assocalpha"])),
    "premultiplied 16": (
        COLOR // 3 + 170,
        encode_tiff(scale_to_16_bits(PREMULTIPLIED), extrasamples=["assocalpha"]),
    ),
}


@pytest.mark.parametrize(("expected", "data"), ENCODINGS.values(), ids=ENCODINGS)
def test_lossless_encodings_have_equal_renderings_and_fingerprints(expected, data):
    assert_array_equal(render_file(data), expected)
    reference = import_file(encode_with_pillow(expected.astype(np.uint8)))
    assert import_file(data).fingerprint == reference.fingerprint


@pytest.mark.parametrize(
    ("file_format", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("TIFF", "YCbCr"), ("AVIF", "RGB")]
)
def test_lossy_encodings_preserve_colors(file_format, mode):
    pixels = np.full((16, 16, 3), (200, 90, 30), np.uint8)
    assert_allclose(render_file(encode_with_pillow(pixels, file_format, mode)), pixels, atol=3)


GRAY_12_BIT_FILES = {
    "PNG": encode_png(GRAY_12_BIT),
    "RGB PNG": encode_png(np.dstack([GRAY_12_BIT] * 3)),
    "opaque alpha": encode_png(np.dstack([GRAY_12_BIT, np.full_like(GRAY_12_BIT, 65535)])),
    "packed TIFF": encode_tiff(GRAY_12_BIT, bitspersample=12),
    "tiled TIFF": encode_tiff(GRAY_12_BIT, tile=(16, 16), compression="lzw", byteorder=">"),
    "signed TIFF": encode_tiff(GRAY_12_BIT.astype(np.int16) - 1024),
    "WhiteIsZero TIFF": encode_tiff(4095 - GRAY_12_BIT, photometric="miniswhite"),
    "JP2": encode_jpeg_2000(GRAY_12_BIT, bitspersample=12),
    "signed J2K": encode_jpeg_2000(GRAY_12_BIT.astype(np.int16) - 1024, codecformat="j2k"),
}


@pytest.mark.parametrize("data", GRAY_12_BIT_FILES.values(), ids=GRAY_12_BIT_FILES)
def test_12_bit_gray_is_scaled_to_its_value_range(data):
    assert_array_equal(render_file(data), RENDERED_12_BIT)


@pytest.mark.parametrize(
    "data",
    [
        encode_netpbm(GRAY_12_BIT, 4095),
        encode_tiff(GRAY_12_BIT / 7 - 50),
        encode_tiff(GRAY_12_BIT.astype(np.uint32) * 1000),
        encode_tiff(np.where(GRAY_12_BIT == 103, np.nan, GRAY_12_BIT)),
    ],
    ids=["PGM", "float", "32-bit", "NaN"],
)
def test_rescaled_values_are_rendered_within_rounding(data):
    assert_allclose(render_file(data), RENDERED_12_BIT, atol=1)


COLOR_12_BIT_FILES = {
    "PNG": encode_png(COLOR_12_BIT),
    "TIFF": encode_tiff(COLOR_12_BIT, compression="zlib"),
    "planar TIFF": encode_tiff(
        np.moveaxis(COLOR_12_BIT, 2, 0), photometric="rgb", planarconfig="separate"
    ),
    "PPM": encode_netpbm(COLOR_12_BIT, 65535),
    "plain PPM": b"P3 32 24 65535\n# x\n" + " ".join(map(str, COLOR_12_BIT.ravel())).encode(),
    "JP2": encode_jpeg_2000(COLOR_12_BIT, bitspersample=12),
    "DICOM": build_dicom_file(COLOR_12_BIT, "RGB"),
}


@pytest.mark.parametrize("data", COLOR_12_BIT_FILES.values(), ids=COLOR_12_BIT_FILES)
def test_12_bit_color_is_stored_exactly(data):
    assert_array_equal(read_stored_samples(data), COLOR_12_BIT)
    assert_array_equal(render_file(data), np.rint(COLOR_12_BIT / 4095 * 255))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "deep TIFF"])
def test_orientation_is_applied_once(file_format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    if file_format == "deep TIFF":
        unrotated, data = COLOR, encode_tiff(COLOR_16, extratags=[(274, "H", 1, orientation)])
    else:
        unrotated = render_file(encode_with_pillow(COLOR, file_format))
        data = encode_with_pillow(COLOR, file_format, exif=exif)
    reference = Image.fromarray(unrotated)
    reference.getexif()[ExifTags.Base.Orientation] = orientation
    assert_array_equal(render_file(data), ImageOps.exif_transpose(reference))
    chunk_types = [chunk_type for chunk_type, _ in iterate_chunks(import_file(data).png)]
    assert chunk_types == [b"IHDR", b"IDAT", b"IEND"]


def test_png_exif_chunk_after_pixel_data_is_applied():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    png = encode_with_pillow(GRAY_12_BIT, exif=exif)
    chunks = dict(iterate_chunks(png))
    data = png[:8] + b"".join(chunks[key] for key in (b"IHDR", b"IDAT", b"eXIf", b"IEND"))
    assert_array_equal(read_stored_samples(data), GRAY_12_BIT[::-1, ::-1])


@pytest.mark.parametrize("exif", [b"Exif\0\0junk data", b"Exif\0\0II*\0"])
def test_malformed_exif_is_ignored(exif):
    assert_array_equal(render_file(encode_with_pillow(GRAY, exif=exif)), GRAY)


@pytest.mark.parametrize("file_format", ["PNG", "GIF", "WEBP", "AVIF", "TIFF"])
def test_multi_frame_files_are_rejected(file_format):
    frames = {"save_all": True, "append_images": [Image.fromarray(GRAY[::-1])]}
    with raises_problem("multi_frame_image", InputError):
        import_file(encode_with_pillow(GRAY, file_format, **frames))


def test_mpo_preview_is_not_a_frame():
    preview = Image.fromarray(GRAY[::2, ::2])
    data = encode_with_pillow(GRAY, "MPO", save_all=True, append_images=[preview])
    assert render_file(data).shape == GRAY.shape


def test_tiff_thumbnail_is_not_a_frame():
    buffer = io.BytesIO(encode_tiff(GRAY))
    tifffile.imwrite(buffer, GRAY[::2, ::2], append=True, subfiletype=1)
    assert_array_equal(render_file(buffer.getvalue()), GRAY)


def test_multichannel_gray_tiff_is_rejected():
    with raises_problem("unsupported_channel_layout", InputError, match="3 channels"):
        import_file(encode_tiff(COLOR_16, photometric="minisblack", planarconfig="contig"))


@pytest.mark.parametrize("pixels", [GRAY, COLOR, GRAY_12_BIT], ids=["gray", "color", "12-bit"])
def test_fingerprints_match_those_of_release_0_1(pixels):
    expected = hashlib.sha256(b"(32, 24)" + pixels.tobytes()).hexdigest()[:24]
    assert import_file(encode_with_pillow(pixels)).fingerprint == expected


def test_fingerprint_includes_low_byte_of_12_bit_color():
    files = encode_png(COLOR_12_BIT), encode_png(COLOR_12_BIT ^ 1)
    assert len({import_file(data).fingerprint for data in files}) == 2


LARGE_IMAGE_ENCODERS = {
    "JP2": encode_jpeg_2000,
    "J2K": lambda pixels: encode_jpeg_2000(pixels, codecformat="j2k"),
    "TIFF": lambda pixels: encode_tiff(pixels, compression="zlib"),
    "PGM": lambda pixels: encode_netpbm(pixels, 4095),
    "AVIF": lambda pixels: encode_with_pillow(pixels.astype(np.uint8), "AVIF", speed=10),
}


@pytest.mark.parametrize("encode", LARGE_IMAGE_ENCODERS.values(), ids=LARGE_IMAGE_ENCODERS)
def test_image_over_megapixel_limit_is_rejected(encode):
    with raises_problem("too_many_pixels", InputError, match="1 megapixels"):
        import_file(encode(np.zeros((1001, 1000), np.uint16)), megapixels=1)


def test_megapixel_limit_applies_to_jp2_codestream():
    data = bytearray(encode_jpeg_2000(GRAY_12_BIT, codecformat="jp2"))
    struct.pack_into(">II", data, data.index(b"\xff\x4f\xff\x51") + 8, 60_000, 60_000)
    with raises_problem("too_many_pixels", InputError, match="100 megapixels"):
        import_file(data)


@pytest.mark.parametrize("file_format", COLOR_12_BIT_FILES)
def test_truncated_12_bit_color_file_is_rejected(file_format):
    data = COLOR_12_BIT_FILES[file_format]
    with raises_problem("damaged_dicom" if file_format == "DICOM" else "damaged_image", InputError):
        import_file(data[: len(data) * 3 // 4])


def test_jp2_palette_with_too_many_channels_is_rejected():
    data = encode_jpeg_2000(GRAY_12_BIT, codecformat="jp2")
    offset, palette = data.index(b"jp2c") - 4, struct.pack(">I4sHB", 11, b"pclr", 1, 255)
    with raises_problem("damaged_image", InputError) as error:
        import_file(data[:offset] + palette + data[offset:])
    assert "255 channels" in str(error.value.__cause__)


def test_corrupt_png_pixel_data_is_rejected():
    png = encode_with_pillow(GRAY)
    for offset in range(png.index(b"IDAT") + 4, len(png) - 12, 7):
        with raises_problem("damaged_image", InputError):
            import_file(png[:offset] + bytes([png[offset] ^ 1]) + png[offset + 1 :])
