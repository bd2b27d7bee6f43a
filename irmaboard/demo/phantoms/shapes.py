"""Outlines as (n, 2) arrays of control points, x to the right and y downwards.

Every body region is laid out on a square of 100 units, with its midline at x = 50.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Shape = Points | str
Position = tuple[float, float] | Points

_CIRCLE = np.array([(math.cos(k * math.pi / 4), math.sin(k * math.pi / 4)) for k in range(8)])
_SAMPLES_PER_SEGMENT = 4


@cache
def _parse_points(text: str) -> Points:
    return np.array([pair.split(",") for pair in text.split()], dtype=np.float64)


def to_points(shape: Shape) -> Points:
    """Return `shape` as an array. A string is in SVG's polygon notation, as in `0,0 10,0 5,8`."""
    return _parse_points(shape) if isinstance(shape, str) else shape


def transform_shape(
    shape: Shape, offset: Position, scale: float | tuple[float, float] = 1, degrees: float = 0
) -> Points:
    """Scale `shape` about the origin, rotate it clockwise by `degrees`, and add `offset`."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    transformed: Points = (to_points(shape) * scale) @ np.array([[cos, sin], [-sin, cos]]) + offset
    return transformed


def make_oval(
    x: float, y: float, half_width: float, half_height: float, degrees: float = 0
) -> Points:
    """Return the control points of an ellipse centered at (`x`, `y`)."""
    return transform_shape(_CIRCLE, (x, y), (half_width, half_height), degrees)


def add_reflections(*shapes: Shape) -> list[Points]:
    """Return each of `shapes`, followed by its reflection in the midline."""
    return [
        side
        for shape in shapes
        for side in (to_points(shape), transform_shape(shape, (100, 0), (-1, 1)))
    ]


def make_symmetric(half: Shape) -> Points:
    """Return the outline that consists of `half`, listed top to bottom, and its reflection."""
    original, reflection = add_reflections(half)
    return np.vstack([original, reflection[::-1]])


def make_shaft(start: Position, end: Position, half_widths: Sequence[float]) -> Points:
    """Return an outline from `start` to `end`, with `half_widths` at evenly spaced points."""
    direction = np.subtract(end, start)
    normals = np.outer(half_widths, (direction[1], -direction[0])) / math.hypot(*direction)
    axis = start + np.outer(np.arange(len(half_widths)) / (len(half_widths) - 1), direction)
    return np.vstack([axis + normals, (axis - normals)[::-1]])


@cache
def _build_catmull_rom_matrix(count: int, closed: bool) -> Points:
    """Return the matrix that maps `count` control points to points on their spline."""
    t = np.arange(_SAMPLES_PER_SEGMENT) / _SAMPLES_PER_SEGMENT
    basis = np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2
    knots = np.eye(count)
    segments = [
        np.vander(t, 4)
        @ basis
        @ knots.take(range(k - 1, k + 3), 0, mode="wrap" if closed else "clip")
        for k in range(count if closed else count - 1)
    ]
    return np.vstack(segments if closed else [*segments, knots[-1:]])


def interpolate_spline(shape: Shape, *, closed: bool) -> Points:
    """Return points on the Catmull-Rom spline through the control points of `shape`."""
    control_points = to_points(shape)
    return _build_catmull_rom_matrix(len(control_points), closed) @ control_points
