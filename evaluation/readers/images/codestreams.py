"""Reads the headers of JPEG, JPEG-LS and JPEG 2000 data.

imagecodecs allocates whatever a header declares, so callers check the header before decoding.
Malformed data raises ValueError or struct.error.
"""

import re
import struct
from dataclasses import dataclass
from typing import Literal

JPEG_2000_SIGNATURES = (b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  \r\n\x87\n")
#: Like libjpeg, skip fill bytes, stray bytes and markers that have no segment.
_JPEG_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_PALETTE_BOX = re.compile(rb"(?=pclr[\x00-\x04].(.))", re.DOTALL)
_APP0, _APP14, _START_OF_SCAN, _JPEG_LS_FRAME = 0xE0, 0xEE, 0xDA, 0xF7
_LOSSY_FRAMES, _LOSSLESS_FRAMES = (0xC0, 0xC1, 0xC2, 0xC9, 0xCA), (0xC3, 0xCB)
_OTHER_FRAMES = (0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF)


@dataclass(frozen=True)
class CodestreamHeader:
    codec: Literal["jpeg", "jpeg-ls", "jpeg-2000"]
    height: int
    width: int
    channel_count: int
    bit_depth: int
    #: Whether three channels are YCbCr rather than RGB, or None if the header does not say.
    is_ycbcr: bool | None = None


def read_codestream_header(data: bytes) -> CodestreamHeader:
    """Return the header of `data`, whose codec is recognized by its content."""
    if data.startswith(JPEG_2000_SIGNATURES):
        return _read_jpeg_2000_header(data)
    if not data.startswith(b"\xff\xd8"):
        raise ValueError("The data has no JPEG or JPEG 2000 signature.")
    return _read_jpeg_header(data)


def _read_jpeg_header(data: bytes) -> CodestreamHeader:
    offset, frames, has_jfif, is_ycbcr = 2, [], False, None
    while (match := _JPEG_MARKER.search(data, offset)) and match[1][0] != _START_OF_SCAN:
        marker, (length,) = match[1][0], struct.unpack_from(">H", data, match.end())
        offset = match.end() + length
        segment = data[match.end() + 2 : offset]
        if marker in (*_LOSSY_FRAMES, *_LOSSLESS_FRAMES, *_OTHER_FRAMES, _JPEG_LS_FRAME):
            frames.append((marker, segment))
        elif marker == _APP0 and segment.startswith(b"JFIF"):
            has_jfif = True
        elif marker == _APP14 and segment.startswith(b"Adobe"):
            is_ycbcr = segment[11:12] == b"\x01"
    ((marker, segment),) = frames
    # libjpeg fills the rest of a truncated image with gray.
    if data.find(b"\xff\xd9", offset) < 0:
        raise ValueError("The JPEG data has no end marker.")
    bit_depth, height, width, channel_count = struct.unpack_from(">BHHB", segment)
    if segment[6::3].upper() == b"RGB":
        is_ycbcr = False
    elif is_ycbcr is None and has_jfif and marker in _LOSSY_FRAMES:
        is_ycbcr = True
    codec: Literal["jpeg", "jpeg-ls"] = "jpeg-ls" if marker == _JPEG_LS_FRAME else "jpeg"
    return CodestreamHeader(codec, height, width, channel_count, bit_depth, is_ycbcr)


def _read_jpeg_2000_header(data: bytes) -> CodestreamHeader:
    offset = 0
    while not data.startswith(JPEG_2000_SIGNATURES[0], offset):
        box_size, box_type = struct.unpack_from(">I4s", data, offset)
        header_size = 8
        if box_size == 1:
            (box_size,), header_size = struct.unpack_from(">Q", data, offset + 8), 16
        offset += header_size if box_type == b"jp2c" else max(box_size, header_size)
    right, bottom, left, top, channel_count, depth = struct.unpack_from(
        ">4I16xHB", data, offset + 8
    )
    # A palette expands one component into as many channels as it has columns.
    column_counts = [columns[0] for columns in _PALETTE_BOX.findall(data, 0, offset)]
    channel_count = max([channel_count, *column_counts])
    if not 1 <= channel_count <= 4:
        raise ValueError(f"The JPEG 2000 data has {channel_count} channels; the maximum is 4.")
    bit_depth = (depth & 0x7F) + 1
    return CodestreamHeader("jpeg-2000", bottom - top, right - left, channel_count, bit_depth)
