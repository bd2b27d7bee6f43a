"""Draws the vertebral column, alone and as part of other views."""

import math
from itertools import pairwise

import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.shapes import (
    Points,
    Shape,
    interpolate_spline,
    make_oval,
    transform_shape,
)

# The parts of a vertebra, around its center: x in half widths, y in distances between vertebrae.
_BODY = "-1,-.38 0,-.33 1,-.38 1,-.26 .86,0 1,.26 1,.38 0,.33 -1,.38 -1,.26 -.86,0 -1,-.26"
_PEDICLES = (make_oval(-0.6, -0.1, 0.19, 0.16), make_oval(0.6, -0.1, 0.19, 0.16))
_SPINOUS_TIP = make_oval(0, 0.3, 0.13, 0.26)
_TRANSVERSE_PROCESSES = (
    "-1.8,-.2 -.8,-.17 0,0 .8,-.17 1.8,-.2 1.8,0 .7,.1 .5,.6 0,.42 -.5,.6 -.7,.1 -1.8,0"
)
_ARCH = "-.9,-.3 -1.5,-.3 -1.7,-.55 -2,-.3 -2,.2 -1.9,.7 -1.55,.55 -1.4,.1 -.9,0"
_SPINOUS_LATERAL = "-1.9,-.05 -2.6,.05 -3.3,.3 -3.3,.65 -2.6,.55 -1.9,.35"


class VertebralColumn:
    """`count` vertebrae along `curve`, whose half widths range linearly over `half_widths`."""

    def __init__(self, curve: Shape, count: int, half_widths: tuple[float, float]) -> None:
        line = interpolate_spline(curve, closed=False)
        stops = np.linspace(0, len(line) - 1, count + 1)
        discs = np.column_stack([np.interp(stops, range(len(line)), axis) for axis in line.T])
        self._frames = [
            (
                (upper + lower) / 2,
                (half_width, math.dist(upper, lower)),
                math.degrees(math.atan2(upper[0] - lower[0], lower[1] - upper[1])),
            )
            for (upper, lower), half_width in zip(
                pairwise(discs), np.linspace(*half_widths, count), strict=True
            )
        ]

    def repeat_shapes(self, *parts: Shape) -> list[Points]:
        """Return a copy of each of `parts` in the coordinate frame of each vertebra."""
        return [transform_shape(part, *frame) for frame in self._frames for part in parts]

    def draw_bodies(self, canvas: Canvas, density: float) -> None:
        canvas.draw_bone(*self.repeat_shapes(_BODY), density=density, cortex=0.6)

    def draw_frontal(self, canvas: Canvas, density: float) -> None:
        self.draw_bodies(canvas, density)
        canvas.draw_shadow(
            *self.repeat_shapes(_TRANSVERSE_PROCESSES), density=0.55 * density, blur=0.4
        )
        canvas.draw_bone(
            *self.repeat_shapes(*_PEDICLES, _SPINOUS_TIP), density=0.35 * density, cortex=0.5
        )

    def draw_lateral(self, canvas: Canvas, density: float) -> None:
        """Draw the vertebrae of a patient who faces right."""
        self.draw_bodies(canvas, density)
        canvas.draw_bone(*self.repeat_shapes(_ARCH), density=0.7 * density)
        canvas.draw_bone(*self.repeat_shapes(_SPINOUS_LATERAL), density=0.45 * density)


def draw_lumbar_lateral(canvas: Canvas) -> None:
    canvas.draw_tissue("24,-30 100,-30 100,130 18,130 20,88 28,55 24,15", density=0.42, depth=26)
    canvas.draw_shadow("30,-30 95,-30 90,8 62,2 44,8 30,20", density=-0.14, blur=2)
    canvas.draw_shadow(
        "26,84 40,70 60,69 78,80 90,130 20,130", density=canvas.sample_uniform(0.16, 0.06), blur=1.5
    )
    lordosis = canvas.sample_uniform(56, 3)
    curve = np.array([(46, -18), (48, 8), (lordosis - 2, 34), (lordosis, 59), (49, 83)])
    VertebralColumn(curve, 8, (5.6, 7.4)).draw_lateral(canvas, 0.15)
    canvas.draw_bone("42,81 55,87 46,96 37,106 34,120 26,116 28,98 35,87", density=0.13)
    canvas.draw_line("34,0 46,16 74,30", "34,-12 48,3 76,16", density=0.05, width=2.6)
    gas = [
        make_oval(
            canvas.sample_uniform(72, 6),
            canvas.sample_uniform(48, 30),
            4,
            canvas.sample_uniform(6, 3),
        )
        for _ in range(4)
    ]
    canvas.draw_texture(*gas, density=-0.09, grain=2, blur=1)


def draw_cervical_lateral(canvas: Canvas) -> None:
    canvas.draw_tissue(
        "8,-25 96,-25 96,14 88,31 72,38 68,56 70,80 88,104 95,130 "
        "5,130 10,98 25,76 29,48 24,26 10,8",
        density=0.3,
        depth=18,
    )
    shoulders = transform_shape(
        "0,18 18,2 44,0 72,12 90,50 0,50", (6, canvas.sample_uniform(86, 7))
    )
    canvas.draw_tissue(shoulders, density=0.36, depth=18)
    canvas.draw_line("66,14 62,34 62,56 62,78 60,110", density=-0.12, width=4.5, blur=0.9)
    canvas.draw_bone("12,-25 72,-25 66,2 54,10 42,11 26,12 14,2", density=0.2, cortex=1.5)
    canvas.draw_bone("58,2 64,3 68,14 90,17 90,28 80,30 63,25 59,16", density=0.2, cortex=1.2)
    canvas.draw_line("72,11 90,13", density=0.3, width=4)
    canvas.draw_line("66,39 72,40", density=0.1, width=1.4)
    lordosis = canvas.sample_uniform(52, 3)
    curve = np.array([(49, 12), (lordosis, 36), (lordosis, 60), (48, 82), (41, 102)])
    VertebralColumn(curve, 9, (4.6, 5.8)).draw_lateral(canvas, 0.17)
