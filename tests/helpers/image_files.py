"""Encodes test images in various file formats, and reads them with the image readers."""

import io

import numpy as np
import tifffile
from PIL import Image

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.images.conversion import strip_image_metadata
from irmaboard.evaluation.readers.images.png import decode_png
from irmaboard.evaluation.readers.images.rendering import render_image

#: Neither image contains black or white, so tests detect unintended contrast stretching.
GRAY = np.random.default_rng(0).integers(20, 230, (24, 32), np.uint8)
COLOR = np.dstack([GRAY, GRAY[::-1], GRAY // 2])
#: 12-bit values from 100 to 2650, and their rendering.
GRAY_12_BIT = (np.arange(24 * 32).reshape(24, 32) * 2550 // 767 + 100).astype(np.uint16)
RENDERED_12_BIT = np.rint((GRAY_12_BIT - 100) / 10)


def encode_with_pillow(pixels, file_format="PNG", mode=None, **options):
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(buffer := io.BytesIO(), file_format, **options)
    return buffer.getvalue()


def encode_tiff(pixels, **options):
    tifffile.imwrite(buffer := io.BytesIO(), pixels, **options)
    return buffer.getvalue()


def encode_netpbm(pixels, maxval):
    header = f"P{5 if pixels.ndim == 2 else 6} {pixels.shape[1]} {pixels.shape[0]} {maxval}\n"
    return header.encode() + pixels.astype(">u2" if maxval > 255 else "u1").tobytes()


def scale_to_16_bits(pixels):
    return pixels.astype(np.uint16) * 257


def import_file(data, **limits):
    return strip_image_metadata(bytes(data), "probe", Limits(**limits))


def read_stored_samples(data):
    return decode_png(import_file(data).png)


def render_file(data):
    return render_image(import_file(data).png)
