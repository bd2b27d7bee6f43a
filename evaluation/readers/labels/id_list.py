"""Reading of the image ids of a test table, which need not have labels."""

from collections.abc import Sequence

from irmaboard.evaluation.id_paths import normalize_image_id
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.problems import InputError, ProblemCollector, quote_value
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.header_rules import HeaderRules
from irmaboard.evaluation.readers.labels.id_column import IdColumn
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.tables.header import Table, find_id_column_by_name, read_table
from irmaboard.evaluation.readers.tables.loader import load_file_tables
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme


def read_id_list(
    file: InputFile,
    schemes: Sequence[Scheme],
    limits: Limits,
    *,
    attribute_names: Sequence[str] = (),
) -> list[str]:
    """Return the ids of `file` in row order. `schemes` serve only to recognize the header.

    `attribute_names` are columns of cases, weights or metadata, which are not the ids.
    """
    table = _read_id_table(file, HeaderRules(schemes, attribute_names), limits)
    cells: StringColumn = table.columns[table.id_column]
    other_cells = cells[1:]
    if (
        not (table.header or _is_data([cells[0]]))
        and other_cells
        and all(_is_data([cell]) for cell in other_cells)
    ):
        message = (
            f"{quote_value(cells[0])} is not a numeric id like the others. If it is a header, "
            "write image_id."
        )
        raise InputError.from_message(
            message, table.file, int(table.line_numbers[0]), code="unrecognized_header"
        )
    images, problems = ImageIds.from_column(cells), ProblemCollector()
    id_column = IdColumn(table.file, cells, table.line_numbers, images, problems)
    id_column.check_unknown_ids(has_header=True)
    id_column.check_duplicate_ids()
    problems.raise_if_any()
    return images.names


def count_label_columns(
    file: InputFile, schemes: Sequence[Scheme], limits: Limits, attribute_names: Sequence[str]
) -> int:
    """Return how many non-empty columns of `file` are neither the ids nor `attribute_names`."""
    table = _read_id_table(file, HeaderRules(schemes, attribute_names), limits)
    attribute_keys = set(map(normalize_column_name, attribute_names))
    return sum(
        bool(column.non_empty_mask.any())
        for index, column in enumerate(table.columns)
        if index != table.id_column
        and not (table.header and normalize_column_name(table.header[index]) in attribute_keys)
    )


def _read_id_table(file: InputFile, rules: HeaderRules, limits: Limits) -> Table:
    def is_header(cells: list[str]) -> bool:
        return rules.is_header(cells) if cells[1:] else find_id_column_by_name(cells) is not None

    raw_table = max(load_file_tables(file, limits), key=len)
    if (
        raw_table.head_rows
        and len(first_row := raw_table.head_rows[0][1]) == 1
        and is_header(first_row)
    ):
        raw_table.join_single_cell_rows()
    return read_table(raw_table, is_header, _is_data, limits, find_id_column=rules.find_id_column)


def _is_data(cells: list[str]) -> bool:
    return normalize_image_id(cells[0]).isdigit()
