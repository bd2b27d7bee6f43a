"""Pillow's PNG decoding against that of imagecodecs, for every color type and bit depth."""

import struct
import zlib

import numpy as np
import pytest

from irmaboard.evaluation.readers.images.pillow_png import decode_png_with_pillow
from irmaboard.evaluation.readers.images.png import decode_png

CHANNEL_COUNTS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
BIT_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}


def build_png(color_type, bit_depth, has_transparency):
    """Return 8 x 5 random pixels with each of the five filters. The first pixel is 0."""
    random = np.random.default_rng(0)
    rows = random.integers(0, 256, (5, 1 + bit_depth * CHANNEL_COUNTS[color_type]), np.uint8)
    rows[:, 0], rows[0, :7] = range(5), 0
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", 8, 5, bit_depth, color_type, 0, 0, 0))]
    if color_type == 3:
        chunks.append((b"PLTE", random.bytes(3 * 2**bit_depth)))
    if has_transparency and color_type < 4:
        chunks.append((b"tRNS", bytes(2 * CHANNEL_COUNTS[color_type])))
    chunks += [(b"IDAT", zlib.compress(rows.tobytes())), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks
    )


@pytest.mark.parametrize("has_transparency", [False, True])
@pytest.mark.parametrize(
    ("color_type", "bit_depth"),
    [(color_type, depth) for color_type, depths in BIT_DEPTHS.items() for depth in depths],
)
def test_samples_equal_imagecodecs(color_type, bit_depth, has_transparency):
    png = build_png(color_type, bit_depth, has_transparency)
    np.testing.assert_array_equal(decode_png_with_pillow(png), decode_png(png), strict=True)
