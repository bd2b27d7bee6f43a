"""The exponential chi-squared kernel over several cues, at three integration levels.

See section 1.2 of B. Caputo, "Medical image annotation".

Let d be the distance in one cue divided by its mean over the training samples, and w the weight
of that cue. The sums run over the cues:

    low     one SVM on exp(-gamma * sum(w * d))
    mid     one SVM on sum(w * exp(-gamma * d))
    high    one SVM per cue on exp(-gamma * d), whose margins are summed with weights w

d is the chi-squared distance (see `chi2_distance`). For a cue with negative values it is the
squared Euclidean distance, which gives an RBF kernel.

The chi-squared distance is additive over features and proportional to their scale, so "low" equals
the kernel of the concatenated cues, each multiplied by w / mean. All levels therefore share the
same cached distances.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.svm.distance_cache import DistanceCache, SampleBlock


@dataclass(frozen=True)
class Kernel:
    """exp(-gamma * sum(w * d)), or sum(w * exp(-gamma * d)) if `multi_cue` is true."""

    gamma: float
    #: The weight w of each cue. The weights sum to 1.
    weights: tuple[float, ...]
    multi_cue: bool = False

    @property
    def cache_key(self) -> str:
        return (
            f"Kernel(gamma={self.gamma!r}, weights={self.weights!r}, multi_cue={self.multi_cue!r})"
        )

    def compute_matrix(
        self,
        distances: DistanceCache,
        rows: list[SampleBlock],
        columns: list[SampleBlock],
        progress: RunContext,
    ) -> FeatureArray:
        """Return the float32 kernel matrix between the samples of `rows` and `columns`.

        A pair of blocks that are both in `rows` and in `columns` is computed once and mirrored.
        Progress is reported to `progress` as one stage.
        """
        matrix = np.empty((rows[-1].index_slice.stop, columns[-1].index_slice.stop), np.float32)
        pairs = [
            (row, column)
            for row in rows
            for column in columns
            if column not in rows or column.start >= row.start
        ]
        progress.start_stage(
            "Comparing images", sum(_count_progress_steps(row, column) for row, column in pairs)
        )
        for row, column in pairs:
            tile = self._compute_tile(distances, row, column)
            matrix[row.index_slice, column.index_slice] = tile
            if column is not row and column in rows:
                _copy_transposed(tile, matrix[column.index_slice, row.index_slice])
            progress.report_progress(_count_progress_steps(row, column))
        return matrix

    def _compute_tile(
        self, distances: DistanceCache, rows: SampleBlock, columns: SampleBlock
    ) -> FeatureArray:
        tile = np.zeros((len(rows.cues[0]), len(columns.cues[0])), np.float32)
        for cue_index, (weight, metric) in enumerate(
            zip(self.weights, distances.metrics, strict=True)
        ):
            if not weight:
                continue
            coefficient = self.gamma / metric.mean * (1 if self.multi_cue else weight)
            term = distances.get_tile(cue_index, rows, columns) * np.float32(-coefficient)
            if self.multi_cue:
                np.exp(term, out=term)
                term *= weight
            tile += term
        return tile if self.multi_cue else np.exp(tile, out=tile)


def build_weighted_kernels(
    level: str, gamma: float, weights: Sequence[float]
) -> list[tuple[float, Kernel]]:
    """Return the kernels of an integration `level`, as pairs of a score weight and a kernel.

    `weights` has one value per cue, and is normalized to sum to 1. "low" and "mid" give one
    kernel. "high" gives one kernel for each cue whose weight is not 0.
    """
    cue_weights = tuple(float(weight / sum(weights)) for weight in weights)
    if level != "high":
        return [(1.0, Kernel(gamma, cue_weights, multi_cue=level == "mid"))]
    one_hot_weights = np.eye(len(cue_weights)).tolist()
    return [
        (weight, Kernel(gamma, tuple(one_hot)))
        for weight, one_hot in zip(cue_weights, one_hot_weights, strict=True)
        if weight
    ]


def _count_progress_steps(rows: SampleBlock, columns: SampleBlock) -> int:
    """Return the number of sample pairs to compute, in thousands, and at least 1."""
    return 1 + len(rows.cues[0]) * len(columns.cues[0]) // (2000 if rows is columns else 1000)


def _copy_transposed(tile: FeatureArray, target: FeatureArray) -> None:
    # Copy in strips: reading a whole column of `tile` misses the CPU cache on every element.
    for start in range(0, len(tile), 64):
        target[:, start : start + 64] = tile[start : start + 64].T
