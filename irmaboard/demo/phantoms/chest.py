"""Draws the chest. In frontal views, the patient's left is on the right of the image."""

import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.shapes import (
    Points,
    add_reflections,
    make_oval,
    make_symmetric,
    to_points,
    transform_shape,
)
from irmaboard.demo.phantoms.spine import VertebralColumn

_TRUNK = make_symmetric("40,-25 39,0 28,6 8,10 -6,20 -10,46 2,44 6,40 7,62 8,90 9,130")
# Lungs and heart run from y = 0 at the apex to y = 1 at the diaphragm's dome.
_RIGHT_LUNG = (
    "38,0 44,.06 45,.3 44,.5 44,.8 43,1.02 31,.98 20,1.05 13,1.19 12,1.05 14,.6 19,.27 28,.06"
)
_LEFT_LUNG = (
    "62,0 56,.06 55,.3 56,.5 56,.8 58,1.08 70,1.04 81,1.1 87,1.23 88,1.08 86,.6 81,.27 72,.06"
)
_HEART = (
    "-5,.1 5,.1 9,.25 11,.33 9,.43 13,.55 20,.75 24,.95 19,1.08 0,1.08 -10,1.02 -12,.82 "
    "-8,.58 -7,.35"
)
_POSTERIOR_RIB = "0,0 .25,-1.6 .6,-.4 .9,4.5 1,10"
_ANTERIOR_RIB = "1,10 .9,16 .68,21 .42,24"
_RIB_SPANS = (14, 22, 28, 31, 33, 34.5, 35.5, 36, 36, 35, 32)


def _generate_vessels(canvas: Canvas, hilum: tuple[float, float], side: int) -> list[Points]:
    """Return pulmonary vessels that radiate from `hilum`, and are longest toward the base."""
    return [
        transform_shape(
            to_points("0,0 .35,0 .7,0 1,0") * canvas.sample_uniform(17 + angle / 14, 5)
            + canvas.rng.normal(0, 0.9, (4, 2)),
            (0, 0),
            degrees=angle,
        )
        * (side, 1)
        + hilum
        for angle in canvas.rng.uniform(-80, 80, 11)
    ]


def draw_frontal(canvas: Canvas, *, lung_height: float, heart_size: float, haze: float) -> None:
    """Draw a frontal view. `heart_size` scales the heart, and `haze` adds density to the lungs."""
    apex, height = 11, canvas.sample_uniform(lung_height, 6)
    canvas.draw_tissue(_TRUNK, density=0.62, depth=canvas.sample_uniform(13, 4))
    lungs = [transform_shape(lung, (0, apex), (1, height)) for lung in (_RIGHT_LUNG, _LEFT_LUNG)]
    heart = transform_shape(_HEART, (50, apex), (canvas.sample_uniform(heart_size, 0.14), height))
    canvas.draw_tissue(*lungs, density=haze - 0.44, depth=5)
    canvas.draw_texture(*lungs, density=0.04, grain=1.3)
    canvas.draw_organ(heart, density=0.6)
    canvas.draw_shadow(make_oval(50, apex + height + 36, 42, 30), density=0.1, blur=4)
    canvas.draw_line("50,-10 50,15 50,30", density=-0.13, width=3.6, blur=0.6)
    level = apex + 0.52 * height
    hila = make_oval(40, level + 2, 2.6, 7, 15), make_oval(62, level - 1, 2.6, 6, -15)
    canvas.draw_shadow(*hila, density=0.09, blur=1.2)
    vessels = _generate_vessels(canvas, (41, level), -1) + _generate_vessels(
        canvas, (61, level - 2), 1
    )
    canvas.draw_line(*vessels, density=0.045, width=0.7)
    pitch = 3.2 + height / 17
    for rib, density in ((_POSTERIOR_RIB, 0.042), (_ANTERIOR_RIB, 0.018)):
        ribs = [
            transform_shape(rib, (53, 10 + k * pitch), (span, 1))
            for k, span in enumerate(_RIB_SPANS)
        ]
        canvas.draw_bone(*add_reflections(*ribs), density=density, width=2.4, cortex=0.5)
    VertebralColumn("50,-14 50,40 50,115", 20, (3.6, 5.4)).draw_bodies(canvas, 0.055)
    clavicle = transform_shape(
        "0,0 10,-2 20,-6 33,-7",
        (55, canvas.sample_uniform(21, 2)),
        degrees=canvas.sample_uniform(0, 6),
    )
    canvas.draw_bone(*add_reflections(clavicle), density=0.07, width=2.6, cortex=0.5)
    canvas.draw_bone(*add_reflections("88,17 78,20 77,34 83,50 87,34"), density=0.035)
    canvas.draw_bone(
        *add_reflections("93,16 100,17 103,26 107,48 101,48 97,28 91,23"), density=0.08
    )


def draw_upright(canvas: Canvas, *, lung_height: float = 62) -> None:
    draw_frontal(canvas, lung_height=lung_height, heart_size=0.95, haze=0)
    if canvas.sample_bool(0.7):
        stomach = make_oval(69, 24 + lung_height * 1.05, canvas.sample_uniform(6, 2), 3)
        canvas.draw_shadow(stomach, density=-0.17, blur=1)
    if canvas.sample_bool(0.4):
        canvas.draw_shadow(*add_reflections(make_oval(24, 64, 15, 13)), density=0.05, blur=1.2)


def draw_expiration(canvas: Canvas) -> None:
    draw_upright(canvas, lung_height=49)


def draw_supine(canvas: Canvas) -> None:
    """Draw a bedside view: shallow inspiration, a magnified heart, fluid and monitoring leads."""
    draw_frontal(canvas, lung_height=53, heart_size=1.14, haze=canvas.sample_uniform(0.06, 0.05))
    for x in (27, 73):
        if canvas.sample_bool(0.5):
            canvas.draw_texture(
                make_oval(x, canvas.sample_uniform(56, 8), 11, 11), density=0.12, grain=2, blur=4
            )
    if canvas.sample_bool(0.75):
        pads = canvas.rng.normal([(24, 20), (77, 22), (78, 66)], 5)
        socket = (canvas.sample_uniform(50, 60), 115)
        leads = [np.array([pad, canvas.rng.normal((pad + socket) / 2, 9), socket]) for pad in pads]
        canvas.draw_line(*leads, "30,-5 38,16 44,28 44,44", density=0.13, width=0.5, blur=0.2)
        canvas.draw_shadow(*(make_oval(x, y, 1.3, 1.3) for x, y in pads), density=0.35, blur=0.2)


def draw_lateral(canvas: Canvas) -> None:
    """Draw the patient facing right, with raised arms."""
    canvas.draw_tissue(
        "34,-25 74,-25 72,4 78,24 86,50 85,76 83,130 19,130 18,80 14,48 20,18 32,0",
        density=0.66,
        depth=14,
    )
    height = canvas.sample_uniform(1, 0.1)
    lung = "46,0 60,5 73,22 79,44 77,60 60,59 42,64 25,77 22,62 21,36 30,11"
    canvas.draw_tissue(transform_shape(lung, (0, 10), (1, height)), density=-0.35, depth=9)
    heart = make_oval(63, 10 + 51 * height, canvas.sample_uniform(15, 2), 13, -35)
    canvas.draw_organ(heart, density=0.47)
    canvas.draw_shadow("28,-10 76,-10 68,14 50,27 30,24", density=0.17, blur=4)
    canvas.draw_line("62,48 59,32 49,27 41,34 38,60", density=0.06, width=6, blur=1)
    canvas.draw_line("53,4 50,24 49,40", density=-0.08, width=3, blur=0.6)
    canvas.draw_texture(make_oval(51, 45, 6, 8), density=0.1, grain=1.5)
    canvas.draw_line(
        *_generate_vessels(canvas, (50, 45), -1),
        *_generate_vessels(canvas, (50, 45), 1),
        density=0.03,
        width=0.7,
    )
    VertebralColumn("44,-6 33,22 29,52 33,84 39,116", 17, (3.4, 5.6)).draw_bodies(canvas, 0.07)
    ribs = [
        transform_shape("4,-3 0,1 8,8 26,17 46,22", (19 + 0.55 * (k - 4.5) ** 2, 12 + 7.4 * k))
        for k in range(10)
    ]
    canvas.draw_bone(*ribs, density=0.025, width=2.4, cortex=0.5)
    canvas.draw_bone("69,17 77,34 81,54", density=0.05, width=2.4)
