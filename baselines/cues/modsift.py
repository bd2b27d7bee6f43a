"""modSIFT: visual words of upright SIFT at one scale and random points (Idiap, section 1.5.1)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.cues.base import GrayImage
from irmaboard.baselines.cues.dense_sift import DESCRIPTOR_LENGTH, OCTAVE_STEP, DenseSift
from irmaboard.baselines.cues.nearest_word import find_nearest_words
from irmaboard.baselines.cues.visual_words import (
    WordCue,
    compute_cluster_centers,
    compute_principal_components,
)

_SAMPLES_PER_IMAGE = 30


@dataclass(frozen=True, kw_only=True)
class ModSift(WordCue):
    """Word histograms of the quadrants, in row-major order, and of the center, summing to 1.

    Words are fitted and compared in the space of the descriptors' principal components, which is a
    quarter of the work. The vocabulary's rows are those components, then the words, padded with
    zero columns.
    """

    stored_name: ClassVar[str] = "ModSift"
    max_sample_images: ClassVar[int] = 2000

    #: The side of a patch in pixels, a multiple of 16. The chapter does not specify it.
    patch_size: int = 48
    #: `word_count` and `component_count` must be multiples of 4.
    word_count: int = 500
    component_count: int = 32
    #: Each quadrant is divided into this grid, with one random point per cell. The counts have less
    #: variance than those of 1,500 independent points.
    grid: tuple[int, int] = (30, 50)
    #: Adds the fifth histogram of 2008. The chapter computes it on the whole image, which only
    #: repeats the sum of the quadrants. The central region, as in its LBP, did better in
    #: validation.
    include_center: bool = True

    def __post_init__(self) -> None:
        if self.patch_size <= 0 or self.patch_size % (4 * OCTAVE_STEP):
            raise ValueError(
                f"patch_size must be a positive multiple of {4 * OCTAVE_STEP}, "
                f"not {self.patch_size}."
            )

    @property
    def size(self) -> int:
        return (4 + self.include_center) * self.word_count

    @property
    def vocabulary_shape(self) -> tuple[int, int]:
        return self.component_count + self.word_count, DESCRIPTOR_LENGTH

    def get_stored_parameters(self) -> dict[str, object]:
        return super().get_stored_parameters() | {
            "patch": self.patch_size,
            "words": self.word_count,
            "axes": self.component_count,
            "grid": self.grid,
            "centre": self.include_center,
        }

    def sample_descriptors(self, image: GrayImage) -> FeatureArray:
        points = self._create_rng(image).random((_SAMPLES_PER_IMAGE, 2))
        return self.build_dense_sift(image).compute_descriptors(points)

    def fit_vocabulary(self, samples: FeatureArray, seed: int) -> FeatureArray:
        vocabulary = np.zeros(self.vocabulary_shape, np.float32)
        components = vocabulary[: self.component_count]
        words = vocabulary[self.component_count :, : self.component_count]
        components[:], projected = compute_principal_components(samples, self.component_count)
        max_samples = self.max_sample_images * _SAMPLES_PER_IMAGE
        words[:] = compute_cluster_centers(
            projected, self.word_count, seed, max_samples=max_samples
        )
        return vocabulary

    def extract_features(self, image: GrayImage) -> FeatureArray:
        components, words = np.split(self._get_vocabulary(), [self.component_count])
        points, center_indices = generate_random_points(self.grid, self.seed)
        blocks = self.build_dense_sift(image).project_descriptors(points, components)
        words = words[:, : self.component_count].copy()
        word_indices = find_nearest_words(blocks, words)[: len(points)]
        regions = list(word_indices.reshape(4, -1))
        if self.include_center:
            regions.append(word_indices[center_indices])
        counts = np.concatenate(
            [np.bincount(region, minlength=self.word_count) for region in regions]
        )
        return np.asarray(counts / counts.sum(), np.float32)

    def build_dense_sift(self, image: GrayImage) -> DenseSift:
        """Return the descriptors of `image` for patches of `patch_size` pixels."""
        return DenseSift(image, cell_size=self.patch_size // (4 * OCTAVE_STEP))


@lru_cache
def generate_random_points(
    grid: tuple[int, int], seed: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the sampling points, grouped by quadrant, and the indices of the central ones.

    Points are fractions of an image's sides. All images use the same points, so that two copies of
    an image have the same histogram.
    """
    cells = np.indices(grid).reshape(2, -1).T
    quadrant_points = (cells + np.random.default_rng(seed).random((4, *cells.shape))) / grid
    corners = np.indices((2, 2)).reshape(2, -1).T
    points = ((corners[:, None] + quadrant_points) / 2).reshape(-1, 2)
    return points, np.flatnonzero((np.abs(points - 0.5) < 0.25).all(axis=1))
