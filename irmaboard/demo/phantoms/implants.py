"""Draws surgical metal, which is common in limb radiographs and independent of their class."""

import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas

METAL_DENSITY = 0.6


def draw_random_plate(canvas: Canvas, start: tuple[float, float], end: tuple[float, float]) -> None:
    """With probability 0.12, draw a plate from `start` to `end`, with horizontal screws."""
    if canvas.sample_bool(0.12):
        canvas.draw_line(np.array([start, end]), density=METAL_DENSITY, width=2.2, blur=0.2)
        screws = [
            np.array([(x + 2, y), (x - 7, canvas.sample_uniform(y, 1.5))])
            for x, y in np.linspace(start, end, 5)
        ]
        canvas.draw_line(*screws, density=METAL_DENSITY, width=0.8, blur=0.2)
