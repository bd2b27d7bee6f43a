"""Parsing of numeric cells, with decimal points or decimal commas."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
lazy from pydantic_core import from_json

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.normalization import THOUSANDS_NUMBER, normalize_token, strip_quotes
from irmaboard.evaluation.readers.tables.string_column import StringColumn

_MIN_BULK_ROWS = 200
_BOOLEANS = {"true": "1", "false": "0"}
_DIGIT_GROUPING = re.compile(r"[0-9][,.'\s][0-9]{3}\b|[0-9],[0-9]")


def parse_matrix(columns: Sequence[StringColumn]) -> FloatArray:
    """Return `columns` as an array of shape (n_rows, n_columns), with NaN for invalid cells."""
    has_decimal_commas = cache(lambda: _has_decimal_commas(columns))
    matrix = np.empty((len(columns), len(columns[0])))
    for values, column in zip(matrix, columns, strict=True):
        try:
            values[:] = _parse_plain_numbers(column)
        except ValueError:
            values[:] = [
                math.nan if "," in cell and not has_decimal_commas() else parse_number(cell)
                for cell in column
            ]
    return matrix.T


def _parse_plain_numbers(column: StringColumn) -> FloatArray:
    """Return `float` of each cell, or raise `ValueError`.

    The few distinct cells of a one-hot column are parsed once. For others, pydantic's JSON parser
    gives the same values as `float` in half the time.
    """
    encoded = column.encoded
    if encoded.dtype != object and len(column) >= _MIN_BULK_ROWS:
        if len(set(encoded[:_MIN_BULK_ROWS].tolist())) <= 2:
            labels = column.labels
            return np.array([float(cell.encode()) for cell in labels.vocabulary])[labels.index]
        text = b",".join(encoded.tolist())
        if not text.translate(None, b"0123456789.eE+-,"):
            with suppress(ValueError):  # JSON has no `.5` or `+1`, and a cell can have a comma.
                return np.array(from_json(b"[%b]" % text), float).reshape(len(column))
    return np.fromiter(map(float, encoded.tolist()), float, len(column))


def parse_number(cell: str) -> float:
    """Return the value of `cell`, or NaN if it is not a number. A comma is a decimal comma."""
    text = strip_quotes(cell).replace("\N{MINUS SIGN}", "-").replace("\N{FULLWIDTH FULL STOP}", ".")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def is_binary_column(column: StringColumn) -> bool:
    """Return whether `column` contains only 0 and 1, or false and true."""
    vocabulary = column.labels.vocabulary
    return all(normalize_token(strip_quotes(cell)) in ("0", "1", *_BOOLEANS) for cell in vocabulary)


def convert_booleans(column: StringColumn) -> StringColumn:
    """Replace True and False, which `pandas.get_dummies` writes, by 1 and 0."""
    if strip_quotes(column[0]).lower() not in _BOOLEANS:
        return column
    labels = column.labels
    return StringColumn.from_strings(
        [_BOOLEANS.get(strip_quotes(cell).lower(), cell) for cell in labels.vocabulary]
    )[labels.index]


def build_number_format_hint(cell: str) -> str:
    """Return a sentence to append to an error message if `cell` has digit grouping, or ""."""
    has_grouping = _DIGIT_GROUPING.search(cell)
    return " Write it with a decimal point and no thousands separator." if has_grouping else ""


def _has_decimal_commas(columns: Sequence[StringColumn]) -> bool:
    """Return whether the commas in `columns` are decimal commas.

    They are not if any cell has a decimal point, or if each can be a thousands separator, as in
    `1,234`.
    """
    if any("." in "".join(column) for column in columns):
        return False
    return any(
        "," in cell and not THOUSANDS_NUMBER.fullmatch(strip_quotes(cell))
        for column in columns
        for cell in column
    )
