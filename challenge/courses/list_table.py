"""Loads the table of a class list, and separates its header from titles and rows."""

import re
from dataclasses import dataclass

import numpy as np

from irmaboard.challenge.accounts.addresses import is_email_address
from irmaboard.challenge.courses.column_names import ADDRESS_NAMES, USERNAME_NAMES
from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.normalization import normalize_column_name, unquote_cell
from irmaboard.evaluation.problems import InputError, format_values, quote_value
from irmaboard.evaluation.readers.files.encoding import build_encoding_notes, require_legible_names
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.tables.csv_parser import parse_csv
from irmaboard.evaluation.readers.tables.loader import load_tables
from irmaboard.evaluation.readers.tables.raw_table import RawTable
from irmaboard.evaluation.readers.tables.tokenized_rows import NumberedRow

MAX_FILE_BYTES = MEGABYTE
MAX_ROW_COUNT = 2000
#: Memory bounds. They permit the blank rows that a spreadsheet saves below a table.
_LIMITS = Limits(upload_mb=1, unpacked_mb=16, columns=1000, cells=2_000_000)
#: How a CSV file keeps a spreadsheet from dropping leading zeros: `="007"`.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f\ufffe\uffff]+")


@dataclass(frozen=True)
class ListTable:
    """A class list as text. Each row has one cell for each of `columns`, which are distinct."""

    file: str
    columns: list[str]
    rows: list[NumberedRow]
    #: Sentences on how the file was read.
    notes: list[str]


def load_list_table(file: InputFile, identifier_column: str = "") -> ListTable:
    """Return the table in `file`. `identifier_column` is a name that its header is known to have.

    Raises InputError if the file is unreadable, empty or too large, or has several lists.
    """
    if file.size > MAX_FILE_BYTES:
        message = "the file is larger than 1 MB, which is the limit. Remove unneeded columns."
        raise InputError.from_message(message, file.name, code="class_list_too_large")
    header_keys = ADDRESS_NAMES | USERNAME_NAMES | {normalize_column_name(identifier_column)} - {""}
    raw_table = _select_table(file, header_keys)
    rows = _list_rows(raw_table)
    names = [cell for _, cells in rows for cell in cells]
    require_legible_names(raw_table.file, raw_table.legacy_encoding, names)
    notes = list(build_encoding_notes(raw_table.file, raw_table.legacy_encoding, names))
    header_index = _find_header_index(rows, header_keys)
    if header_index is None:
        return _build_table(raw_table.file, None, rows, notes)
    notes += [
        f"Line {line} is skipped as a title: {quote_value(' '.join(cells))}."
        for line, cells in rows[:header_index]
    ]
    return _build_table(raw_table.file, rows[header_index][1], rows[header_index + 1 :], notes)


def extract_address(cell: str) -> str:
    """Return the address in `cell`, such as `Name <address>`, in lower case, or "" if none."""
    address = cell.rpartition("<")[2].removesuffix(">").strip().lower().removeprefix("mailto:")
    return address if len(address) <= 254 and is_email_address(address) else ""


def _select_table(file: InputFile, header_keys: frozenset[str]) -> RawTable:
    """Return the only table of `file` that is not empty, or else the only one that lists people."""
    groups = load_tables([file], _LIMITS, keep_zero_padding=True)
    tables = [table for group in groups for table in group if len(table)]
    if not tables:
        message = "the file is empty. Write one row per person."
        raise InputError.from_message(message, file.name, code="empty_file")
    lists = [
        table
        for table in tables
        if any(
            extract_address(cell) or normalize_column_name(cell) in header_keys
            for _, cells in table.head_rows
            for cell in cells
        )
    ] or tables
    if len(lists) > 1:
        names = format_values([table.file for table in lists])
        message = (
            f"it has several lists: {names}. Put everyone in one sheet, and delete the others."
        )
        raise InputError.from_message(message, file.name, code="several_class_lists")
    return lists[0]


def _list_rows(table: RawTable) -> list[NumberedRow]:
    """Return the cleaned rows of `table`, without trailing empty cells."""
    table.resolve_comments(lambda first_cells: np.ones(len(first_cells), bool))
    if len(table) > MAX_ROW_COUNT:
        message = f"the list has more than {MAX_ROW_COUNT:,} rows, which is the limit."
        raise InputError.from_message(message, table.file, code="too_many_rows")
    was_split = table.modal_width > 1
    table.join_single_cell_rows()
    if was_split and table.modal_width == 1:  # A spreadsheet has each whole line in column A.
        lines = {line: cells[0] for line, cells in _extract_rows(table)}
        text = "\n".join(lines.get(line, "") for line in range(1, max(lines) + 1))
        table = parse_csv(text.encode(), table.file, _LIMITS)
        table.join_single_cell_rows()
    rows = _extract_rows(table)
    if (comment := table.header_comment) and len(comment[1]) + 1 == table.modal_width:
        rows.insert(0, (comment[0], ["#", *comment[1]]))  # The name of a column of row numbers.
    cleaned_rows = [(line, list(map(_clean_cell, cells))) for line, cells in rows]
    if table.modal_width == 1:  # Without another separator, the parser splits at spaces.
        return [(line, [" ".join(cells)]) for line, cells in cleaned_rows]
    return cleaned_rows


def _extract_rows(table: RawTable) -> list[NumberedRow]:
    columns, line_numbers = table.extract_body(0)
    rows = []
    for line, *cells in zip(line_numbers.tolist(), *columns, strict=True):
        while cells and not cells[-1]:
            cells.pop()
        rows.append((line, cells))
    return rows


def _clean_cell(cell: str) -> str:
    match = _TEXT_FORMULA.fullmatch(cell)
    return " ".join(_CONTROL_CHARACTERS.sub(" ", match[1] if match else unquote_cell(cell)).split())


def _find_header_index(rows: list[NumberedRow], header_keys: frozenset[str]) -> int | None:
    """Return the index of the header, or None if the first row already describes a person."""
    widths = sorted(len(cells) for _, cells in rows)
    has_address = [any(map(extract_address, cells)) for _, cells in rows]
    named_indexes = [
        index
        for index, (_, cells) in enumerate(rows)
        if not has_address[index] and header_keys & set(map(normalize_column_name, cells))
    ]
    if named_indexes:
        return max(named_indexes, key=lambda index: len(rows[index][1]))
    # A title is narrower than the table.
    index = next(i for i, (_, cells) in enumerate(rows) if len(cells) >= widths[len(widths) // 2])
    if not has_address[index]:
        return index
    first_index = has_address.index(True)
    return first_index - 1 if first_index else None


def _build_table(
    file: str, header: list[str] | None, rows: list[NumberedRow], notes: list[str]
) -> ListTable:
    if not rows:
        message = "the list has a header but no rows. Write one row per person."
        raise InputError.from_message(message, file, code="no_data_rows")
    width = max(len(cells) for _, cells in rows)
    names = [*(header or []), *[""] * (width - len(header or []))]
    columns: list[str] = []
    for number, name in enumerate(names, 1):
        column = name or f"Column {number}"
        while column in columns:
            column = f"{column} ({number})"
        columns.append(column)
    padded_rows = [(line, cells + [""] * (len(columns) - len(cells))) for line, cells in rows]
    return ListTable(file, columns, padded_rows, notes)
