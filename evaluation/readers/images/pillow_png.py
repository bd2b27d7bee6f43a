"""Decodes PNG with Pillow alone, for the client, which is installed without imagecodecs."""

import io
import struct

import numpy as np
from PIL import Image

from irmaboard.evaluation.readers.images.png import iterate_chunks
from irmaboard.evaluation.readers.images.samples import MAX_16_BIT, Samples

_BIT_DEPTH_OFFSET = 24
_GRAY, _RGB, _PALETTE, _GRAY_ALPHA, _RGBA = 0, 2, 3, 4, 6


def decode_png_with_pillow(png: bytes) -> Samples:
    """Return the same samples as `decode_png`."""
    bit_depth, color_type = struct.unpack_from("BB", png, _BIT_DEPTH_OFFSET)
    key = next((chunk[8:-4] for name, chunk in iterate_chunks(png) if name == b"tRNS"), None)
    if bit_depth == 16 and color_type != _GRAY:
        samples = _decode_16_bit_channels(png, color_type)
    else:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
            if color_type == _PALETTE:
                return np.array(image.convert("RGBA" if key else "RGB"))
            samples = np.array(image.convert("L") if bit_depth == 1 else image)
    if not key or color_type not in (_GRAY, _RGB):
        return samples
    maximum = MAX_16_BIT if bit_depth == 16 else 255
    color = np.frombuffer(key, ">u2") * (maximum // (2**bit_depth - 1))
    is_opaque = (np.atleast_3d(samples) != color).any(axis=2)
    return np.dstack([samples, (is_opaque * maximum).astype(samples.dtype)])


def _decode_16_bit_channels(png: bytes, color_type: int) -> Samples:
    """Return all 16 bits. Pillow keeps one byte per channel, which its raw mode selects."""
    if color_type == _GRAY_ALPHA:
        return _decode_raw_mode(png, "RGBA").view(">u2").astype(np.uint16)
    mode = "RGBA" if color_type == _RGBA else "RGB"
    high, low = (_decode_raw_mode(png, f"{mode};16{order}") for order in "BL")
    return (high.astype(np.uint16) << 8 | low).astype(np.uint16)


def _decode_raw_mode(png: bytes, raw_mode: str) -> Samples:
    with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
        image.tile = [tile._replace(args=raw_mode) for tile in image.tile]
        return np.array(image)
