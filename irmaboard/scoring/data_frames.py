"""Reads pandas objects through their attributes, since pandas is not a dependency."""

import json
import re
from collections.abc import Set
from typing import Any, Protocol, runtime_checkable

import numpy as np

from irmaboard.evaluation.csv_writer import escape_cells, format_csv_rows
from irmaboard.evaluation.readers.labels.column_names import has_word
from irmaboard.evaluation.readers.tables.header import find_id_column_by_name, is_ambiguous_id_name

_ID_WORD = re.compile(r"id|uid")


@runtime_checkable
class PandasObject(Protocol):
    """A pandas DataFrame or Series."""

    @property
    def index(self) -> Any: ...

    @property
    def ndim(self) -> int: ...

    @property
    def iloc(self) -> Any: ...


def has_default_index(frame: PandasObject) -> bool:
    """Return whether the index of `frame` is the unnamed 0, 1, 2... that holds no ids."""
    return not any(frame.index.names) and frame.index.tolist() == list(range(len(frame.index)))


def find_id_column(frame: Any) -> int | None:
    """Return the index of the column of the DataFrame `frame` that is named like ids, or None."""
    names = list(map(str, frame.columns))
    index = find_id_column_by_name(names)
    if index is None:
        return next((i for i, name in enumerate(names) if has_word(name, _ID_WORD)), None)
    # Next to an index of strings, a column such as "file" may be a class.
    has_string_index = frame.index.dtype.kind not in "iu"
    return None if has_string_index and is_ambiguous_id_name(names[index]) else index


def serialize_frame(source: Any) -> bytes:
    """Return the DataFrame or Series `source` as CSV, with its index if that holds the ids."""
    frame = source if source.ndim == 2 else source.to_frame(source.name or "label")
    header = [
        "/".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    columns = [frame.iloc[:, index] for index in range(len(header))]
    has_ids_in_index = not has_default_index(frame) and find_id_column(frame) is None
    for level, name in reversed(list(enumerate(frame.index.names))):
        if str(name) not in header if name is not None else has_ids_in_index:
            header.insert(0, "" if name is None else str(name))
            columns.insert(0, frame.index.get_level_values(level))
    rows = zip(*(escape_cells(_format_cells(column)) for column in columns), strict=True)
    return format_csv_rows([escape_cells(header), *rows]).encode()


def _format_cells(column: Any) -> list[str]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_missing else _format_cell(value) for value, is_missing in cells]


def _format_cell(value: object) -> str:
    if isinstance(value, Set):
        value = sorted(map(str, value))
    if isinstance(value, list | tuple | np.ndarray):
        return json.dumps(list(map(str, value)), ensure_ascii=False)
    return str(value)
