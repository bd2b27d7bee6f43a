"""Re-encodes an organizer's image for display, so that only its pixels remain."""

import io
from pathlib import PurePosixPath

from django.conf import settings
from PIL import Image

from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.images.conversion import strip_image_metadata
from irmaboard.evaluation.readers.images.rendering import render_image

_MAX_SIZE = (2400, 2400)
_JPEG_QUALITY = 90
_JPEG_SUFFIXES = (".jpg", ".jpeg")


def get_stored_image_name(name: str) -> str:
    """Return `name` with the extension of its stored format: JPEG stays, and all else is PNG."""
    path = PurePosixPath(name)
    return name if path.suffix.lower() in (".png", *_JPEG_SUFFIXES) else f"{path.stem}.png"


def get_content_type(name: str) -> str:
    return "image/jpeg" if name.lower().endswith(_JPEG_SUFFIXES) else "image/png"


def encode_page_image(data: bytes, name: str) -> bytes:
    """Return the image file `data`, upright and at most `_MAX_SIZE`, in the format for `name`."""
    if name.lower().endswith((".svg", ".svgz")):
        raise InputError.from_message(
            "an SVG file can contain scripts. Export it as PNG.", name, code="svg_not_supported"
        )
    png = strip_image_metadata(data, name, settings.LIMITS).png
    source = Image.open(io.BytesIO(png), formats=["PNG"])
    is_deep = source.mode.startswith("I")
    image = (Image.fromarray(render_image(png)) if is_deep else source).convert("RGBA")
    image.thumbnail(_MAX_SIZE, Image.Resampling.LANCZOS)
    # A white background keeps a transparent figure's dark lines legible in dark mode.
    opaque_image = Image.new("RGB", image.size, "white")
    opaque_image.paste(image, mask=image)
    output = io.BytesIO()
    if get_content_type(name) == "image/jpeg":
        opaque_image.save(output, "JPEG", quality=_JPEG_QUALITY)
    else:
        opaque_image.save(output, "PNG")
    return output.getvalue()
