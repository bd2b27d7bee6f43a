"""Combines several runs into one, without using the truth."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

import numpy as np
lazy from scipy.stats import rankdata

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.conversions import (
    convert_to_labels,
    convert_to_scores,
    list_classes,
)
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionColumn, RankedLabels
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme

type EnsembleMethod = Literal["vote", "rank_fusion", "mean_probability", "mean_rank"]


def combine_predictions(
    scheme: Scheme, columns: Sequence[PredictionColumn]
) -> tuple[EnsembleMethod, PredictionColumn]:
    """Return the ensemble of `columns`, which are sorted best first, and its method.

    A tied vote is decided by the best run among the voters.
    """
    lists = [column for column in columns if not isinstance(column, ClassScores)]
    if len(lists) < len(columns):
        return _average_scores(scheme, columns)
    if isinstance(scheme, MultiLabelScheme):
        ballots = [convert_to_scores(scheme, column, scheme.classes) > 0 for column in columns]
        shares = (np.sum(ballots, axis=0) + ballots[0] / 2) / (len(ballots) + 0.5)
        return "vote", convert_to_labels(scheme, ClassScores(scheme.classes, shares))
    fused = _fuse_ranked_lists([_to_ranked_labels(column) for column in lists])
    if all(isinstance(column, Labels) for column in columns):
        return "vote", Labels(fused.classes, fused.index[:, 0])
    return "rank_fusion", fused


def _to_ranked_labels(column: Labels | RankedLabels) -> RankedLabels:
    if isinstance(column, RankedLabels):
        return column
    return RankedLabels(column.vocabulary, column.index[:, None])


def _fuse_ranked_lists(columns: Sequence[RankedLabels]) -> RankedLabels:
    """Order each row's labels by the sum of their reciprocal ranks in `columns`."""
    classes = tuple(sorted({name for column in columns for name in column.classes}))
    indexes = {name: index for index, name in enumerate(classes)}
    candidates = np.hstack(
        [np.array([*map(indexes.get, column.classes), -1])[column.index] for column in columns]
    )
    widths = [column.index.shape[1] for column in columns]
    points = np.concatenate([1 / np.arange(1, width + 1) for width in widths])
    rows, positions = np.nonzero(candidates >= 0)
    keys, first_indexes, key_index = np.unique(
        rows * len(classes) + candidates[rows, positions], return_index=True, return_inverse=True
    )
    totals = np.bincount(key_index, points[positions]).round(9)
    key_rows, key_classes = np.divmod(keys, len(classes))
    order = np.lexsort((first_indexes, -totals, key_rows))
    ranks = np.arange(len(keys)) - np.searchsorted(key_rows, key_rows)
    index = np.full((len(candidates), max(widths)), -1)
    is_kept = ranks < max(widths)
    index[key_rows[is_kept], ranks[is_kept]] = key_classes[order][is_kept]
    return RankedLabels(classes, index)


def _average_scores(
    scheme: Scheme, columns: Sequence[PredictionColumn]
) -> tuple[EnsembleMethod, ClassScores]:
    classes = list_classes(scheme, *columns)
    matrices = [convert_to_scores(scheme, column, classes) for column in columns]
    is_listed = np.any([np.isfinite(matrix).any(axis=0) for matrix in matrices], axis=0)
    classes = tuple(compress(classes, is_listed))
    matrices = [_fill_unlisted_scores(matrix[:, is_listed]) for matrix in matrices]
    if all(matrix.min() >= 0 and matrix.max() <= 1 for matrix in matrices):
        return "mean_probability", ClassScores(classes, np.mean(matrices, axis=0))
    return "mean_rank", ClassScores(classes, _average_ranks(matrices))


def _fill_unlisted_scores(scores: FloatArray) -> FloatArray:
    """Replace -inf in `scores` by 0, or by the lowest score if that is negative."""
    return scores.clip(min=scores.min(where=np.isfinite(scores), initial=0))


def _average_ranks(matrices: Sequence[FloatArray]) -> FloatArray:
    """Return the mean rank of each cell within its matrix, on the scale of the first matrix.

    Runs on different scales then count equally, and a metric's threshold keeps its meaning.
    """
    mean_ranks = sum(rankdata(matrix, axis=None) for matrix in matrices) / len(matrices)
    values, counts = np.unique(matrices[0], return_counts=True)
    # The outer points keep the mapping strictly increasing where the extreme values are tied.
    ranks = [0, *(counts.cumsum() - (counts - 1) / 2), matrices[0].size + 1]
    margin = 1e-6 * max(float(np.abs(values).max()), 1)
    scale = [values[0] - margin, *values, values[-1] + margin]
    scores: FloatArray = np.interp(mean_ranks, ranks, scale).reshape(matrices[0].shape)
    return scores
