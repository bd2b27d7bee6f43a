"""Draws the left breast, with the chest wall at the left edge. The right one is mirrored."""

import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.shapes import make_oval, transform_shape

# Outlines run from x = 0 at the chest wall to x = 1 at the nipple.
_CRANIOCAUDAL = "-.6,-48 0,-41 .45,-33 .84,-18 1,0 .86,18 .48,32 0,40 -.6,46"
_OBLIQUE = "-.6,-80 .3,-75 .42,-42 .68,-18 .95,3 1,14 .84,29 .45,38 .1,38 0,46 -.6,60"
_CHEST_WALL_X = 14


def _draw_breast(canvas: Canvas, outline: str, nipple_y: float) -> None:
    length, height = canvas.sample_uniform(49, 13), canvas.sample_uniform(1, 0.13)
    canvas.draw_tissue(
        transform_shape(outline, (_CHEST_WALL_X, 50), (length, height)), density=0.3, depth=16
    )
    tip = np.array([_CHEST_WALL_X + length, 50 + nipple_y * height])
    canvas.draw_shadow(make_oval(tip[0], tip[1], 1.8, 2.6), density=0.08)
    gland = make_oval(
        _CHEST_WALL_X + 0.55 * length, 50 + 0.6 * nipple_y, 0.34 * length, 23 * height
    )
    canvas.draw_texture(gland, density=canvas.sample_uniform(0.11, 0.06), grain=2.2, blur=5)
    for _ in range(2):
        strands = [
            transform_shape(
                "-.12,0 -.35,0 -.6,0 -.85,0", tip, canvas.sample_uniform(0.85 * length, 8), angle
            )
            + canvas.rng.normal(0, 1.3, (4, 2))
            for angle in canvas.rng.uniform(-42, 42, 14)
        ]
        canvas.draw_line(*strands, density=0.03, width=0.5)


def draw_craniocaudal(canvas: Canvas) -> None:
    _draw_breast(canvas, _CRANIOCAUDAL, nipple_y=0)


def draw_oblique(canvas: Canvas) -> None:
    _draw_breast(canvas, _OBLIQUE, nipple_y=12)
    pectoral = transform_shape(
        "-1,-.5 1.1,-.5 .9,.1 .45,.6 0,1 -1,1",
        (_CHEST_WALL_X, 0),
        (16, canvas.sample_uniform(52, 12)),
    )
    canvas.draw_shadow(pectoral, density=0.12, blur=1)
