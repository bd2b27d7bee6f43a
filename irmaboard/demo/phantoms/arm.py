"""Draws the left hand and elbow. The right ones are their mirror images."""

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.digits import Digit, draw_digits
from irmaboard.demo.phantoms.implants import draw_random_plate
from irmaboard.demo.phantoms.shapes import make_oval, make_shaft, transform_shape

_PALM = "28,48 38,42 50,40 59,43 62,54 70,58 66,70 60,82 59,96 61,130 34,130 36,96 35,82 30,66"
_FINGERS = (
    Digit((39.5, 72), -17, (20, 12, 7, 5), 2.3),
    Digit((44, 71), -8, (23, 16, 10, 5.5), 2.3),
    Digit((48.6, 70.5), 0, (25, 17.5, 11, 6), 2.6),
    Digit((53.4, 71), 7, (26, 15.5, 9, 5.5), 2.6),
)
_CARPALS = (
    (
        make_oval(42, 76, 2.8, 3.2),
        make_oval(53, 74.5, 2.2, 2),
        make_oval(47, 83, 3, 2.4),
        make_oval(40, 81, 1.8, 1.8),
    ),
    (
        make_oval(48, 76, 2.4, 4),
        make_oval(56.5, 76, 2.4, 2.3),
        make_oval(53, 81, 3.8, 2.1, -45),
        make_oval(41.5, 81.5, 2.7, 2, 40),
    ),
)


def draw_hand(canvas: Canvas, *, roll: float = 0) -> None:
    """Draw the hand palm down, rolled toward the little finger by `roll`, from 0 to about 1."""
    spread = canvas.sample_uniform(1, 0.35)
    digits = [
        finger._replace(
            base=(finger.base[0] + roll * 0.25 * (52 - finger.base[0]), finger.base[1]),
            degrees=finger.degrees * spread * (1 - 0.25 * roll),
        )
        for finger in _FINGERS
    ]
    digits.append(Digit((58, 74), canvas.sample_uniform(36, 9), (16, 11, 7.5), 2.8))
    palm = transform_shape(_PALM, (8 * roll, 0), (1 - 0.13 * roll, 1))
    draw_digits(canvas, digits, body=palm, curl=9 * roll)
    for row in _CARPALS:
        canvas.draw_bone(*row, density=0.12, cortex=0.5)
    canvas.draw_bone("58,83.5 57,91 54,102 54,130 48,130 48,102 45,91 45,87 52,86.5", density=0.15)
    ulna = transform_shape("0,85.5 2,87.5 6,88 5.5,94 5,130 0,130 1,96 0,91", (38 + 3 * roll, 0))
    canvas.draw_bone(ulna, density=0.14)
    draw_random_plate(canvas, (51.5, 90), (51, 108))


def draw_hand_oblique(canvas: Canvas) -> None:
    draw_hand(canvas, roll=canvas.sample_uniform(0.9, 0.35))


def draw_elbow_lateral(canvas: Canvas) -> None:
    joint, flexion = (68, 66), canvas.sample_uniform(0, 16)
    forearm = transform_shape(
        "15,8 8,17 -20,18 -90,12 -90,-12 -30,-14 0,-16", joint, degrees=flexion
    )
    canvas.draw_tissue(
        make_shaft((66, -30), (69, 76), (17, 17, 16, 15, 13)), forearm, density=0.3, depth=14
    )
    humerus = "64,-30 72,-30 73,20 73.5,48 74,59 74,68 68,73 62,69 62,62 66,54 65,30"
    canvas.draw_bone(humerus, density=0.19, cortex=1.2)
    ulna = "9,-3 12,4 8,11 -8,11 -34,10 -90,9 -90,5 -34,4.5 -15,3 -9,-2 -6,5 1,8 7,4"
    radius = "-8,-6 -8,3 -12,3 -17,1.5 -25,2 -40,0 -90,1 -90,-6 -40,-5.5 -18,-3.5 -12,-6"
    for bone in (ulna, radius):
        canvas.draw_bone(transform_shape(bone, joint, degrees=flexion), density=0.16, cortex=1)
    canvas.draw_bone(make_oval(68, 66, 4, 4), density=0.05)
    draw_random_plate(canvas, (70, 24), (71, 58))
