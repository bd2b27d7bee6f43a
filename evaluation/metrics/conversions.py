"""Converts truth and predictions between labels, indicator matrices and score matrices.

A wildcard, a code that is not in the code table and clutter are no class: their rows of an
indicator matrix are empty.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.prediction_columns import (
    ClassScores,
    PredictionColumn,
    PredictionKind,
    RankedLabels,
)
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme, split_label_set
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
lazy from irmaboard.evaluation.sparse import csr_array

DEFAULT_THRESHOLD = 0.5


def list_classes(scheme: Scheme, *columns: PredictionColumn) -> tuple[str, ...]:
    """Return the classes of `scheme` in declared order, including the inner nodes of a tree.

    A code scheme declares no classes, so it has the valid codes that `columns` name, sorted.
    """
    if isinstance(scheme, TreeScheme):
        return scheme.classes
    codes = {
        code
        for column in columns
        for code in (column.vocabulary if isinstance(column, Labels) else column.classes)
    }
    return tuple(sorted(filter(scheme.parse_truth_or_none, codes - {scheme.clutter})))


def get_positive_class(scheme: Scheme) -> str | None:
    """Return `FlatScheme.positive_class` if `scheme` has two classes, and otherwise None."""
    if isinstance(scheme, FlatScheme) and len(scheme.classes) == 2:
        return scheme.positive_class
    return None


def has_prediction_kind(predictions: PredictionColumn, kind: PredictionKind) -> bool:
    """Return whether `predictions` are of `kind` or a higher one. A label is a list of one."""
    if not isinstance(predictions, ClassScores):
        return kind <= PredictionKind.RANKED_LABELS
    scores = predictions.values
    return kind <= PredictionKind.SCORES or bool(((scores >= 0) & (scores <= 1)).all())


def find_scored_rows(scheme: Scheme, truth: Labels) -> BoolArray:
    """Return a mask of the rows that metrics score, which are all but clutter."""
    return ~truth.match_label(scheme.clutter) if scheme.clutter else np.ones(len(truth), bool)


def find_class_indexes(labels: Sequence[str], classes: Sequence[str]) -> IntArray:
    """Return the index of each of `labels` in `classes`, or -1 if it is not among them."""
    if labels == classes:
        return np.arange(len(labels), dtype=np.int32)
    index_by_class = dict(zip(classes, range(len(classes)), strict=True))
    return np.array([index_by_class.get(label, -1) for label in labels], np.int32)


def convert_to_class_indexes(labels: Labels, classes: Sequence[str]) -> IntArray:
    """Return the index in `classes` of each row's single label, or -1."""
    return find_class_indexes(labels.vocabulary, classes)[labels.index]


def convert_to_labels(
    scheme: Scheme,
    predictions: PredictionColumn,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    ties: Literal["first", "wrong"] = "first",
) -> Labels:
    """Return the label that `predictions` give each row.

    That is the first of a ranked list, or the class with the highest score. If several have it,
    `ties` selects the first of them or the wildcard. In a multi-label scheme, it is the set of
    all listed classes, or of those whose score exceeds `threshold`.
    """
    if isinstance(predictions, Labels):
        return predictions
    if isinstance(scheme, MultiLabelScheme):
        return _convert_to_label_sets(scheme, predictions, threshold)
    if isinstance(predictions, RankedLabels):
        classes, index = predictions.classes, predictions.index[:, 0]
    else:
        predictions = complete_binary_scores(scheme, predictions)
        classes, scores = predictions.classes, predictions.values
        index = scores.argmax(axis=1).astype(np.int32)
        if ties == "wrong":
            index[np.count_nonzero(scores == scores.max(axis=1, keepdims=True), axis=1) > 1] = -1
    if (index < 0).any():
        return Labels((*classes, scheme.wildcard), np.where(index < 0, len(classes), index))
    return Labels(classes, index)


def convert_to_sparse_indicators(
    scheme: Scheme, labels: Labels, classes: Sequence[str]
) -> csr_array:
    """Return whether each row has each of `classes`, as `int8` with shape (rows, classes)."""
    if scheme.is_multilabel:
        label_sets = list(map(split_label_set, labels.vocabulary))
        names = [name for label_set in label_sets for name in label_set]
        rows = np.repeat(np.arange(len(label_sets)), list(map(len, label_sets)))
    else:
        names, rows = list(labels.vocabulary), np.arange(len(labels.vocabulary))
    columns = find_class_indexes(names, classes)
    rows, columns = rows[columns >= 0], columns[columns >= 0]
    shape = len(labels.vocabulary), len(classes)
    return csr_array((np.ones(len(rows), np.int8), (rows, columns)), shape)[labels.index]


def convert_to_indicators(scheme: Scheme, labels: Labels, classes: Sequence[str]) -> BoolArray:
    """Return whether each row has each of `classes`, with shape (rows, classes)."""
    indicators: BoolArray = (
        convert_to_sparse_indicators(scheme, labels, classes).toarray().view(bool)
    )
    return indicators


def convert_to_scores(
    scheme: Scheme,
    predictions: PredictionColumn,
    classes: Sequence[str],
    *,
    missing: float = -np.inf,
) -> FloatArray:
    """Return each row's score for each of `classes`, with shape (rows, classes).

    A class that `predictions` do not list has the score `missing`: pass 0 for probabilities.
    Labels give scores of 0 and 1, and the label of rank r in a list gives 1 / r. The result may
    be the array of `predictions` itself.
    """
    if isinstance(predictions, Labels):
        return convert_to_indicators(scheme, predictions, classes).astype(float)
    if isinstance(predictions, RankedLabels):
        # The last column takes the padding, and the classes that are not in `classes`.
        scores = np.full((len(predictions), len(classes) + 1), missing, float)
        columns = np.append(find_class_indexes(predictions.classes, classes), -1)[predictions.index]
        for rank in range(columns.shape[1], 0, -1):
            scores[np.arange(len(scores)), columns[:, rank - 1]] = 1 / rank
        return scores[:, :-1]
    predictions = complete_binary_scores(scheme, predictions)
    if tuple(classes) == predictions.classes:
        return predictions.values
    columns = find_class_indexes(classes, predictions.classes)
    scores = predictions.values[:, columns]
    scores[:, columns < 0] = missing
    return scores


def complete_binary_scores(scheme: Scheme, scores: ClassScores) -> ClassScores:
    """Return `scores` with both classes, if they list only one class of a binary scheme.

    The negative class is then first, so that it wins the tie at a score of 0.5.
    """
    if len(scores.classes) != 1 or not (positive_class := get_positive_class(scheme)):
        return scores
    classes = tuple(sorted(list_classes(scheme), key=positive_class.__eq__))
    columns = [
        scores.values if (name,) == scores.classes else 1 - scores.values for name in classes
    ]
    return ClassScores(classes, np.hstack(columns))


def _convert_to_label_sets(
    scheme: MultiLabelScheme, predictions: RankedLabels | ClassScores, threshold: float
) -> Labels:
    if isinstance(predictions, ClassScores):
        is_predicted = predictions.values > threshold
    else:
        is_predicted = convert_to_scores(scheme, predictions, predictions.classes) > 0
    return scheme.build_label_sets(predictions.classes, is_predicted)
