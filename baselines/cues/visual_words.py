"""The base class of cues that count visual words, and the fitting of their vocabularies."""

import zlib
from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.cues.base import Cue, GrayImage

#: Thirty iterations classified no better in validation.
_KMEANS_ITERATIONS = 10


@dataclass(frozen=True, kw_only=True)
class WordCue(Cue):
    """A cue that needs a fitted vocabulary before it can extract features.

        samples = np.concatenate([cue.sample_descriptors(image) for image in training_images])
        cue = cue.with_vocabulary(cue.fit_vocabulary(samples, seed))

    The vocabulary is not a parameter: `get_identity`, `repr` and `==` ignore it.
    """

    #: The maximum number of training images from which descriptors are sampled.
    max_sample_images: ClassVar[int]

    seed: int = 0
    vocabulary: FeatureArray | None = field(default=None, repr=False, compare=False)

    @property
    @abstractmethod
    def vocabulary_shape(self) -> tuple[int, int]: ...

    def get_stored_parameters(self) -> dict[str, object]:
        return {"seed": self.seed}

    @abstractmethod
    def sample_descriptors(self, image: GrayImage) -> FeatureArray:
        """Return a sample of the descriptors of `image`, one per row. It may be empty."""

    @abstractmethod
    def fit_vocabulary(self, samples: FeatureArray, seed: int) -> FeatureArray:
        """Return a vocabulary fitted on `samples`, bitwise identical for any number of cores."""

    def with_vocabulary(self, vocabulary: FeatureArray) -> Self:
        """Return a copy that uses `vocabulary`, which must have the shape `vocabulary_shape`."""
        if vocabulary.shape != self.vocabulary_shape:
            raise ValueError(
                f"{self} needs a vocabulary of shape {self.vocabulary_shape}, "
                f"not {vocabulary.shape}."
            )
        # A copy, because Numba would compile its loops again for a read-only array.
        return replace(self, vocabulary=np.array(vocabulary, np.float32, order="C"))

    def _get_vocabulary(self) -> FeatureArray:
        if self.vocabulary is None:
            raise ValueError(f"{self} has no vocabulary yet. Call with_vocabulary first.")
        return self.vocabulary

    def _create_rng(self, image: GrayImage) -> np.random.Generator:
        """Return a generator seeded by the content of `image`, so all workers sample it alike."""
        return np.random.default_rng([self.seed, zlib.crc32(image[::8].tobytes())])


def compute_principal_components(
    samples: FeatureArray, component_count: int
) -> tuple[FeatureArray, FeatureArray]:
    """Return the top `component_count` principal components as rows, and the projected samples."""
    with threadpool_limits(1):
        centered = samples - samples.sum(axis=0) / np.float32(max(len(samples), 1))
        eigenvectors = np.linalg.eigh(centered.T @ centered).eigenvectors
        components = eigenvectors.T[::-1][:component_count].copy()
        return components, samples @ components.T


def compute_cluster_centers(
    samples: FeatureArray, word_count: int, seed: int, *, max_samples: int
) -> FeatureArray:
    """Return `word_count` k-means centers of at most `max_samples` of `samples`, as rows.

    If there are too few distinct samples, they are repeated to fill the result. The nearest-word
    search never returns a repetition.
    """
    if len(samples) > max_samples:
        samples = samples[
            np.random.default_rng(seed).choice(len(samples), max_samples, replace=False)
        ]
    # All blank regions give the same descriptor, which would be drawn as many initial centers.
    row_bytes = np.ascontiguousarray(samples).view(f"V{samples.itemsize * samples.shape[1]}")
    unique_samples = samples[np.unique(row_bytes, return_index=True)[1]]
    if len(unique_samples) <= word_count:
        return np.resize(unique_samples, (word_count, samples.shape[1]))
    k_means = KMeans(
        word_count, init="random", n_init=1, max_iter=_KMEANS_ITERATIONS, random_state=seed % 2**32
    )
    # With several threads, the centers would be summed in a nondeterministic order.
    with threadpool_limits(1):
        return np.asarray(k_means.fit(unique_samples).cluster_centers_, np.float32)
