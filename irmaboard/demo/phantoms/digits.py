"""Draws fingers and toes as chains of long bones surrounded by soft tissue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.shapes import Points, Shape, make_shaft, transform_shape

_BONE_WIDTH_PROFILE = np.array([1.1, 0.95, 0.62, 0.55, 0.6, 0.95, 0.7])
_JOINT_SPACE = 1.2


class Digit(NamedTuple):
    """A finger or toe that starts at `base` and points `degrees` clockwise from vertical.

    `lengths` has the length of each bone.
    """

    base: tuple[float, float]
    degrees: float
    lengths: tuple[float, ...]
    half_width: float


def draw_digits(canvas: Canvas, digits: Sequence[Digit], *, body: Shape, curl: float = 0) -> None:
    """Draw the palm or sole `body` and its `digits`, bent by `curl` degrees at each joint."""
    bones: list[Points] = []
    tissue_outlines: list[Points] = []
    for digit in digits:
        joint, heading, half_width = np.array(digit.base), digit.degrees, digit.half_width
        for length in digit.lengths:
            offsets = np.array([(0, -length), (0, -length - _JOINT_SPACE), (0, -length - 2)])
            head, next_joint, tip = transform_shape(offsets, joint, degrees=heading)
            bones.append(make_shaft(joint, head, half_width * _BONE_WIDTH_PROFILE))
            tissue_outlines.append(
                make_shaft(joint, tip, (half_width + 1.7) * np.array([1, 1, 0.96, 0.7]))
            )
            joint, heading = next_joint, heading + canvas.sample_uniform(curl, 3)
            half_width *= 0.86
    canvas.draw_tissue(body, *tissue_outlines, density=0.22, depth=4)
    canvas.draw_tissue(body, density=0.11, depth=14)
    canvas.draw_bone(*bones, density=0.14, cortex=0.5)
