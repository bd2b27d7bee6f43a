"""Distances between blocks of samples in one cue, cached by the blocks' content."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.svm.chi2_distance import compute_chi2_distances
from irmaboard.baselines.svm.euclidean_distance import compute_squared_distances
from irmaboard.baselines.svm.memory import BLOCK_SIZE

#: Part of every cache key. Increment it when distances or margins change.
CACHE_VERSION = 1

_DISTANCE_FUNCTIONS = {"chi2": compute_chi2_distances, "rbf": compute_squared_distances}

#: The mean distance is estimated from at most this many evenly spaced training samples.
_MEAN_SAMPLE_SIZE = 512


@dataclass(frozen=True)
class Metric:
    """The distance function of one cue, and its scale."""

    #: "chi2" or "rbf".
    name: str
    #: The mean distance between distinct training samples, or 1 if all are equal.
    mean: float

    @property
    def cache_key(self) -> str:
        return f"Metric(name={self.name!r}, mean={self.mean!r})"

    @classmethod
    def from_features(cls, name: str, features: FeatureArray) -> Metric:
        """Estimate the mean of the distance `name` from the training `features`."""
        sample = features[:: -(-len(features) // _MEAN_SAMPLE_SIZE)]
        total = float(_DISTANCE_FUNCTIONS[name](sample).sum(dtype=np.float64))
        return cls(name, total / (len(sample) * (len(sample) - 1)) if total else 1.0)


def select_metric_name(*features: FeatureArray) -> str:
    """Return "rbf" if any of `features` has a negative value, else "chi2"."""
    return "rbf" if any(values.min(initial=0) < 0 for values in features) else "chi2"


@dataclass(frozen=True, eq=False)
class SampleBlock:
    """Consecutive samples, which are the rows or columns of a kernel matrix from index `start`."""

    start: int
    #: For each cue, an array of shape (n_block_samples, n_cue_features).
    cues: tuple[FeatureArray, ...]

    @property
    def index_slice(self) -> slice:
        return slice(self.start, self.start + len(self.cues[0]))

    @cached_property
    def digests(self) -> tuple[str, ...]:
        """The shape and SHA-256 of each cue, computed once for the cache keys of all tiles."""
        return tuple(
            f"{values.shape} {hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()}"
            for values in self.cues
        )


def split_into_blocks(cues: Sequence[FeatureArray], start: int = 0) -> list[SampleBlock]:
    """Split the samples of `cues` into blocks of `BLOCK_SIZE`, indexed from `start`."""
    return [
        SampleBlock(start + offset, tuple(values[offset : offset + BLOCK_SIZE] for values in cues))
        for offset in range(0, len(cues[0]), BLOCK_SIZE)
    ]


class DistanceCache:
    """Computes tiles of distances through the cache of `context`.

    `metrics` has one element per cue. With `keep_in_memory`, tiles are also retained in this
    object, for callers that build several kernels from the same distances.
    """

    def __init__(
        self, metrics: Sequence[Metric], context: RunContext, *, keep_in_memory: bool = False
    ) -> None:
        self.metrics = metrics
        self._context = context
        self._keep_in_memory = keep_in_memory
        self._tiles: dict[tuple[int, SampleBlock, SampleBlock], FeatureArray] = {}

    def get_tile(self, cue_index: int, rows: SampleBlock, columns: SampleBlock) -> FeatureArray:
        """Return the distances in one cue, of shape (samples in `rows`, samples in `columns`)."""
        if (cue_index, rows, columns) in self._tiles:
            return self._tiles[cue_index, rows, columns]
        name, is_symmetric = self.metrics[cue_index].name, rows is columns
        x, y = rows.cues[cue_index], None if is_symmetric else columns.cues[cue_index]
        row_digest, column_digest = rows.digests[cue_index], columns.digests[cue_index]
        tile = self._context.get_or_compute(
            ("svm distances", CACHE_VERSION, name, row_digest, is_symmetric, column_digest),
            lambda: _DISTANCE_FUNCTIONS[name](x, y, thread_count=self._context.thread_count),
        )
        if self._keep_in_memory:
            self._tiles[cue_index, rows, columns] = tile
        return tile
