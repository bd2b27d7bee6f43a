"""Checks TIFF files, and decodes those whose samples Pillow would truncate or misinterpret."""

import io
import logging
import math
from itertools import islice

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffPage

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.images.samples import (
    Samples,
    append_alpha,
    apply_orientation,
    build_multi_frame_error,
    convert_to_samples,
)

#: Their output is bounded by the size of a strip or tile, unlike that of the image codecs.
_BYTE_COMPRESSIONS = (
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
    COMPRESSION.LZMA,
    COMPRESSION.ZSTD,
)
_COLOR_CHANNEL_COUNTS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MAX_PAGES = 64
_THUMBNAIL_OR_MASK = 0b101  # Bits of NewSubfileType.

# The caller reports damaged files.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def decode_deep_tiff(data: bytes, name: str, limits: Limits) -> Samples | None:
    """Return the upright samples of the TIFF file `data`, or None if Pillow should decode it.

    Raises InputError if it exceeds `limits`, or has several pages besides thumbnails and masks.
    """
    with TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first
        limits.check_pixel_count(name, page.imagewidth * page.imagelength)
        limits.check_pixel_count(name, math.prod(page.tile or ()))
        other_pages = (other.aspage() for other in islice(tiff.pages, 1, _MAX_PAGES))
        if page.imagedepth > 1 or any(
            not other.subfiletype & _THUMBNAIL_OR_MASK for other in other_pages
        ):
            raise build_multi_frame_error(name)
        if page.bitspersample in (1, 2, 4, 8) and page.sampleformat == SAMPLEFORMAT.UINT:
            return None
        _validate_layout(page, name)
        return apply_orientation(_decode_page(page), page.tags.valueof("Orientation"))


def _validate_layout(page: TiffPage, name: str) -> None:
    if page.compression not in _BYTE_COMPRESSIONS:
        raise InputError.from_message(
            f"TIFF compression {page.compression:d} is not supported with {page.bitspersample} "
            "bits per sample. Save it uncompressed, or with LZW or Deflate.",
            name,
            code="unsupported_tiff_compression",
        )
    color_count = _COLOR_CHANNEL_COUNTS.get(PHOTOMETRIC(page.photometric), 0)
    extra_count = page.samplesperpixel - color_count
    is_channel_stack = color_count == 1 and EXTRASAMPLE.UNSPECIFIED in page.extrasamples
    if not color_count or extra_count not in (0, 1) or is_channel_stack:
        raise InputError.from_message(
            f"the image's {page.samplesperpixel} channels are not gray, RGB or CMYK with optional "
            "alpha. Save it as gray or RGB.",
            name,
            code="unsupported_channel_layout",
        )


def _decode_page(page: TiffPage) -> Samples:
    # The shape is (planar channels, depth, height, width, interleaved channels).
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    values = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    bit_depth, is_float = page.bitspersample, values.dtype.kind == "f"
    full_scale = 1 if is_float else 2**bit_depth - 1
    if values.dtype.kind == "i" and (bit_depth == 8 or page.photometric == PHOTOMETRIC.MINISWHITE):
        values = values.astype(np.int64) + 2 ** (bit_depth - 1)
    color_count = _COLOR_CHANNEL_COUNTS[PHOTOMETRIC(page.photometric)]
    colors, opacity = values[..., :color_count], None
    if values.shape[2] > color_count and EXTRASAMPLE.UNSPECIFIED not in page.extrasamples:
        opacity = values[..., color_count:] / np.float32(full_scale)
        if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
            colors = (colors / np.where(opacity > 0, opacity, 1)).clip(max=full_scale)
            colors = colors if is_float else np.rint(colors)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colors = full_scale - colors
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colors = (full_scale - colors[..., :3]) * (1 - colors[..., 3:] / np.float32(full_scale))
        colors = colors if is_float else np.rint(colors)
    elif page.photometric == PHOTOMETRIC.PALETTE:
        colors, bit_depth = np.asarray(page.colormap).T[colors[..., 0]], 16
    samples = convert_to_samples(colors[..., 0] if colors.shape[2] == 1 else colors, bit_depth)
    return samples if opacity is None else append_alpha(samples, opacity)
