"""The ROC and precision-recall curves of scores under many weightings, from one sort.

Each distinct score of a positive is a step of the curve, highest first. One sparse product gives
the weight of the positives at each step and of the negatives before and at it. Their cumulative
sums are the curve's true and false positives.
"""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray
lazy from irmaboard.evaluation.sparse import csr_array

#: With fewer weightings, interleaving the steps costs more than it saves.
_MIN_INTERLEAVED_WEIGHTINGS = 16
_MAX_CHUNK_LENGTH = 32


@dataclass(frozen=True, eq=False)
class Curve:
    """Weights at each step, with shape (steps, weightings).

    The last step is below every score: it has no positives, and follows all negatives.
    """

    #: The positives that have the step's score.
    positives: NDArray[Any]
    #: The negatives with a higher score, and with at least that score. Without ties between a
    #: positive and a negative, they are the same array.
    negatives_above: NDArray[Any]
    false_positives: NDArray[Any]
    #: If above 1, chunks of this many steps are interleaved: the first step of every chunk comes
    #: first, then the second, and so on. A sum over the steps does not depend on that.
    chunk_length: int = 1

    @cached_property
    def true_positives(self) -> NDArray[Any]:
        return _accumulate_steps(self.positives.copy(), self.chunk_length)

    @cached_property
    def positive_total(self) -> FloatArray:
        total: FloatArray = self.positives.sum(axis=0, dtype=self.positives.dtype).astype(float)
        return total

    @property
    def negative_total(self) -> FloatArray:
        total: FloatArray = self.false_positives[-1].astype(float)
        return total


class CurveBuilder:
    """Builds the curves of items that each have a score, a true value and a row of the weights.

    `row_count`, `dtype` and `weighting_count` describe the weights that `build_curve` will get.
    With one weighting, the steps are in their natural order.
    """

    def __init__(
        self,
        scores: FloatArray,
        is_positive: BoolArray,
        rows: IntArray,
        row_count: int,
        dtype: np.dtype[Any],
        weighting_count: int = 1,
    ) -> None:
        order = np.argsort(scores)[::-1]
        scores, is_positive, rows = scores[order], is_positive[order], rows[order]
        positive_scores, negative_scores = scores[is_positive], scores[~is_positive]
        is_step = np.ones(len(positive_scores), bool)
        is_step[1:] = positive_scores[1:] != positive_scores[:-1]
        thresholds = -positive_scores[is_step]
        is_interleaved = weighting_count >= _MIN_INTERLEAVED_WEIGHTINGS
        self._chunk_length = (
            min(isqrt(len(thresholds) + 1), _MAX_CHUNK_LENGTH) if is_interleaved else 1
        )
        # Empty steps at the start fill the first chunk.
        padding = -(len(thresholds) + 1) % self._chunk_length
        self.step_count = padding + len(thresholds) + 1
        step_order = np.arange(self.step_count).reshape(-1, self._chunk_length).T.ravel()

        def build_segments(segment_rows: IntArray, ends: IntArray) -> csr_array:
            """Return a matrix that sums `segment_rows` in segments, which end at `ends`."""
            bounds = np.concatenate([[0] * (padding + 1), ends, [len(segment_rows)]])
            shape = self.step_count, row_count
            matrix = csr_array((np.ones(len(segment_rows), dtype), segment_rows, bounds), shape)
            return matrix[step_order] if is_interleaved else matrix

        positive_ends = np.append(np.flatnonzero(is_step), len(is_step))[1:]
        self._positives = build_segments(rows[is_positive], positive_ends)
        negative_rows = rows[~is_positive]
        tie_starts = np.searchsorted(-negative_scores, thresholds, "left")
        tie_ends = np.searchsorted(-negative_scores, thresholds, "right")
        self._negatives = build_segments(negative_rows, tie_ends)
        self._ties = None
        if (tie_counts := tie_ends - tie_starts).any():
            ends = tie_counts.cumsum()
            tied_items = np.arange(ends[-1]) + (tie_ends - ends).repeat(tie_counts)
            self._ties = build_segments(negative_rows[tied_items], ends)

    def build_curve(self, block: NDArray[Any]) -> Curve:
        """Return the curve under each weighting of `block`, of shape (rows, weightings)."""
        false_positives = _accumulate_steps(self._negatives @ block, self._chunk_length)
        above = false_positives if self._ties is None else false_positives - self._ties @ block
        return Curve(self._positives @ block, above, false_positives, self._chunk_length)


def _accumulate_steps(values: NDArray[Any], chunk_length: int) -> NDArray[Any]:
    """Replace `values` by their cumulative sums over the steps, and return them.

    `cumsum` adds one element at a time. Interleaved chunks are instead accumulated together, by
    SIMD additions of contiguous arrays, which leaves `cumsum` only the chunks' totals.
    """
    if chunk_length == 1:
        return np.cumsum(values, axis=0, dtype=values.dtype, out=values)
    chunks = values.reshape(chunk_length, -1, values.shape[1])
    for offset in range(1, chunk_length):
        chunks[offset] += chunks[offset - 1]
    chunks[:, 1:] += chunks[-1, :-1].cumsum(axis=0, dtype=values.dtype)
    return values


def build_row_curves(scores: FloatArray, is_positive: BoolArray) -> Curve:
    """Return the curve over the classes of each row, with the rows in place of weightings.

    `scores` and `is_positive` have shape (rows, classes). Each class is a step, and the last of
    several tied ones has all their positives.
    """
    order = np.argsort(-scores.T, axis=0)
    scores = np.take_along_axis(scores.T, order, axis=0)
    is_positive = np.take_along_axis(is_positive.T, order, axis=0)
    is_last_tied = np.ones(scores.shape, bool)
    is_last_tied[:-1] = scores[:-1] != scores[1:]
    # Cumulative counts that rise only at the end of each tie, between two constant steps.
    true_positives, false_positives = (
        np.pad(np.maximum.accumulate(mask.cumsum(axis=0) * is_last_tied), [(1, 0), (0, 0)])
        for mask in (is_positive, ~is_positive)
    )
    positives = np.diff(true_positives, axis=0, append=true_positives[-1:])
    return Curve(positives, false_positives, np.vstack([false_positives[1:], false_positives[-1:]]))
