"""The edge histogram of MPEG-7, taken from Canny edges (Dimitrovski et al., section 2.1)."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel
from irmaboard.baselines.cues.base import Cue, GrayImage
from irmaboard.baselines.cues.preprocessing import equalize_histogram

VERTICAL, HORIZONTAL, RISING, FALLING, UNDIRECTED = range(5)
#: Canny advised a lower threshold of a half to a third of the upper one.
_HYSTERESIS_RATIO = 2.5
_WINDOW_RADIUS = 2


@dataclass(frozen=True)
class Edges(Cue):
    """The fraction of pixels on each of five edge types, in each of 4x4 sub-images.

    Sub-images are in row-major order. Edges are detected at half resolution, which is faster and
    did better in validation.
    """

    stored_name: ClassVar[str] = "Edges"

    blur_sigma: float = 1.0
    #: Canny's upper threshold, on the magnitude of the Sobel gradient.
    threshold: float = 30.0
    #: An edge is undirected where the coherence of its gradients, in [0, 1], is below this.
    min_coherence: float = 0.75

    @property
    def size(self) -> int:
        return 4 * 4 * 5

    def get_stored_parameters(self) -> dict[str, object]:
        return {
            "blur": self.blur_sigma,
            "threshold": self.threshold,
            "coherence": self.min_coherence,
        }

    def extract_features(self, image: GrayImage) -> FeatureArray:
        edges, gradient_x, gradient_y = self.detect_edges(image)
        counts = np.zeros((4, 4, 5), np.float32)
        _count_edge_types(edges, gradient_x, gradient_y, self.min_coherence, counts)
        return counts.ravel() * np.float32(16 / edges.size)

    def detect_edges(
        self, image: GrayImage
    ) -> tuple[GrayImage, NDArray[np.int16], NDArray[np.int16]]:
        """Return the Canny edge mask, and the horizontal and vertical Sobel gradients."""
        blurred = cv2.GaussianBlur(cv2.pyrDown(equalize_histogram(image)), (0, 0), self.blur_sigma)
        gradient_x, gradient_y = (cv2.Sobel(blurred, cv2.CV_16S, x, 1 - x) for x in (1, 0))
        low_threshold = self.threshold / _HYSTERESIS_RATIO
        edges = cv2.Canny(gradient_x, gradient_y, low_threshold, self.threshold, L2gradient=True)
        return (
            np.asarray(edges, np.uint8),
            np.asarray(gradient_x, np.int16),
            np.asarray(gradient_y, np.int16),
        )


@compile_kernel
def _count_edge_types(
    edges: GrayImage,
    gradient_x: NDArray[np.int16],
    gradient_y: NDArray[np.int16],
    min_coherence: float,
    counts: FeatureArray,
) -> None:
    """Add each edge pixel to `counts`, by sub-image and edge type.

    The type follows from s, the sum of g^2 over the surrounding 5x5 complex gradients
    g = gradient_x + i * gradient_y. Squaring doubles the angles, so that opposite gradients agree.
    The angle of s gives the direction, and |s| / sum of |g|^2 the coherence.
    """
    height, width = edges.shape
    for y in range(height):
        for x in range(width):
            if not edges[y, x]:
                continue
            xx = xy = yy = 0
            for v in range(
                np.uint64(max(y - _WINDOW_RADIUS, 0)),
                np.uint64(min(y + _WINDOW_RADIUS + 1, height)),
            ):
                for u in range(
                    np.uint64(max(x - _WINDOW_RADIUS, 0)),
                    np.uint64(min(x + _WINDOW_RADIUS + 1, width)),
                ):
                    xx += gradient_x[v, u] * gradient_x[v, u]
                    xy += gradient_x[v, u] * gradient_y[v, u]
                    yy += gradient_y[v, u] * gradient_y[v, u]
            real, imaginary = xx - yy, 2 * xy
            if real**2 + imaginary**2 < (min_coherence * (xx + yy)) ** 2:
                edge_type = UNDIRECTED
            elif abs(real) > abs(imaginary):
                edge_type = VERTICAL if real > 0 else HORIZONTAL
            else:
                edge_type = RISING if imaginary > 0 else FALLING
            counts[4 * y // height, 4 * x // width, edge_type] += 1
