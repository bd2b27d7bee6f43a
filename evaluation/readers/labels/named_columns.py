"""Access by column name to an organizer's label table, whose schemes need not be known."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import (
    has_image_extension,
    is_id_like,
    normalize_column_name,
    normalize_token,
    strip_quotes,
    unquote_cell,
)
from irmaboard.evaluation.problems import InputError, format_values, quote_value
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.column_names import is_label_column_name
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.readers.tables.header import (
    Table,
    find_header,
    find_id_column_among_attributes,
    find_id_column_by_name,
    is_ambiguous_id_name,
    is_index_name,
    read_table,
)
from irmaboard.evaluation.readers.tables.loader import load_file_tables
from irmaboard.evaluation.readers.tables.numbers import is_binary_column
from irmaboard.evaluation.readers.tables.raw_table import RawTable
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.irma import build_irma_schemes

_IS_PUBLIC = {"1": True, "true": True, "public": True, "0": False, "false": False, "private": False}
#: How R, pandas, spreadsheets and databases write a missing value.
_MISSING_VALUES = ("na", "n/a", "#n/a", "nan", "none", "null", "\\n")


@dataclass(frozen=True)
class NamedColumns:
    """The id column of a table, and its other columns by name."""

    file: str
    ids: StringColumn
    #: The columns by name, excluding the id column and any index column.
    cells: dict[str, StringColumn]
    legacy_encoding: str

    def find_column(self, name: str) -> StringColumn | None:
        """Return the column `name`, ignoring case and punctuation, or None."""
        matches = (
            cells
            for key, cells in self.cells.items()
            if normalize_column_name(key) == normalize_column_name(name)
        )
        return next(matches, None)

    def get_values(self, name: str, hint: str = "") -> list[str]:
        """Return the unquoted cells of the column `name`.

        Raises `InputError`, with `hint` appended to the message, if there is no such column.
        """
        column = self.find_column(name)
        if column is None:
            message = f"there is no column {quote_value(name)}. {self.describe_columns()}{hint}"
            raise InputError.from_message(message, self.file, code="column_not_found")
        return list(map(unquote_cell, column))

    def describe_columns(self) -> str:
        return f"Apart from the ids, the table has {format_values(list(self.cells)) or 'none'}."

    def list_binary_columns(self) -> list[str]:
        return [name for name, cells in self.cells.items() if is_binary_column(cells)]

    def get_values_for_images(self, name: str, image_ids: Sequence[str]) -> list[str]:
        """Return the column `name` in the order of `image_ids`, which must all have a row."""
        rows = ImageIds.from_column(self.ids).find_indexes(image_ids)
        if UNKNOWN_INDEX in rows:
            message = "the id column is ambiguous. Name it image_id."
            raise InputError.from_message(message, self.file, code="ambiguous_id_column")
        cells = self.get_values(name)
        return [cells[row] for row in rows]


def read_named_columns(
    file: InputFile,
    known_names: Sequence[str],
    limits: Limits,
    *,
    attribute_names: Sequence[str] = (),
) -> NamedColumns:
    """Return the columns of the first table in `file` that has a header, or raise `InputError`.

    `known_names` are column names that the header is known to have. They help to locate it.
    `attribute_names` are known too, and are the id column only if no other column can be.
    """
    raw_tables = load_file_tables(file, limits)
    for raw_table in raw_tables:
        if raw_table.head_rows and len(raw_table.head_rows[0][1]) == 2:
            raw_table.join_rows_with_empty_cells()
    rules = _NamedHeaderRules(raw_tables, known_names, attribute_names)
    for is_header in (rules.has_known_name, rules.is_row_before_data):
        for raw_table in raw_tables:
            if not find_header(raw_table, is_header, _is_data)[0]:
                continue
            table = read_table(
                raw_table, is_header, _is_data, limits, find_id_column=rules.find_id_column
            )
            id_column = 0 if _has_labels_under_id_name(table) else table.id_column
            cells = {
                strip_quotes(name): table.columns[index]
                for index, name in enumerate(table.header or ())
                if index != id_column and not is_index_name(name)
            }
            return NamedColumns(
                table.file, table.columns[id_column], cells, raw_table.legacy_encoding
            )
    message = "the table has no header. Add one, such as image_id,label."
    raise InputError.from_message(message, file.name, code="missing_header")


def parse_public_column(columns: NamedColumns, name: str, image_ids: Sequence[str]) -> BoolArray:
    """Return a mask of the `image_ids` that the column `name` marks as public."""
    cells = list(map(normalize_token, columns.get_values_for_images(name, image_ids)))
    if invalid_cells := [cell for cell in cells if cell not in _IS_PUBLIC]:
        message = (
            f"{quote_value(invalid_cells[0])} is not a valid value for the column "
            f"{quote_value(name)}. Write 1 for a public image, or 0."
        )
        raise InputError.from_message(message, columns.file, code="invalid_public_flag")
    return np.array([_IS_PUBLIC[cell] for cell in cells])


def parse_patient_column(columns: NamedColumns, name: str, image_ids: Sequence[str]) -> list[str]:
    """Return the patient of each of `image_ids` as written, or "" for a missing value."""
    return [
        "" if cell.lower() in _MISSING_VALUES else cell
        for cell in columns.get_values_for_images(name, image_ids)
    ]


class _NamedHeaderRules:
    """Recognizes the header of `raw_tables` without knowing which labels are valid."""

    def __init__(
        self,
        raw_tables: Sequence[RawTable],
        known_names: Sequence[str],
        attribute_names: Sequence[str],
    ) -> None:
        self._known_keys = set(map(normalize_column_name, [*known_names, *attribute_names]))
        self._label_keys = set(map(normalize_column_name, known_names))
        self._attribute_names = attribute_names
        self._irma_schemes = build_irma_schemes()
        #: The rows that follow a row of the same width.
        self._continuation_rows: list[list[str]] = []
        self._row_before_data: list[str] | None = None
        for raw_table in raw_tables:
            for (line, row), (_, next_row) in pairwise(raw_table.head_rows):
                if len(row) == len(next_row) and line not in raw_table.single_cell_lines:
                    self._continuation_rows.append(next_row)
                if self._row_before_data is None and _is_data(next_row):
                    self._row_before_data = row

    def find_id_column(self, names: list[str]) -> int | None:
        keys = map(normalize_column_name, names)
        label_indexes = {index for index, key in enumerate(keys) if key in self._label_keys}
        return find_id_column_among_attributes(names, label_indexes, self._attribute_names)

    def has_known_name(self, cells: list[str]) -> bool:
        """Return whether `cells` is a header that names an id column or a label column."""
        if len(cells) < 2:
            return False
        id_column = find_id_column_by_name(cells)
        # The number is a scheme in `2008,image_id`, but an image id in `17,name`.
        if _is_data(cells) and (id_column is None or not self._is_label_name(cells[0])):
            return False
        if cells in self._continuation_rows:
            # After a row of the same width, `rex,image` is more likely an image of class `image`.
            has_id_name = id_column is not None and (
                id_column == 0 or not is_ambiguous_id_name(cells[id_column])
            )
            return has_id_name or any(map(self._is_known_name, cells))
        return id_column is not None or any(map(self._is_label_name, cells[1:]))

    def is_row_before_data(self, cells: list[str]) -> bool:
        """Return whether `cells` precedes the first data row, and follows no row of its width."""
        return (
            cells == self._row_before_data
            and cells not in self._continuation_rows
            and not _is_data(cells)
        )

    def _is_known_name(self, cell: str) -> bool:
        return normalize_column_name(cell) in self._known_keys

    def _is_label_name(self, cell: str) -> bool:
        return self._is_known_name(cell) or is_label_column_name(cell, self._irma_schemes)


def _is_data(cells: list[str]) -> bool:
    return not is_index_name(cells[0]) and is_id_like(cells[0])


def _has_labels_under_id_name(table: Table) -> bool:
    """Return whether, with a header such as `photo,name`, only the first column can be the ids."""
    if len(table.columns) != 2 or table.id_column != 1:
        return False
    first, second = table.columns
    if len(first.labels.vocabulary) < len(first) or has_image_extension(second[0]):
        return False
    return len(second.labels.vocabulary) < len(second) or has_image_extension(first[0])
