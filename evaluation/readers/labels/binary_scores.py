"""The single column of a run in a scheme with two classes, which has either labels or scores."""

import re
from collections.abc import Iterable

import numpy as np

from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionKind
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.labels.class_names import (
    is_score_name,
    match_class,
    match_qualified_class,
)
from irmaboard.evaluation.readers.labels.class_values import read_scores
from irmaboard.evaluation.readers.labels.scheme_resolver import is_valid_prediction
from irmaboard.evaluation.readers.tables.header import Table
from irmaboard.evaluation.readers.tables.numbers import convert_booleans, parse_matrix
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import FlatScheme

_SAMPLE_ROW_COUNT = 100
_NUMBERED_LABEL_NAME = re.compile(r"(?:pred|label)[0-9]+")


def is_binary_scheme(scheme: Scheme) -> bool:
    return isinstance(scheme, FlatScheme) and len(scheme.classes) == 2


def is_score_column(table: Table, index: int, scheme: Scheme, kind: PredictionKind) -> bool:
    """Return whether the column `index` has one score per row in the binary `scheme`.

    A column of classes has labels, unless its name is that of a class's score, such as `prob_0`.
    If `kind` needs no scores, only probabilities and Booleans count, so that a wrong class number
    is still reported as one.
    """
    if not is_binary_scheme(scheme):
        return False
    cells, needs_scores = table.columns[index], kind >= PredictionKind.SCORES
    is_named = _find_named_class(table, index, scheme) is not None
    if not is_named and _has_only_labels(cells, scheme, with_wildcard=not needs_scores):
        return False
    numeric_cells = convert_booleans(cells)
    values = parse_matrix([numeric_cells])
    numbers = values[~np.isnan(values)]
    if 2 * len(numbers) < len(values):
        return False
    if needs_scores:
        return True
    is_probability = ((numbers >= 0) & (numbers <= 1)).all()
    return bool(is_probability and (is_named or numeric_cells is not cells or (numbers % 1).any()))


def read_binary_scores(
    table: Table, index: int, scheme: Scheme, kind: PredictionKind
) -> ClassScores:
    """Return the column `index` as the scores of the class in its name, or of the positive one."""
    assert isinstance(scheme, FlatScheme)
    label = _find_named_class(table, index, scheme)
    if label is None and not (scheme.has_declared_order or scheme.conventional_positive_class):
        first, second = map(quote_value, scheme.classes)
        raise InputError.from_message(
            f"the scores could be for {first} or for {second}. Name the column after its class.",
            table.file,
            table.header_line or int(table.line_numbers[0]),
            code="ambiguous_score_class",
        )
    label = label or scheme.positive_class
    return read_scores(table, {label: convert_booleans(table.columns[index])}, {label: index}, kind)


def reject_unused_scores(table: Table, index: int, unused_indexes: Iterable[int]) -> None:
    """Raise `InputError` if the labels in column `index` would be scored instead of scores.

    The other column is not read instead, since it may be the confidence in the predicted class.
    """
    names = table.header or []
    for other_index in unused_indexes:
        if is_score_name(names[other_index]):
            raise InputError.from_message(
                f"the predictions could be in {quote_value(names[index])} or in "
                f"{quote_value(names[other_index])}. Keep one column, with the score of the "
                "positive class.",
                table.file,
                table.header_line,
                code="conflicting_prediction_columns",
            )


def _has_only_labels(cells: StringColumn, scheme: Scheme, *, with_wildcard: bool) -> bool:
    def is_label(cell: str) -> bool:
        if with_wildcard:
            return is_valid_prediction(scheme, cell)
        return scheme.parse_class_or_none(cell) not in (None, scheme.clutter)

    return all(map(is_label, cells[:_SAMPLE_ROW_COUNT])) and all(
        map(is_label, cells.labels.vocabulary)
    )


def _find_named_class(table: Table, index: int, scheme: Scheme) -> str | None:
    """Return the class whose score the name of the column `index` announces, or None."""
    name = table.header[index] if table.header else ""
    label = match_qualified_class(name, scheme)
    # The number in `pred0` or `label_1` can count models or ranks.
    if label is None and not _NUMBERED_LABEL_NAME.fullmatch(normalize_column_name(name)):
        label = match_class(name, scheme)
    return None if label == scheme.clutter else label
