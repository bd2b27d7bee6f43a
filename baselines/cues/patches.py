"""Visual words of small, densely sampled patches, after the winning run of 2009 (TAUbiomed)."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.cues.base import GrayImage
from irmaboard.baselines.cues.nearest_word import find_nearest_words, pack_blocks
from irmaboard.baselines.cues.visual_words import (
    WordCue,
    compute_cluster_centers,
    compute_principal_components,
)

_PATCH_SIZE = 9
_PATCH_PIXEL_COUNT = _PATCH_SIZE**2
_SAMPLES_PER_IMAGE = 60
#: Gray levels added to a patch's standard deviation, so that noise is not amplified to an edge.
_NOISE_FLOOR = 1.0


@dataclass(frozen=True, kw_only=True)
class Patches(WordCue):
    """One histogram of visual words, summing to 1.

    A patch is 9x9 standardized pixels of the image resized to a square. Its descriptor is its
    projection on the patches' principal components, followed by its mean, row and column. The
    vocabulary's rows are those components, then the words, padded with zero columns.
    """

    stored_name: ClassVar[str] = "Patches"
    max_sample_images: ClassVar[int] = 1000

    #: The side of the resized image, and the distance between patches, in pixels.
    image_size: int = 128
    stride: int = 2
    #: Must be a multiple of 4.
    word_count: int = 1000
    component_count: int = 7
    #: Weights of a patch's mean and position. Each ranges over about 1, and a patch has norm 1.
    mean_weight: float = 0.5
    position_weight: float = 1.0

    @property
    def size(self) -> int:
        return self.word_count

    @property
    def vocabulary_shape(self) -> tuple[int, int]:
        return self.component_count + self.word_count, _PATCH_PIXEL_COUNT

    def get_stored_parameters(self) -> dict[str, object]:
        return super().get_stored_parameters() | {
            "side": self.image_size,
            "step": self.stride,
            "words": self.word_count,
            "axes": self.component_count,
            "mean_weight": self.mean_weight,
            "position_weight": self.position_weight,
        }

    def sample_descriptors(self, image: GrayImage) -> FeatureArray:
        square = self._resize_to_square(image)
        scales, extra_features = self._compute_patch_statistics(square)
        sample_indices = self._create_rng(image).integers(len(scales), size=_SAMPLES_PER_IMAGE)
        windows = sliding_window_view(square, (_PATCH_SIZE, _PATCH_SIZE))
        windows = windows[:: self.stride, :: self.stride]
        positions = np.unravel_index(sample_indices, windows.shape[:2])
        patches = windows[positions].reshape(-1, _PATCH_PIXEL_COUNT)
        patches -= patches.mean(axis=1, keepdims=True)
        return np.hstack([patches * scales[sample_indices, None], extra_features[sample_indices]])

    def fit_vocabulary(self, samples: FeatureArray, seed: int) -> FeatureArray:
        vocabulary = np.zeros(self.vocabulary_shape, np.float32)
        vocabulary[: self.component_count], projected = compute_principal_components(
            samples[:, :_PATCH_PIXEL_COUNT], self.component_count
        )
        descriptors = np.hstack([projected, samples[:, _PATCH_PIXEL_COUNT:]])
        max_samples = self.max_sample_images * _SAMPLES_PER_IMAGE
        words = compute_cluster_centers(descriptors, self.word_count, seed, max_samples=max_samples)
        vocabulary[self.component_count :, : words.shape[1]] = words
        return vocabulary

    def extract_features(self, image: GrayImage) -> FeatureArray:
        components, words = np.split(self._get_vocabulary(), [self.component_count])
        descriptors = self.compute_descriptors(image, components)
        word_indices = find_nearest_words(
            pack_blocks(descriptors), words[:, : descriptors.shape[1]].copy()
        )
        counts = np.bincount(word_indices[: len(descriptors)], minlength=self.word_count)
        return np.asarray(counts / len(descriptors), np.float32)

    def compute_descriptors(self, image: GrayImage, components: FeatureArray) -> FeatureArray:
        """Return the descriptor of every patch, padded with zeros to a multiple of 4 values.

        Each of `components`, minus its mean, is applied as a filter, so no patch is copied.
        """
        square = self._resize_to_square(image)
        scales, extra_features = self._compute_patch_statistics(square)
        descriptors = np.zeros((len(scales), -(-(len(components) + 3) // 4) * 4), np.float32)
        for i, component in enumerate(components):
            weights = (component - component.mean()).reshape(_PATCH_SIZE, _PATCH_SIZE)
            descriptors[:, i] = self._select_centers(cv2.filter2D(square, -1, weights)) * scales
        descriptors[:, len(components) : len(components) + 3] = extra_features
        return descriptors

    def _resize_to_square(self, image: GrayImage) -> FeatureArray:
        square = cv2.resize(image, (self.image_size, self.image_size), interpolation=cv2.INTER_AREA)
        return square.astype(np.float32)

    def _compute_patch_statistics(self, square: FeatureArray) -> tuple[FeatureArray, FeatureArray]:
        """Return each patch's normalization factor, and its weighted mean, row and column."""
        window_shape, pixels = (_PATCH_SIZE, _PATCH_SIZE), square.astype(np.float64)
        mean, mean_square = (
            self._select_centers(cv2.blur(values, window_shape)) for values in (pixels, pixels**2)
        )
        deviation = np.sqrt(np.maximum(mean_square - mean**2, 0))
        offsets = np.arange(0, self.image_size - _PATCH_SIZE + 1, self.stride)
        positions = offsets * self.position_weight / self.image_size
        rows, columns = np.repeat(positions, len(positions)), np.tile(positions, len(positions))
        extra_features = np.column_stack([mean * self.mean_weight / 255, rows, columns])
        scales = 1 / (_PATCH_SIZE * (deviation + _NOISE_FLOOR))
        return scales.astype(np.float32), extra_features.astype(np.float32)

    def _select_centers(self, values: cv2.typing.MatLike) -> cv2.typing.MatLike:
        """Return the entries of the image `values` at the patch centers, flattened."""
        centers = slice(_PATCH_SIZE // 2, self.image_size - _PATCH_SIZE // 2, self.stride)
        return values[centers, centers].ravel()
