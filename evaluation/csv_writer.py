"""Writes CSV tables, including label tables in the canonical format."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import (
    COMMENT_PREFIXES,
    FORMULA_PREFIXES,
    escape_cell,
    normalize_column_name,
)
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionColumn, RankedLabels

_NEEDS_ESCAPE = re.compile(f"\n(?:{'|'.join(map(re.escape, FORMULA_PREFIXES + COMMENT_PREFIXES))})")
_OTHER_SEPARATOR = re.compile(r"[ \xa0;|]")


def build_label_csv(ids: Sequence[str], columns: Mapping[str, Labels]) -> bytes:
    """Return a CSV table with the column `image_id`, then `columns` under their scheme names."""
    return build_prediction_csv(ids, columns)


def build_prediction_csv(
    ids: Sequence[str], columns: Mapping[str, PredictionColumn], *, id_name: str = "image_id"
) -> bytes:
    """Return a CSV table with the column `id_name`, then the predictions of each scheme.

    Labels, label sets and ranked lists are one column under the scheme's name. Scores are a column
    per class, named `SCHEME/CLASS` if there is one such column or several schemes.
    """
    header = [id_name]
    cells: list[list[str]] = []
    for name, column in columns.items():
        if isinstance(column, ClassScores):
            # A class can have the name of the id column or of its scheme.
            keys = set(map(normalize_column_name, column.classes))
            has_collision = not keys.isdisjoint(map(normalize_column_name, (id_name, name)))
            needs_prefix = len(columns) > 1 or len(column.classes) == 1 or has_collision
            prefix = f"{name}/" if needs_prefix else ""
            header += escape_cells([prefix + label for label in column.classes])
            cells += map(_format_scores, column.values.T)
        else:
            labels = column if isinstance(column, Labels) else _format_ranked_lists(column)
            header.append(name)
            cells.append(Labels(tuple(escape_cells(labels.vocabulary)), labels.index).tolist())
    # In a single-column table, only quotes show that a space or semicolon is not a separator.
    quote_all = not columns and _OTHER_SEPARATOR.search("".join(ids))
    rows = zip(escape_cells(ids), *cells, strict=True)
    table = format_csv_rows([header]) + format_csv_rows(rows, quote_all=bool(quote_all))
    # Without a byte order mark, spreadsheets decode UTF-8 with the system's code page.
    return table.encode("ascii" if table.isascii() else "utf-8-sig")


def _format_scores(scores: FloatArray) -> list[str]:
    """Return the shortest text that reads back as each of `scores`."""
    distinct_scores, index = np.unique(scores, return_inverse=True)
    return Labels(tuple(map(repr, distinct_scores.tolist())), index).tolist()


def _format_ranked_lists(ranked: RankedLabels) -> Labels:
    """Return each list as `a;b` or, if that would be ambiguous, as a JSON array."""
    lists = [[ranked.classes[i] for i in row if i >= 0] for row in ranked.index.tolist()]
    if ranked.index.shape[1] == 1 or ";" in "".join(ranked.classes):
        return Labels.from_strings([json.dumps(labels, ensure_ascii=False) for labels in lists])
    return Labels.from_strings(list(map(";".join, lists)))


def format_csv_rows(rows: Iterable[Iterable[str]], *, quote_all: bool = False) -> str:
    """Return `rows` as CSV text with LF line endings. Cells are not escaped."""
    text = io.StringIO()
    csv.writer(
        text, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    ).writerows(rows)
    return text.getvalue()


def escape_cells(cells: Sequence[str]) -> Sequence[str]:
    """Return `escape_cell` of each of `cells`."""
    needs_escape = _NEEDS_ESCAPE.search("\n" + "\n".join(cells))
    return list(map(escape_cell, cells)) if needs_escape else cells
