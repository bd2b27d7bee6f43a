"""Upright SIFT descriptors of one size, at many points of an image.

Patches of one size and orientation share their cells, so the histogram of every possible cell is
computed once, by filtering, as in VLFeat's dense SIFT. A descriptor is then 128 lookups.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel
from irmaboard.baselines.cues.base import GrayImage
from irmaboard.baselines.cues.nearest_word import BLOCK_SIZE, add_products, allocate_blocks

DESCRIPTOR_LENGTH = 128
#: The only octave in use samples every fourth pixel.
OCTAVE_STEP = 4
#: The Gaussian sigma at the base of Lowe's pyramid.
_BLUR_SIGMA = 1.6
_ORIENTATION_COUNT = 8


class DenseSift:
    """The SIFT descriptors of `image`, for patches of 4x4 cells of `cell_size` octave pixels.

    For a cell at c and an orientation bin o,

        h[c, o] = sum over pixels p of |gradient(p)| * tent(p - c) * weight(orientation(p), o),

    with SIFT's linear interpolation in space and orientation. The descriptor is sqrt(h / sum(h)):
    RootSIFT (Arandjelović and Zisserman, 2012), which replaces Lowe's clipping. It has no Gaussian
    window. Points are (row, column) as fractions of the image's sides, in [0, 1).
    """

    def __init__(self, image: GrayImage, cell_size: int) -> None:
        octave = _compute_octave(image)
        self._shape = octave.shape
        gradient_x = cv2.Sobel(octave, cv2.CV_32F, 1, 0, ksize=1)
        gradient_y = cv2.Sobel(octave, cv2.CV_32F, 0, 1, ksize=1)
        # The padding reaches the outermost cell's center, so a point's index is its first cell's.
        padding = (3 * cell_size + 1) // 2
        height, self._stride = (side + 2 * padding for side in octave.shape)
        histograms = np.zeros((height, self._stride, _ORIENTATION_COUNT), np.float32)
        magnitude, angle = (
            np.asarray(values, np.float32) for values in cv2.cartToPolar(gradient_x, gradient_y)
        )
        _accumulate_orientations(magnitude, angle, padding, histograms)
        distances = np.abs(np.arange(1 - cell_size, cell_size, dtype=np.float32))
        tent = np.float32(1) - distances / cell_size
        cells = cv2.sepFilter2D(histograms, -1, tent, tent, borderType=cv2.BORDER_CONSTANT)
        self._roots = np.sqrt(cells, out=cells).ravel()
        rows, columns = np.indices((4, 4)).reshape(2, -1) * cell_size
        cell_offsets = (rows * self._stride + columns) * _ORIENTATION_COUNT
        self._cell_offsets = cell_offsets.astype(np.uint32)

    def compute_descriptors(self, points: NDArray[np.float64]) -> FeatureArray:
        """Return the descriptors at `points`, of shape (n_points, 128).

        Values are ordered by cell row, cell column and orientation. A blank patch gives zeros.
        """
        offsets = (self._cell_offsets[:, None] + np.arange(_ORIENTATION_COUNT)).ravel()
        roots = self._roots[self._compute_offsets(points)[:, None] + offsets]
        norms = np.linalg.norm(roots, axis=1, keepdims=True)
        return np.asarray(roots / np.where(norms > 0, norms, 1), np.float32)

    def project_descriptors(
        self, points: NDArray[np.float64], components: FeatureArray
    ) -> FeatureArray:
        """Return `compute_descriptors(points) @ components.T`, laid out as by `pack_blocks`.

        Repeated points pad the last block. `len(components)` must be a multiple of 4.
        """
        if len(components) % 4 or components.shape[1] != DESCRIPTOR_LENGTH:
            raise ValueError(
                f"components must have shape (4k, {DESCRIPTOR_LENGTH}), not {components.shape}."
            )
        blocks = allocate_blocks(-(-len(points) // BLOCK_SIZE), len(components))
        starts = np.resize(self._compute_offsets(points), (len(blocks), BLOCK_SIZE))
        scratch = allocate_blocks(1, DESCRIPTOR_LENGTH + 1)[0]
        _project_patches(self._roots, starts, self._cell_offsets, components, scratch, blocks)
        return blocks

    def _compute_offsets(self, points: NDArray[np.float64]) -> NDArray[np.uint32]:
        rows, columns = ((points[:, i] * self._shape[i]).astype(np.uint32) for i in (0, 1))
        return np.asarray((rows * self._stride + columns) * _ORIENTATION_COUNT, np.uint32)


def _compute_octave(image: GrayImage) -> FeatureArray:
    blurred = cv2.GaussianBlur(image.astype(np.float32), (0, 0), _BLUR_SIGMA)
    return np.ascontiguousarray(blurred[::OCTAVE_STEP, ::OCTAVE_STEP], np.float32)


@compile_kernel
def _accumulate_orientations(
    magnitude: FeatureArray, angle: FeatureArray, padding: int, histograms: FeatureArray
) -> None:
    """Split each gradient's magnitude between the two orientation bins adjacent to its angle."""
    for y in range(magnitude.shape[0]):
        for x in range(magnitude.shape[1]):
            position = angle[y, x] * np.float32(_ORIENTATION_COUNT / (2 * np.pi))
            lower = int(position)
            upper_weight = (position - np.float32(lower)) * magnitude[y, x]
            histograms[y + padding, x + padding, lower % _ORIENTATION_COUNT] = (
                magnitude[y, x] - upper_weight
            )
            histograms[y + padding, x + padding, (lower + 1) % _ORIENTATION_COUNT] = upper_weight


@compile_kernel
def _project_patches(
    roots: FeatureArray,
    starts: NDArray[np.uint32],
    cell_offsets: NDArray[np.uint32],
    components: FeatureArray,
    scratch: FeatureArray,
    blocks: FeatureArray,
) -> None:
    """Write (components @ r) / |r| to `blocks`, for the 128 square roots r of each patch.

    Normalizing after the product needs fewer divisions than normalizing before it.
    """
    patches, scales = scratch[:DESCRIPTOR_LENGTH], scratch[DESCRIPTOR_LENGTH]
    for block_index in range(len(blocks)):
        for cell in range(len(cell_offsets)):
            rows = patches[cell * _ORIENTATION_COUNT :].reshape(-1)
            for i in range(BLOCK_SIZE):
                start = np.uint64(starts[block_index, i] + cell_offsets[cell])
                for orientation in range(_ORIENTATION_COUNT):
                    rows[orientation * BLOCK_SIZE + i] = roots[start + np.uint64(orientation)]
        scales[:] = 0
        for j in range(DESCRIPTOR_LENGTH):
            for i in range(BLOCK_SIZE):
                scales[i] += patches[j, i] * patches[j, i]
        for i in range(BLOCK_SIZE):
            scales[i] = np.float32(1) / np.sqrt(scales[i]) if scales[i] > 0 else np.float32(0)
        block = blocks[block_index]
        block[:] = 0
        for component in range(0, len(components), 4):
            add_products(
                components[component : component + 4], patches, block[component : component + 4]
            )
        for j in range(len(components)):
            for i in range(BLOCK_SIZE):
                block[j, i] *= scales[i]
