"""Renders attenuation as a radiograph: pose, contrast, collimation, side marker and noise."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from irmaboard.demo.phantoms.canvas import Canvas, FieldOfView, FloatImage, generate_noise
from irmaboard.demo.phantoms.shapes import transform_shape

GrayImage = NDArray[np.uint8]

LONG_SIDE_PIXELS = 192
_MESH_SIZE = 5
_CORNERS = "-1,-1 1,-1 1,1 -1,1"


@dataclass(frozen=True)
class Acquisition:
    """The acquisition parameters of a view. `pose_jitter` scales the random pose errors."""

    field: FieldOfView
    mirrored: bool = False
    marker: Literal["L", "R"] = "L"
    pose_jitter: float = 1
    gamma: float = 1.1
    collimated: bool = True


def render_radiograph(
    patient: Canvas, acquisition: Acquisition, rng: np.random.Generator
) -> GrayImage:
    """Return one random radiograph of `patient`, with a long side of `LONG_SIDE_PIXELS`."""
    attenuation = _apply_random_pose(patient, acquisition, rng)
    image = _convert_to_gray(attenuation, acquisition, rng)
    if acquisition.collimated and rng.random() < 0.45:
        image = _apply_collimation(image, rng)
    if rng.random() < 0.65:
        _add_marker(image, acquisition.marker, rng)
    noise = rng.integers(0, rng.integers(3, 9), image.shape, np.uint8)
    return np.asarray(cv2.add(image, noise))


def _apply_random_pose(
    patient: Canvas, acquisition: Acquisition, rng: np.random.Generator
) -> FloatImage:
    """Resample `patient` through a coarse mesh that shifts, rotates, scales and warps it."""
    size = np.array(acquisition.field[2:]) * patient.scale * rng.uniform(0.85, 1.13, 2)
    width, height = np.rint(size * LONG_SIDE_PIXELS / size.max()).astype(int)
    # cv2.resize puts a mesh's nodes at the centers of its cells and repeats the outer ones, so the
    # mesh covers a larger image, which is then cropped.
    steps = np.linspace(-0.5, 0.5, _MESH_SIZE) * (_MESH_SIZE - 1) / (_MESH_SIZE - 2)
    x_steps = -steps if acquisition.mirrored else steps
    mesh = np.stack(np.meshgrid(x_steps, steps), -1).reshape(-1, 2)
    mesh += rng.normal(0, 0.012, mesh.shape)
    center = np.array(patient.attenuation.shape[::-1]) / 2
    center += size * acquisition.pose_jitter * rng.normal(0, 0.055, 2)
    zoom = 1 + acquisition.pose_jitter * rng.uniform(-0.15, 0.17)
    tilt = acquisition.pose_jitter * rng.normal(0, 5.5)
    points = transform_shape(mesh * size, center, zoom, tilt)
    nodes = points.reshape(_MESH_SIZE, _MESH_SIZE, 2).astype(np.float32)
    x_margin, y_margin = width // (_MESH_SIZE - 2), height // (_MESH_SIZE - 2)
    padded_size = width + 2 * x_margin, height + 2 * y_margin
    xs, ys = (
        cv2.resize(axis, padded_size)[y_margin:-y_margin, x_margin:-x_margin].copy()
        for axis in cv2.split(nodes)
    )
    posed = cv2.remap(patient.attenuation, xs, ys, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(posed)


def _convert_to_gray(
    attenuation: FloatImage, acquisition: Acquisition, rng: np.random.Generator
) -> GrayImage:
    """Map `attenuation` to 8 bits, with a nonuniform beam and a random response curve."""
    height, width = attenuation.shape
    beam_profile = 1 + 0.11 * generate_noise(rng, height, width, grain=LONG_SIDE_PIXELS)
    detected = cv2.GaussianBlur(attenuation, (3, 3), 0.55) * beam_profile
    # The display range comes from percentiles, so that metal does not darken the rest.
    sorted_values = np.sort(detected[::6, ::6], axis=None)
    black = 0.7 * max(float(sorted_values[int(0.02 * len(sorted_values))]), 0)
    white = 1.25 * float(sorted_values[int(0.98 * len(sorted_values))])
    levels = cv2.convertScaleAbs(np.maximum(detected - black, 0), alpha=255 / (white - black))
    response = (np.linspace(0, 1, 256) * rng.uniform(1.0, 1.8)) ** (
        acquisition.gamma * rng.uniform(0.85, 1.7)
    )
    base_level = rng.uniform(2, 38)
    curve = base_level + (255 - base_level) * np.tanh(response)
    return np.asarray(cv2.LUT(levels, curve.astype(np.uint8)))


def _add_marker(image: GrayImage, letter: str, rng: np.random.Generator) -> None:
    height, width = image.shape
    inset = int(rng.integers(5, 14))
    x = inset if rng.random() < 0.4 else width - 10 - inset
    y = 12 + inset if rng.random() < 0.7 else height - inset
    cv2.putText(image, letter, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 235, 1, cv2.LINE_AA)


def _apply_collimation(image: GrayImage, rng: np.random.Generator) -> GrayImage:
    """Return `image` with an unexposed border, which is white unless the scanner masks it."""
    half_size = np.array(image.shape[::-1]) / 2
    half_width, half_height = half_size * rng.uniform(0.85, 1.04, 2)
    opening = transform_shape(
        _CORNERS, half_size * rng.normal(1, 0.03, 2), (half_width, half_height), rng.normal(0, 1.5)
    )
    exposed_mask = np.zeros_like(image)
    cv2.fillConvexPoly(exposed_mask, opening.astype(np.int32), 255)
    exposed_fraction = cv2.blur(exposed_mask, (3, 3)) * np.float32(1 / 255)
    border_level = rng.uniform(170, 245) if rng.random() < 0.45 else 4
    return np.asarray(image * exposed_fraction + border_level * (1 - exposed_fraction), np.uint8)
