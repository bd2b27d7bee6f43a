"""Draws frontal and lateral views of the skull."""

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.shapes import add_reflections, make_oval, make_symmetric
from irmaboard.demo.phantoms.spine import VertebralColumn

_VAULT_FRONTAL = make_symmetric("43,5 29,11 20,25 18,42 22,58 27,68 42,71")
_VAULT_LATERAL = "50,8 29,13 16,27 13,43 24,48 40,54 52,63 66,67 83,61 92,45 88,25 72,12"


def _draw_teeth(canvas: Canvas, first_x: float, count: int, occlusion_y: float) -> None:
    positions = [
        (first_x + 3.1 * k, occlusion_y + offset) for k in range(count) for offset in (-2.9, 2.9)
    ]
    present_teeth = [(x, y) for x, y in positions if canvas.sample_bool(0.88)]
    canvas.draw_shadow(
        *(make_oval(x, y, 1.1, 2.6) for x, y in present_teeth), density=0.2, blur=0.3
    )
    fillings = [
        make_oval(x, (y + occlusion_y) / 2, 1.2, 1)
        for x, y in present_teeth
        if canvas.sample_bool(0.14)
    ]
    canvas.draw_shadow(*fillings, density=0.6, blur=0.2)


def draw_frontal(canvas: Canvas) -> None:
    head = make_symmetric("42,3 27,9 18,24 16,43 20,62 25,78 29,92 26,106 4,120 4,140")
    canvas.draw_tissue(head, density=0.3, depth=18)
    canvas.draw_bone(_VAULT_FRONTAL, density=0.14, cortex=1.8)
    canvas.draw_texture(make_oval(50, 28, 22, 17), density=0.04, grain=2.5)
    orbits = add_reflections(make_oval(37, 48, 7.5, canvas.sample_uniform(7, 0.8), 10))
    canvas.draw_tissue(*orbits, density=-0.13, depth=3)
    rims = add_reflections("45,51 44,43 37,40 30,43 28,50 32,56 42,56", "28,52 26,60 32,66 34,72")
    canvas.draw_line(*rims, "50,44 50.5,56 50,68", density=0.1, width=1.2)
    petrous = canvas.sample_uniform(54, 4)
    canvas.draw_texture(
        *add_reflections(make_oval(33, petrous, 11, 3.4, 8)), density=0.15, grain=1.4, blur=0.8
    )
    sinuses = add_reflections("42,58 34,58 34,64 41,69", "49,50 47,52 44.5,65 49,67")
    canvas.draw_shadow(*sinuses, density=-0.14)
    canvas.draw_texture(
        make_oval(50, 37, canvas.sample_uniform(7, 3), 3.5), density=-0.08, grain=1.5, blur=0.6
    )
    canvas.draw_bone(make_symmetric("45,83 35,78 31,62 27,62 28,80 35,89 45,95"), density=0.12)
    VertebralColumn("50,66 50,95 50,125", 8, (6, 7)).draw_bodies(canvas, 0.07)
    _draw_teeth(canvas, 36, 10, canvas.sample_uniform(77, 1))


def draw_lateral(canvas: Canvas) -> None:
    """Draw the patient facing left."""
    head = (
        "50,5 27,11 13,26 10,44 9,52 4,62 9,66 8,76 10,91 22,94 38,93 41,125 77,125 73,88 77,71 "
        "87,62 95,45 91,23 73,9"
    )
    canvas.draw_tissue(head, density=0.29, depth=18)
    canvas.draw_bone(_VAULT_LATERAL, density=0.15, cortex=1.8)
    canvas.draw_texture(make_oval(54, 32, 27, 17), density=0.04, grain=2.5, blur=3)
    base = "15,43 25,42 36,47 41,47 43,51 46,50 47,47 53,59"
    face = "13,68 24,68 35,68", "22,47 24,56 17,57", "33,52 35,60 34,68", "24,57 34,58 46,57"
    canvas.draw_line(base, *face, density=0.13, width=1.1)
    canvas.draw_line(
        "46,46 44,32 48,16", "45,36 56,28 64,18", "70,60 76,46 83,32", density=-0.025, width=0.7
    )
    canvas.draw_texture(make_oval(56, 57, 8, 5, 25), density=0.25, grain=1.2, blur=1.2)
    canvas.draw_bone("14,46 34,50 35,70 13,72 15,60", density=0.06)
    canvas.draw_shadow(make_oval(26, 62, 6, 4.5), make_oval(39, 54, 4, 2.6), density=-0.09)
    canvas.draw_bone("47,59 47,70 44,82 30,88 15,91 12,86 14,79 33,77 37,63 41,66", density=0.12)
    canvas.draw_line("38,66 46,74 47,92 48,120", density=-0.08, width=3.4, blur=0.8)
    VertebralColumn("55,66 54,90 57,120", 7, (-4, -4.6)).draw_lateral(canvas, 0.11)
    _draw_teeth(canvas, 13.5, 7, canvas.sample_uniform(75, 1))
