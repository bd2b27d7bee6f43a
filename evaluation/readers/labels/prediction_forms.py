"""Conversion of a run's predictions to the form that the metrics of their scheme need."""

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.metrics.conversions import convert_to_labels, convert_to_scores
from irmaboard.evaluation.prediction_columns import (
    ClassScores,
    PredictionColumn,
    PredictionKind,
    RankedLabels,
)
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.labels.binary_scores import is_binary_scheme
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme


def convert_predictions(
    column: PredictionColumn, scheme: Scheme, kind: PredictionKind, file: str, limits: Limits
) -> tuple[PredictionColumn, list[str]]:
    """Return `column` in the poorest form that loses nothing for `kind`, and notes for the user.

    Raises `InputError` if `kind` needs scores, and labels cannot stand for them.
    """
    if not isinstance(column, ClassScores):
        if kind >= PredictionKind.SCORES or (scheme.is_multilabel and kind > PredictionKind.LABELS):
            note = f"Its {scheme.name} labels were taken as scores of 0 and 1."
            return _convert_decisions_to_scores(column, scheme, file, limits), [note]
        if isinstance(column, RankedLabels) and kind is PredictionKind.LABELS:
            return convert_to_labels(scheme, column), ["Only the first class of each list counts."]
        return column, []
    notes = []
    if isinstance(scheme, MultiLabelScheme):
        column = _add_inner_nodes(column, scheme)
    elif isinstance(scheme, TreeScheme) and _has_cumulative_scores(column, scheme):
        leaf_mask = np.isin(column.classes, scheme.leaves)
        column = ClassScores(scheme.leaves, column.values[:, leaf_mask])
        notes.append("Each inner node's score includes its children's, so only leaves count.")
    elif len(column.classes) == 1:
        notes.append(
            f"Its {scheme.name} scores are for the class {quote_value(column.classes[0])}."
        )
    if kind is PredictionKind.LABELS and (
        not scheme.is_multilabel or np.isin(column.values, (0, 1)).all()
    ):
        return convert_to_labels(scheme, column), notes
    return column, notes


def _convert_decisions_to_scores(
    column: Labels | RankedLabels, scheme: Scheme, file: str, limits: Limits
) -> ClassScores:
    labels = convert_to_labels(scheme, column)
    if isinstance(scheme, MultiLabelScheme):
        limits.check_table(file, cells=len(labels) * len(scheme.classes))
        return ClassScores(scheme.classes, convert_to_scores(scheme, labels, scheme.classes))
    classes = scheme.classes if isinstance(scheme, TreeScheme) else labels.vocabulary
    if is_binary_scheme(scheme) and set(labels.count_labels()) <= set(classes):
        assert isinstance(scheme, FlatScheme)
        classes = (scheme.positive_class,)
        return ClassScores(classes, convert_to_scores(scheme, labels, classes))
    example = ",".join(["image_id", *classes[:3], *["..."] * (len(classes) > 3)])
    raise InputError.from_message(
        f"it has labels for {scheme.name}, but the metrics need scores. Write one column per "
        f"class, under a header such as {quote_value(example)}, with a number in every cell.",
        file,
        code="scores_required",
    )


def _add_inner_nodes(scores: ClassScores, scheme: MultiLabelScheme) -> ClassScores:
    """Give each node without a column the highest score among its descendants."""
    if len(scores.classes) == len(scheme.classes):
        return scores
    index_by_label = {label: index for index, label in enumerate(scheme.classes)}
    values, listed = np.full((len(scheme.classes), len(scores)), -np.inf), set(scores.classes)
    for label, column in zip(scores.classes, scores.values.T, strict=True):
        for node in {label, *set(scheme.list_ancestors(label)) - listed}:
            np.maximum(values[index_by_label[node]], column, out=values[index_by_label[node]])
    return ClassScores(scheme.classes, values.T)


def _has_cumulative_scores(scores: ClassScores, scheme: TreeScheme) -> bool:
    """Return whether no inner node ever has a lower score than one of its descendants.

    The highest score would then always be at the top level.
    """
    if len(scores.classes) <= len(scheme.leaves):
        return False
    columns = dict(zip(scores.classes, scores.values.T, strict=True))
    return all(
        (columns[ancestor] >= column).all()
        for label, column in columns.items()
        for ancestor in scheme.list_ancestors(label)
        if ancestor in columns
    )
