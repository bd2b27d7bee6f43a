"""Detection of the header row and the id column of a table."""

import math
import re
from collections.abc import Callable, Container, Sequence, Set
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import normalize_column_name, strip_quotes
from irmaboard.evaluation.problems import InputError, Problem, ProblemCollector, quote_value
from irmaboard.evaluation.readers.tables.numbers import parse_number
from irmaboard.evaluation.readers.tables.raw_table import RawTable
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.readers.tables.tokenized_rows import NumberedRow

#: In order of precedence.
ID_COLUMN_NAMES = (
    "imageid", "imgid", "imageids", "imagename", "image", "img", "imageno", "imagenumber",
    "imagefile", "imagepath", "filename", "fileid", "filepath", "file", "path", "id", "ids", "name",
)  # fmt: skip

_AMBIGUOUS_ID_NAMES = ("image", "img", "file", "filename", "path", "id", "ids", "name")
_INDEX_NAME = re.compile(r"|index|level0|unnamed[0-9]+")

RowPredicate = Callable[[list[str]], bool]
ColumnPredicate = Callable[[StringColumn], bool]


@dataclass(frozen=True)
class Table:
    """The data rows of a table as columns, with the header and the index of the id column."""

    file: str
    #: One name per column, or None if there is no header.
    header: list[str] | None
    header_line: int | None
    columns: list[StringColumn]
    line_numbers: IntArray
    id_column: int
    #: What an id stands for, as messages call it.
    unit: str = "image"


def find_id_column_by_name(names: list[str], excluded_indexes: Container[int] = ()) -> int | None:
    """Return the index of the name that comes first in `ID_COLUMN_NAMES`, or None."""
    keys = [
        "" if i in excluded_indexes else normalize_column_name(name) for i, name in enumerate(names)
    ]
    return next((keys.index(name) for name in ID_COLUMN_NAMES if name in keys), None)


def find_id_column_among_attributes(
    names: list[str], label_indexes: Set[int], attribute_names: Sequence[str]
) -> int | None:
    """Return the index of the id column, or None if it is the first column by default.

    It is none of `label_indexes`, and one of `attribute_names` only if the first other column has
    labels.
    """
    attribute_keys = set(map(normalize_column_name, attribute_names))
    attribute_indexes = {
        index for index, name in enumerate(names) if normalize_column_name(name) in attribute_keys
    }
    excluded_indexes = label_indexes | attribute_indexes
    index = find_id_column_by_name(names, excluded_indexes)
    if index is not None or not attribute_indexes:
        return index
    first_index = next((i for i in range(len(names)) if i not in attribute_indexes), 0)
    if first_index not in label_indexes:
        return first_index or None
    return find_id_column_by_name(names, label_indexes)


def is_index_name(name: str) -> bool:
    """Return whether `name` is a name that a data frame gives to its index column."""
    return bool(_INDEX_NAME.fullmatch(normalize_column_name(name)))


def find_header(
    raw_table: RawTable, is_header: RowPredicate, is_data: RowPredicate
) -> tuple[NumberedRow | None, int]:
    """Return the header of `raw_table`, or None, and the index of the first data row.

    Rows above a header are titles and are skipped. Without a header no row is skipped, so a
    malformed first row is reported instead of being dropped.
    """
    result: tuple[NumberedRow | None, int] = (None, 0)
    width, is_certain, is_full_width = raw_table.modal_width, False, False
    for row, (line, cells) in enumerate(raw_table.head_rows):
        has_id_name = find_id_column_by_name(cells) is not None
        if (
            is_header(cells)
            and (has_id_name or not is_certain)
            and (not is_full_width or _is_unambiguous_header(cells))
        ):
            result, is_certain = ((line, cells), row + 1), has_id_name and len(cells) == width
            is_full_width = len(cells) == width and line not in raw_table.single_cell_lines
        # A title such as "2009 run 3" passes `is_data`, but has a different width.
        elif len(cells) == width and ((is_certain and _is_score_row(cells)) or is_data(cells)):
            break
    comment = raw_table.header_comment
    if (
        result[0] is None
        and comment
        and comment[1]
        and raw_table.head_rows
        and is_header(comment[1])
    ):
        return (comment if 2 < len(comment[1]) == len(raw_table.head_rows[0][1]) else None), 0
    return result


def _is_score_row(cells: list[str]) -> bool:
    return len(cells) > 1 and not any(math.isnan(parse_number(cell)) for cell in cells[1:])


def is_ambiguous_id_name(name: str) -> bool:
    """Return whether `name` can be the name of an id column as well as the name of a class."""
    return normalize_column_name(name) in _AMBIGUOUS_ID_NAMES


def _is_unambiguous_header(cells: list[str]) -> bool:
    """Return whether `cells`, which follow a header candidate, are certainly a header too.

    A data row such as `rex,name`, for an image of the class `name`, is not.
    """
    first_key, *other_keys = map(normalize_column_name, cells)
    are_unambiguous = (
        key in ID_COLUMN_NAMES and key not in _AMBIGUOUS_ID_NAMES for key in other_keys
    )
    return first_key in ID_COLUMN_NAMES or is_index_name(first_key) or any(are_unambiguous)


def read_table(
    raw_table: RawTable,
    is_header: RowPredicate,
    is_data: RowPredicate,
    limits: Limits,
    are_ids: ColumnPredicate | None = None,
    lacks_ids: RowPredicate = lambda _: False,
    find_id_column: Callable[[list[str]], int | None] = find_id_column_by_name,
) -> Table:
    """Locate the header and the id column of `raw_table`, and return its data rows.

    `is_header` and `is_data` classify a row. `are_ids` returns whether the column after an unnamed
    row counter contains the ids. `lacks_ids` returns whether a header names every column except the
    ids. `find_id_column` receives the header; if it returns None, the id column is the first column
    that is not a row counter.

    Raises `InputError` if there are no data rows, or if a row has more cells than the header.
    """
    are_ids = are_ids or is_plausible_id_column
    header, start = find_header(raw_table, is_header, is_data)
    columns, line_numbers = raw_table.extract_body(start)
    if not len(line_numbers):
        remedy = "Write one row per image."
        if header:
            message = f"the table has a header but no rows. {remedy}"
            raise InputError.from_message(message, raw_table.file, code="no_data_rows")
        raise InputError.from_message(
            f"the file is empty. {remedy}", raw_table.file, code="empty_file"
        )
    limits.check_table(raw_table.file, rows=len(line_numbers))
    if header is None:
        columns = [column for column in columns if column.non_empty_mask.any()] or columns
        if len(columns) > 2 and is_row_counter(columns[0]) and are_ids(columns[1]):
            del columns[0]
        return Table(raw_table.file, None, None, columns, line_numbers, 0)
    header_line, names = header
    lacks_one_name = len(columns) == len(names) + 1 and columns[-1].non_empty_mask.all()
    if lacks_one_name and (lacks_ids(names) or is_row_counter(columns[0])):
        # R's write.table omits the name of the column of row names.
        names = ["", *names]
    empty_column = StringColumn.from_strings([""])[np.zeros_like(line_numbers)]
    columns += [empty_column] * (len(names) - len(columns))
    reject_extra_cells(
        raw_table.file, columns[len(names) :], line_numbers, f"the header has {len(names)} columns"
    )
    id_column = find_id_column(names)
    if id_column is None:
        id_column = next((i for i, column in enumerate(columns) if column.non_empty_mask.any()), 0)
        if (
            len(names) > 2
            and is_index_name(names[0])
            and is_header(names[1:])
            and is_row_counter(columns[0])
            and are_ids(columns[1])
        ):
            id_column = 1
    return Table(raw_table.file, names, header_line, columns[: len(names)], line_numbers, id_column)


def reject_extra_cells(
    file: str, extra_columns: list[StringColumn], line_numbers: IntArray, expected_layout: str
) -> None:
    """Raise `InputError` for each row that has a non-empty cell in `extra_columns`.

    The other cells of such a row may be shifted. `expected_layout` states the expected number of
    columns in the message.
    """
    has_extra_cell = np.any([column.non_empty_mask for column in extra_columns], axis=0)
    rows = np.flatnonzero(has_extra_cell).tolist()

    def build_problem(row: int) -> Problem:
        cell = next(column[row] for column in extra_columns if column[row])
        remedy = "Remove the extra values, or quote a value that contains the separator."
        message = f"{quote_value(cell)} is an extra value: {expected_layout}. {remedy}"
        return Problem(message, file, int(line_numbers[row]), code="extra_cell")

    problems = ProblemCollector()
    problems.add_problems(map(build_problem, rows), len(rows))
    problems.raise_if_any()


def is_row_counter(column: Sequence[str]) -> bool:
    """Return whether `column` is a permutation of the row numbers, starting at 0 or 1."""
    numbers = set(map(strip_quotes, column))
    first = 0 if "0" in numbers else 1
    return all(str(number) in numbers for number in range(first, first + len(column)))


def is_plausible_id_column(column: Sequence[str]) -> bool:
    """Return whether `column` has unique values, and no fractions among its first 50."""
    fractions = (parse_number(cell) % 1 for cell in column[:50])
    return len(set(column)) == len(column) and not any(fraction > 0 for fraction in fractions)
