"""Local binary patterns (Ojala et al., 2002), combined as in section 1.5.1 of Idiap's chapter."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel
from irmaboard.baselines.cues.base import Cue, GrayImage

#: (point count, radius) of the two operators in each joint histogram. Counts are multiples of 4.
OPERATOR_PAIRS = (((8, 8), (16, 12)), ((16, 18), (24, 22)))
_MARGIN = 1 + max(radius for pair in OPERATOR_PAIRS for _, radius in pair)
#: Above the rounding error of a float32 interpolation, so that a tie always counts as a tie.
_TIE_TOLERANCE = np.float32(6e-5)
#: Pixels per chunk: few enough for their patterns to stay in the L1 cache.
_CHUNK_SIZE = 2048


@dataclass(frozen=True)
class Lbp(Cue):
    """Joint riu2 histograms of `OPERATOR_PAIRS` in five regions, summing to 1.

    The regions are the four quadrants and a central one of the same size. As in scikit-image,
    pixels outside the image are black.
    """

    stored_name: ClassVar[str] = "Lbp"

    @property
    def size(self) -> int:
        return 5 * sum((first + 2) * (second + 2) for (first, _), (second, _) in OPERATOR_PAIRS)

    def extract_features(self, image: GrayImage) -> FeatureArray:
        padded = _pad_image(image)
        row_edges, column_edges = (
            np.array([0, n // 4, n // 2, n - n // 4, n]) for n in image.shape
        )
        joint_histograms = []
        for first, second in OPERATOR_PAIRS:
            cells = np.zeros((4, 4, first[0] + 2, second[0] + 2), np.int32)
            codes = _compute_codes(padded, image, *first), _compute_codes(padded, image, *second)
            _count_code_pairs(*codes, row_edges, column_edges, cells)
            joint_histograms.append(cells.reshape(4, 4, -1))
        cells = np.concatenate(joint_histograms, axis=2)
        corners = (0, 0), (0, 2), (2, 0), (2, 2), (1, 1)
        counts = np.concatenate([cells[y : y + 2, x : x + 2].sum((0, 1)) for y, x in corners])
        return np.asarray(counts / counts.sum(), np.float32)


def compute_uniform_patterns(image: GrayImage, point_count: int, radius: int) -> GrayImage:
    """Return the riu2 code of every pixel of `image`, from 0 to `point_count` + 1."""
    return _compute_codes(_pad_image(image), image, point_count, radius)[:, : image.shape[1]]


def _pad_image(image: GrayImage) -> FeatureArray:
    """Return `image` with a black border, flattened. Adjacent rows share one side margin."""
    height, width = image.shape
    stride = width + _MARGIN
    padded = np.zeros((height + 2 * _MARGIN + 2 + _CHUNK_SIZE // stride, stride), np.float32)
    padded[_MARGIN + 1 : _MARGIN + 1 + height, :width] = image
    return padded.ravel()


def _compute_codes(
    padded: FeatureArray, image: GrayImage, point_count: int, radius: int
) -> GrayImage:
    """Like `compute_uniform_patterns`, but the result includes the right margin of `padded`."""
    height, stride = image.shape[0], image.shape[1] + _MARGIN
    corners, weights = _compute_circle_samples(point_count, radius)
    codes = np.empty(-(-height * stride // _CHUNK_SIZE) * _CHUNK_SIZE, np.uint8)
    _encode_chunks(padded, (_MARGIN + 1) * stride, stride, corners @ (stride, 1), weights, codes)
    return codes[: height * stride].reshape(height, stride)


@lru_cache
def _compute_circle_samples(
    point_count: int, radius: int
) -> tuple[NDArray[np.int64], FeatureArray]:
    """Return the top-left pixel offset and the 2x2 bilinear weights of each point of a circle.

    Offsets are (row, column). Positions are rounded as in scikit-image.
    """
    angles = 2 * np.pi * np.arange(point_count) / point_count
    positions = np.round(radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5)
    corners = np.floor(positions)
    down, right = (positions - corners).T
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    return corners.astype(np.int64), np.stack(weights, axis=1).astype(np.float32)


@compile_kernel(fastmath={"contract"})
def _encode_chunks(
    padded: FeatureArray,
    start: int,
    stride: int,
    offsets: NDArray[np.int64],
    weights: FeatureArray,
    codes: GrayImage,
) -> None:
    """Write the riu2 code of each pixel of `padded`, from index `start` on, to `codes`.

    Bit p of a pixel's pattern is set if point p of its circle is at least as bright. The code is
    the number of set bits if the circular pattern has at most two transitions, and otherwise
    point_count + 1.

    A point has the same offset and weights for every pixel, so each inner loop is a filter over
    consecutive pixels, which vectorizes.
    """
    point_count = len(offsets)
    patterns = np.empty(_CHUNK_SIZE, np.int32)
    for chunk_start in range(0, len(codes), _CHUNK_SIZE):
        centers = padded[start + chunk_start :]
        patterns[:] = 0
        for point in range(point_count):
            above = padded[start + chunk_start + offsets[point] :]
            below = above[stride:]
            a, b, c, d = weights[point, 0], weights[point, 1], weights[point, 2], weights[point, 3]
            bit = np.int32(1 << point)
            if a == 1:
                for i in range(_CHUNK_SIZE):
                    patterns[i] |= bit if above[i] >= centers[i] else np.int32(0)
                continue
            for i in range(_CHUNK_SIZE):
                value = (
                    _TIE_TOLERANCE
                    + a * above[i]
                    + b * above[i + 1]
                    + c * below[i]
                    + d * below[i + 1]
                )
                patterns[i] |= bit if value >= centers[i] else np.int32(0)
        chunk_codes = codes[chunk_start:]
        # The transition between the last bit and the first only ever makes an odd count even.
        inner_mask = np.int32((1 << (point_count - 1)) - 1)
        for i in range(_CHUNK_SIZE):
            transitions = _count_set_bits((patterns[i] ^ (patterns[i] >> 1)) & inner_mask)
            chunk_codes[i] = _count_set_bits(patterns[i]) if transitions <= 2 else point_count + 1


@compile_kernel(inline="always")
def _count_set_bits(bits: int) -> np.uint32:
    """Return the population count of 32 `bits`. The casts stop Numba from widening to 64."""
    n = np.uint32(bits)
    n = np.uint32(n - ((n >> 1) & 0x55555555))
    n = np.uint32((n & 0x33333333) + ((n >> 2) & 0x33333333))
    n = np.uint32((n + (n >> 4)) & 0x0F0F0F0F)
    return np.uint32(np.uint32(n * 0x01010101) >> 24)


@compile_kernel
def _count_code_pairs(
    first_codes: GrayImage,
    second_codes: GrayImage,
    row_edges: NDArray[np.int64],
    column_edges: NDArray[np.int64],
    cells: NDArray[np.int32],
) -> None:
    """Count in `cells[i, j, a, b]` the pixels of grid cell (i, j) with the codes a and b.

    `row_edges` and `column_edges` are the boundaries of the grid.
    """
    for i in range(len(row_edges) - 1):
        for y in range(row_edges[i], row_edges[i + 1]):
            for j in range(len(column_edges) - 1):
                cell = cells[i, j]
                for x in range(np.uint64(column_edges[j]), np.uint64(column_edges[j + 1])):
                    cell[first_codes[y, x], second_codes[y, x]] += 1
