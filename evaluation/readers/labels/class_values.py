"""Reading of the values in class columns: the scores of a run, or true labels as 0 and 1."""

from collections.abc import Callable, Mapping

import numpy as np

from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionKind
from irmaboard.evaluation.problems import (
    Problem,
    ProblemCollector,
    format_values,
    quote_id,
    quote_value,
)
from irmaboard.evaluation.readers.labels.class_columns import ClassColumns
from irmaboard.evaluation.readers.tables.header import Table
from irmaboard.evaluation.readers.tables.numbers import build_number_format_hint, parse_matrix
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme

_ARGMAX_REMEDY = "Give each class a number, with the highest for the predicted class."


def read_class_scores(table: Table, match: ClassColumns, kind: PredictionKind) -> ClassScores:
    """Return the scores in the columns of `match`, checked for a metric that needs `kind`."""
    columns = match.select_columns(table)
    if kind > PredictionKind.LABELS or match.scheme.is_multilabel:
        return read_scores(table, columns, dict(match.matches), kind)
    # Only the highest score matters here, so the logarithm of a probability of 0 is valid.
    labels, values = tuple(columns), parse_matrix(list(columns.values()))
    is_invalid = ~(values < np.inf) | np.isneginf(values).all(axis=1, keepdims=True)

    def describe_error(row: int) -> tuple[str, str]:
        if not is_invalid[row].any():
            return "all_confidences_zero", f"every confidence is zero. {_ARGMAX_REMEDY}"
        label = labels[is_invalid[row].argmax()]
        cell = quote_value(columns[label][row])
        return (
            "invalid_confidence",
            f"{cell} is not a finite number (class {label}). " + _ARGMAX_REMEDY,
        )

    reject_rows(table, is_invalid.any(axis=1) | ~values.any(axis=1), describe_error)
    return ClassScores(labels, values)


def read_scores(
    table: Table,
    columns: Mapping[str, StringColumn],
    index_by_label: Mapping[str, int],
    kind: PredictionKind,
) -> ClassScores:
    """Return the finite scores in `columns`, by class, which are at `index_by_label` in `table`.

    They must be between 0 and 1 if `kind` is `PROBABILITIES`.
    """
    labels, values = tuple(columns), parse_matrix(list(columns.values()))
    needs_probabilities = kind is PredictionKind.PROBABILITIES
    is_valid = (values >= 0) & (values <= 1) if needs_probabilities else np.isfinite(values)

    def describe_error(row: int) -> tuple[str, str]:
        column = int(is_valid[row].argmin())
        cell = columns[labels[column]][row]
        location = _describe_column(table, index_by_label[labels[column]])
        if np.isfinite(values[row, column]):
            return "probability_out_of_range", (
                f"{quote_value(cell)} in {location} is not a probability. Write a number from 0 "
                "to 1: convert logits and percentages first."
            )
        detail = f"{quote_value(cell)} in {location} is not a finite number"
        return "invalid_confidence", (
            f"{detail if cell else f'{location} is empty'}. Write a score in every cell."
            f"{build_number_format_hint(cell)}"
        )

    reject_rows(table, ~is_valid.all(axis=1), describe_error)
    # Adding 0 turns -0.0 into 0.0, so that equal runs are stored as equal bytes.
    return ClassScores(labels, values + 0.0)


def read_indicator_columns(table: Table, match: ClassColumns) -> Labels:
    """Return the true labels in one-hot columns or, in a multi-label scheme, multi-hot ones."""
    scheme, columns = match.scheme, match.select_columns(table, with_clutter=True)
    labels, values = tuple(columns), parse_matrix(list(columns.values()))
    is_non_binary = (values != 0) & (values != 1)
    quantity = "each class of the image" if scheme.is_multilabel else "exactly one class"
    remedy = f"Write 1 for {quantity}, and 0 for the others."

    def describe_error(row: int) -> tuple[str, str]:
        if is_non_binary[row].any():
            label = labels[is_non_binary[row].argmax()]
            cell = quote_value(columns[label][row])
            return "invalid_one_hot_value", f"{cell} is neither 0 nor 1 (class {label}). {remedy}"
        positives = [labels[column] for column in np.flatnonzero(values[row])]
        if not positives:
            return "no_positive_class", f"no class is positive. {remedy}"
        return "multiple_positive_classes", (
            f"{len(positives)} classes are positive, {format_values(positives)}, but "
            f"{scheme.name} is a single-label scheme. {remedy}"
        )

    if isinstance(scheme, MultiLabelScheme):
        reject_rows(table, is_non_binary.any(axis=1), describe_error)
        return scheme.build_label_sets(labels, values == 1)
    reject_rows(table, is_non_binary.any(axis=1) | (values.sum(axis=1) != 1), describe_error)
    return Labels(labels, values.argmax(axis=1)).replace_vocabulary(labels)


def reject_rows(
    table: Table, is_invalid: BoolArray, describe_error: Callable[[int], tuple[str, str]]
) -> None:
    """Raise `InputError` for the invalid rows. `describe_error` returns a row's code and detail."""
    rows, problems = np.flatnonzero(is_invalid).tolist(), ProblemCollector()

    def build_problem(row: int) -> Problem:
        code, detail = describe_error(row)
        message = f"for {table.unit} {quote_id(table.columns[table.id_column][row])}, {detail}"
        return Problem(message, table.file, int(table.line_numbers[row]), code=code)

    problems.add_problems(map(build_problem, rows), len(rows))
    problems.raise_if_any()


def _describe_column(table: Table, index: int) -> str:
    return f"column {quote_value(table.header[index]) if table.header else index + 1}"
