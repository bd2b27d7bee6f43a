"""Draws the left knee and foot. The right ones are their mirror images."""

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.digits import Digit, draw_digits
from irmaboard.demo.phantoms.implants import draw_random_plate
from irmaboard.demo.phantoms.shapes import Points, make_oval, make_shaft, transform_shape

_TOES = (
    Digit((38, 64), -13, (25, 8, 2.6, 2.6), 2.1),
    Digit((42, 61), -9, (26, 9, 3.4, 3), 1.9),
    Digit((46, 58), -5, (26, 10, 4.2, 3), 1.9),
    Digit((50.5, 56), -2, (27, 11, 5, 3.4), 2.1),
    Digit((57, 56), 5, (24, 12, 8), 4),
)


def draw_knee_frontal(canvas: Canvas) -> None:
    girth = canvas.sample_uniform(1, 0.15)
    leg = make_shaft((49, -30), (50, 130), [girth * w for w in (27, 25, 22, 20, 19, 20, 18)])
    canvas.draw_tissue(leg, density=0.36, depth=18)
    femur = (
        "44,-30 55,-30 55,8 57,26 63,37 65,45 62,50 55,50 50,47.5 45,50.5 38,51 34,46 35,37 "
        "42,26 44,8"
    )
    canvas.draw_bone(femur, density=0.19, cortex=1.2)
    gap = canvas.sample_uniform(0, 0.8)
    tibia = (
        "35,53.5 44,53.5 48,51 50,52 52,51 55,53 65,53 65,59 58,69 55,86 54,130 45,130 44,86 "
        "42,70 35,60"
    )
    canvas.draw_bone(transform_shape(tibia, (0, gap)), density=0.19, cortex=1.2)
    canvas.draw_bone("64,60 68,63 67,70 64.5,80 64,130 60,130 61,80 60,66", density=0.12)
    canvas.draw_shadow(
        make_oval(canvas.sample_uniform(51, 2), canvas.sample_uniform(36, 3), 8, 8.5), density=0.09
    )
    canvas.draw_line("36,55 42,56 48,54", "53,54 58,55 64,54.5", density=0.08, width=1.2, blur=0.6)
    draw_random_plate(canvas, (56, 62), (54, 94))


def draw_knee_lateral(canvas: Canvas) -> None:
    joint, flexion = (53, 46), canvas.sample_uniform(16, 12)

    def align_with_thigh(outline: str) -> Points:
        return transform_shape(outline, joint, degrees=-flexion)

    def align_with_shin(outline: str) -> Points:
        return transform_shape(outline, joint, degrees=flexion / 2)

    canvas.draw_tissue(
        align_with_thigh("-26,-85 20,-85 19,-35 21,-8 15,10 -16,8 -23,-30"),
        align_with_shin("-17,-8 17,-6 14,20 10,45 8,90 -20,90 -25,42 -20,14"),
        density=0.36,
        depth=18,
    )
    femur = "-4,-85 6,-85 6,-40 7,-20 11,-9 10,0 2,5 -8,5 -14,-1 -12,-9 -5,-14 -4,-40"
    canvas.draw_bone(align_with_thigh(femur), density=0.19, cortex=1.2)
    canvas.draw_bone(align_with_thigh("9,-8 8,2 0,6.5 -9,5 -12,-2 -8,-9"), density=0.05)
    canvas.draw_bone(align_with_thigh("14,-17 18,-15 19,-7 16,0 13,-4 12.5,-11"), density=0.17)
    tibia = "-13,8 -2,7 9,8 10,14 10,22 6,36 5,90 -4,90 -4,36 -7,22 -13,14"
    canvas.draw_bone(align_with_shin(tibia), density=0.19, cortex=1.2)
    canvas.draw_bone(align_with_shin("-12,15 -6,18 -7,28 -7,90 -11,90 -11,30 -14,21"), density=0.08)
    draw_random_plate(canvas, (53, 62), (49, 92))


def draw_foot(canvas: Canvas) -> None:
    sole = "27,36 35,26 48,19 62,21 67,34 65,54 64,74 65,100 52,114 37,102 34,78 30,58"
    spread = canvas.sample_uniform(1, 0.3)
    toes = [toe._replace(degrees=toe.degrees * spread) for toe in _TOES]
    draw_digits(canvas, toes, body=sole, curl=canvas.sample_uniform(0, 3))
    canvas.draw_shadow(make_oval(50, 92, 13, 26), density=canvas.sample_uniform(0.13, 0.05), blur=4)
    cuneiforms = make_oval(57, 62, 4, 5.4), make_oval(45.5, 64, 2.6, 5, -10)
    canvas.draw_bone(*cuneiforms, make_oval(53, 87, 7, 10), density=0.09, cortex=0.6)
    cuboid, navicular = make_oval(41, 71, 4.6, 7, -10), make_oval(54, 72, 7.4, 3.8, 8)
    canvas.draw_bone(cuboid, navicular, make_oval(50.5, 61.5, 2.4, 4.6), density=0.09, cortex=0.6)
    canvas.draw_bone(
        make_oval(45, 94, 7, 15, -6),
        make_oval(57.5, 35, 1.3, 1.8),
        make_oval(61, 35.5, 1.3, 1.8),
        density=0.08,
    )
