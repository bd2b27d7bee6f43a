"""A map of X-ray attenuation. Structures add to it, and air has a negative density."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irmaboard.demo.phantoms.shapes import Shape, interpolate_spline

FloatImage = NDArray[np.float32]

_PIXELS_PER_FIELD = 200
# The canvas is larger than the field of view, so that a shifted or tilted pose still fills the
# image.
_OVERSCAN = 1.36
_SUBPIXEL_BITS = 4


class FieldOfView(NamedTuple):
    """The center and size of the imaged region, in the coordinate units of the shapes."""

    x: float
    y: float
    width: float
    height: float


def generate_noise(rng: np.random.Generator, height: int, width: int, grain: float) -> FloatImage:
    """Return smooth noise with about unit variance and a feature size of `grain` pixels."""
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


class Canvas:
    """The attenuation map of one patient. Lengths are in the coordinate units of the shapes.

    Overlapping shapes of one call are drawn once, and those of separate calls add up.
    """

    def __init__(self, field: FieldOfView, rng: np.random.Generator) -> None:
        self.field = field
        self.rng = rng
        self.scale = _PIXELS_PER_FIELD / max(field.width, field.height)
        size = np.array([field.width, field.height]) * _OVERSCAN
        self._origin = (field.x, field.y) - size / 2
        width, height = (size * self.scale).astype(int)
        self.attenuation: FloatImage = np.zeros((height, width), np.float32)
        self._bone_density_factor = self.sample_uniform(1, 0.2)
        self._trabeculae = 1 + 0.07 * generate_noise(rng, height, width, grain=2.5)

    def sample_uniform(self, center: float, spread: float) -> float:
        """Return a random value within `spread` of `center`."""
        return self.rng.uniform(center - spread, center + spread)

    def sample_bool(self, probability: float) -> bool:
        """Return True with the given `probability`."""
        return self.rng.random() < probability

    def draw_tissue(self, *outlines: Shape, density: float, depth: float) -> None:
        """Draw rounded soft tissue that reaches `density` at `depth` units inside its outline."""
        if raster := self._rasterize_shapes(outlines, pad=1):
            window, mask = raster
            edge_distance = cv2.distanceTransform((mask > 0.5).view(np.uint8), cv2.DIST_L2, 5)
            relative_depth = np.minimum(edge_distance / (depth * self.scale), 1)
            self.attenuation[window] += density * self._apply_blur(
                np.sqrt(relative_depth * (2 - relative_depth)), 0.8
            )

    def draw_shadow(self, *outlines: Shape, density: float, blur: float = 0.6) -> None:
        """Add a uniform `density` inside `outlines`, with edges blurred by `blur` units."""
        if raster := self._rasterize_shapes(outlines, pad=2 * blur):
            window, mask = raster
            self.attenuation[window] += density * self._apply_blur(mask, blur)

    def draw_organ(self, outline: Shape, *, density: float) -> None:
        """Raise the attenuation inside `outline` toward `density`, as an organ displaces air."""
        if raster := self._rasterize_shapes([outline], pad=2):
            window, mask = raster
            deficit = np.maximum(density - self.attenuation[window], 0)
            self.attenuation[window] += 0.9 * deficit * self._apply_blur(mask, 0.7)

    def draw_texture(self, *outlines: Shape, density: float, grain: float, blur: float = 2) -> None:
        """Add a `density` that noise of size `grain` modulates: glands, stool or lung markings."""
        if raster := self._rasterize_shapes(outlines, pad=2 * blur):
            window, mask = raster
            height, width = mask.shape
            texture = sum(
                generate_noise(self.rng, height, width, k * grain * self.scale) for k in (1, 3)
            )
            self.attenuation[window] += (
                density * (1 + 0.35 * texture) * self._apply_blur(mask, blur)
            )

    def draw_bone(
        self, *shapes: Shape, density: float, cortex: float = 0.8, width: float | None = None
    ) -> None:
        """Draw trabecular bone with a denser `cortex`. With `width`, `shapes` are center lines."""
        if raster := self._rasterize_shapes(shapes, pad=2 * cortex, width=width):
            window, mask = raster
            cortex_weight = 1 - self._apply_blur(mask, cortex)
            relative_density = self._trabeculae[window] + 2.6 * cortex_weight
            self.attenuation[window] += (
                density * self._bone_density_factor * mask * relative_density
            )

    def draw_line(self, *paths: Shape, density: float, width: float, blur: float = 0.4) -> None:
        """Draw the open curves `paths`: vessels, tubes, or plates of bone seen edge-on."""
        if raster := self._rasterize_shapes(paths, pad=2 * blur, width=width):
            window, mask = raster
            self.attenuation[window] += density * self._apply_blur(mask, blur)

    def _apply_blur(self, image: FloatImage, radius: float) -> FloatImage:
        # Two box filters approximate a Gaussian, at a cost that is independent of the radius.
        kernel_size = 2 * round(radius * self.scale) + 1
        return np.asarray(
            cv2.blur(cv2.blur(image, (kernel_size, kernel_size)), (kernel_size, kernel_size))
        )

    def _rasterize_shapes(
        self, shapes: Sequence[Shape], pad: float, width: float | None = None
    ) -> tuple[tuple[slice, slice], FloatImage] | None:
        """Return the canvas slices that contain `shapes` and `pad`, and the coverage in them.

        Returns None if the shapes are outside the canvas.
        """
        if not shapes:
            return None
        curves = [
            (interpolate_spline(shape, closed=width is None) - self._origin) * self.scale
            for shape in shapes
        ]
        margin = int((pad + (width or 0) / 2) * self.scale) + 2
        x, y, box_width, box_height = cv2.boundingRect(np.vstack(curves).astype(np.int32))
        left, top = max(x - margin, 0), max(y - margin, 0)
        window = (
            slice(top, max(y + box_height + margin, 0)),
            slice(left, max(x + box_width + margin, 0)),
        )
        mask = np.zeros(self.attenuation[window].shape, np.uint8)
        if not mask.size:
            return None
        fixed_point_curves = [
            ((curve - (left, top)) * 2**_SUBPIXEL_BITS).astype(np.int32) for curve in curves
        ]
        if width is None:
            # One at a time, since fillPoly leaves a hole where two polygons overlap.
            for polygon in fixed_point_curves:
                cv2.fillPoly(mask, [polygon], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        else:
            thickness = max(round(width * self.scale), 1)
            cv2.polylines(
                mask, fixed_point_curves, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS
            )
        return window, mask * np.float32(1 / 255)
