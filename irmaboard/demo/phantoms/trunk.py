"""Draws frontal views of the abdomen and the pelvis."""

import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.implants import METAL_DENSITY
from irmaboard.demo.phantoms.shapes import (
    Points,
    Shape,
    add_reflections,
    make_oval,
    make_symmetric,
    to_points,
    transform_shape,
)
from irmaboard.demo.phantoms.spine import VertebralColumn

_HIP_BONE = (
    "41,28 36,19 26,15 16,20 12,31 17,41 22,50 22,57 27,64 30,74 36,78 43,73 49,70 49,63 "
    "42,61 35,55 32,47 35,41 40,38"
)
_FEMUR = "28,52 32,57 29,63 23,65 21,72 22,77 19,82 20,130 12,130 11,84 8,70 9,61 14,62 19,59 22,53"
_SACRUM = make_symmetric("45,26 35,26 35,36 41,44 45,52 49,57")
_COLON = to_points("27,70 24,56 25,42 34,40 45,46 57,45 68,36 76,32 78,46 77,60 72,72 58,80")


def _draw_pelvic_bones(canvas: Canvas, *, top: float = 0, scale: float = 1) -> None:
    def scale_shapes(*shapes: Shape) -> list[Points]:
        return [transform_shape(shape, (50 - 50 * scale, top), scale) for shape in shapes]

    canvas.draw_bone(*scale_shapes(*add_reflections(_HIP_BONE)), density=0.11, cortex=1.1)
    canvas.draw_shadow(
        *scale_shapes(*add_reflections(make_oval(25, 30, 7, 8))), density=-0.055, blur=2.5
    )
    canvas.draw_shadow(
        *scale_shapes(*add_reflections(make_oval(37.5, 68, 4.6, 3.6, -35))), density=-0.12, blur=0.4
    )
    canvas.draw_bone(*scale_shapes(_SACRUM), density=0.09)
    foramina = [make_oval(44.5 + 0.7 * k, 32 + 5 * k, 1.5, 1) for k in range(3)]
    canvas.draw_shadow(*scale_shapes(*add_reflections(*foramina)), density=-0.05)
    canvas.draw_line(
        *scale_shapes(*add_reflections("21,53 26,49.5 32,52 34,60")), density=0.09, width=1.2
    )
    canvas.draw_bone(*scale_shapes(*add_reflections(_FEMUR)), density=0.13, cortex=1)


def draw_pelvis(canvas: Canvas) -> None:
    body = make_symmetric("12,-25 9,10 4,36 -1,66 1,130 40,130 45,90 49,82")
    canvas.draw_tissue(body, density=0.27, depth=22)
    canvas.draw_shadow(make_oval(50, 28, 34, 38), density=canvas.sample_uniform(0.09, 0.06), blur=5)
    _draw_pelvic_bones(canvas)
    VertebralColumn("50,-19 50,4 50,26", 5, (6.4, 7.4)).draw_frontal(canvas, 0.11)
    gas = [
        make_oval(
            canvas.sample_uniform(50, 25),
            canvas.sample_uniform(28, 20),
            canvas.sample_uniform(4, 2),
            4,
        )
        for _ in range(4)
    ]
    canvas.draw_texture(*gas, density=-0.07, grain=1.5, blur=1)
    for prosthesis in add_reflections(
        "28,53 31,58 27,62 21,65 18,74 16,98 14,76 14,66 21,60 23,54"
    ):
        if canvas.sample_bool(0.1):
            canvas.draw_shadow(prosthesis, density=METAL_DENSITY, blur=0.2)


def draw_bladder(canvas: Canvas) -> None:
    """Draw a cystogram, in which the bladder is filled with contrast medium."""
    draw_pelvis(canvas)
    canvas.draw_tissue(
        make_oval(50, 53, canvas.sample_uniform(11, 2), canvas.sample_uniform(8, 2)),
        density=0.4,
        depth=6,
    )


def draw_abdomen(canvas: Canvas, *, upright: bool = False) -> None:
    """Draw the abdomen. With `upright`, it shows the lung bases and air-fluid levels."""
    body = make_symmetric("12,-30 11,10 13,44 10,74 6,100 8,135")
    canvas.draw_tissue(body, density=canvas.sample_uniform(0.44, 0.06), depth=22)
    dome = canvas.sample_uniform(12 if upright else 3, 5)
    bases = add_reflections(transform_shape("16,-40 43,-40 43,2 31,-1 21,3 16,11", (0, dome)))
    canvas.draw_tissue(*bases, density=-0.24, depth=4)
    canvas.draw_shadow(
        transform_shape("17,8 34,0 60,6 44,18 20,32", (0, dome)), density=0.06, blur=2
    )
    canvas.draw_shadow(make_symmetric("45,26 40,50 33,76 45,76"), density=0.035)
    ribs = [transform_shape("0,0 10,1 22,7 30,17", (55, y), 1 - y / 110) for y in range(-14, 24, 7)]
    canvas.draw_bone(*add_reflections(*ribs), density=0.022, width=2, cortex=0.5)
    curve = np.array([(50, -20), (50, 10), (canvas.sample_uniform(50, 2.5), 42), (50, 73)])
    VertebralColumn(curve, 11, (4.4, 6.2)).draw_frontal(canvas, 0.08)
    _draw_pelvic_bones(canvas, top=51, scale=0.86)
    loops = canvas.rng.normal(_COLON, 3)[canvas.rng.random(len(_COLON)) < 0.65]
    if upright:
        pools = [
            transform_shape(
                "-1,0 -.7,-.7 0,-1 .7,-.7 1,0 0,0", position, canvas.sample_uniform(5, 2)
            )
            for position in loops
        ]
        canvas.draw_shadow(*pools, make_oval(67, dome + 7, 7, 3), density=-0.13, blur=0.5)
    else:
        gas = [
            make_oval(x, y, canvas.sample_uniform(6, 2), 3.6, canvas.sample_uniform(0, 90))
            for x, y in loops
        ]
        canvas.draw_texture(*gas, density=-0.085, grain=2.4, blur=0.9)


def draw_abdomen_upright(canvas: Canvas) -> None:
    draw_abdomen(canvas, upright=True)
