"""Converts decoded pixel values into samples that a PNG can hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.problems import InputError

#: uint8 or uint16 with 0 as black. The shape is (height, width) or (height, width, channels), and
#: the last of 2 or 4 channels is unassociated alpha.
type Samples = NDArray[np.unsignedinteger[Any]]

MAX_16_BIT = 65535
#: The EXIF orientations as (transpose, row step, column step), applied in that order.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def build_multi_frame_error(name: str) -> InputError:
    return InputError.from_message(
        "the image has several frames or pages. Save one image per file.",
        name,
        code="multi_frame_image",
    )


def apply_orientation(samples: Samples, orientation: object) -> Samples:
    """Return `samples` upright. An invalid EXIF `orientation` is ignored."""
    if not is_reoriented(orientation):
        return samples
    assert isinstance(orientation, int)
    is_transposed, row_step, column_step = _ORIENTATIONS[orientation]
    return (samples.swapaxes(0, 1) if is_transposed else samples)[::row_step, ::column_step]


def is_reoriented(orientation: object) -> bool:
    """Return whether the EXIF `orientation` requires a flip or a rotation."""
    return isinstance(orientation, int) and orientation in _ORIENTATIONS


def convert_to_samples(values: NDArray[Any], bit_depth: int) -> Samples:
    """Convert integer or floating-point `values`, of which `bit_depth` bits are significant.

    Integers from 0 to 65535 are preserved, except that fewer than 8 bits are scaled to 8.
    Negative 16-bit integers are offset by 32768. Other values are mapped linearly to 16 bits:
    from [0, 1] if they lie within it, and otherwise from their own range.
    """
    if values.dtype.kind == "f":
        is_finite = np.isfinite(values)
        if not is_finite.all():
            values = np.where(is_finite, values, values[is_finite].min())
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind != "f" or np.array_equal(values, np.rint(values)):
        if bit_depth <= 8 and low >= 0 and high < 2**bit_depth:
            return np.asarray(values.astype(np.uint16) * 255 // (2**bit_depth - 1), np.uint8)
        if low >= 0 and high <= MAX_16_BIT:
            return values.astype(np.uint16)
        if low >= -(2**15) and high < 2**15:
            return (values.astype(np.int32) + 2**15).astype(np.uint16)
    if low >= 0 and high <= 1:
        low, high = 0, 1
    scaled = np.subtract(values, low, dtype=np.float64)
    scaled *= MAX_16_BIT / (high - low or 1)
    return np.asarray(np.rint(scaled, out=scaled), np.uint16)


def append_alpha(samples: Samples, opacity: NDArray[np.floating[Any]]) -> Samples:
    """Return `samples` with an alpha channel made from `opacity`, which ranges from 0 to 1."""
    alpha = np.rint(opacity.clip(0, 1) * np.iinfo(samples.dtype).max).astype(samples.dtype)
    return np.dstack([samples, alpha])
