"""Reading of a feature table: an image id and numeric features in each row."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import strip_quotes
from irmaboard.evaluation.problems import InputError, Problem, ProblemCollector, quote_value
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.column_names import is_label_column_name
from irmaboard.evaluation.readers.labels.id_column import IdColumn
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.readers.labels.scheme_resolver import is_valid_prediction
from irmaboard.evaluation.readers.tables.header import (
    Table,
    find_id_column_by_name,
    is_index_name,
    is_row_counter,
    read_table,
)
from irmaboard.evaluation.readers.tables.loader import load_file_tables
from irmaboard.evaluation.readers.tables.numbers import (
    build_number_format_hint,
    parse_matrix,
    parse_number,
)
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme

_YEAR_SUFFIX = re.compile(r"[0-9]{4}$")
_NUMERIC_KEYWORDS = ("nan", "na", "n/a", "null", "none", "inf", "infinity", "true", "false")


def read_features(
    file: InputFile, images: ImageIds, schemes: Sequence[Scheme], limits: Limits
) -> NDArray[np.float32]:
    """Return the feature matrix of `read_named_features`, without the names."""
    return read_named_features(file, images, schemes, limits)[1]


def read_named_features(
    file: InputFile, images: ImageIds, schemes: Sequence[Scheme], limits: Limits
) -> tuple[list[str], NDArray[np.float32]]:
    """Return the feature names and a matrix of shape (len(images), n_features).

    The names are empty if the table has no header. The rows follow the order of `images`, and rows
    for other images are ignored. Raises `InputError` for a missing or duplicate image, a value that
    is not finite, or a column with labels of one of `schemes`.
    """
    raw_tables = load_file_tables(file, limits)
    for raw_table in raw_tables:
        raw_table.resolve_comments(lambda cells: images.find_indexes(cells) != UNKNOWN_INDEX)
    data_tables = [
        raw_table
        for raw_table in raw_tables
        if any(_is_data(cells) for _, cells in raw_table.head_rows)
    ]
    if len(data_tables) > 1:
        raise InputError.from_message(
            "the file contains several tables. Keep only the feature table.",
            file.name,
            code="multiple_feature_tables",
        )

    def are_ids(cells: Sequence[str]) -> bool:
        return len(set(images.find_indexes(cells).tolist()) - {UNKNOWN_INDEX}) == len(images)

    table = read_table((data_tables or raw_tables)[0], _is_header, _is_data, limits, are_ids)
    feature_indexes = _select_feature_columns(table, schemes)
    columns = [table.columns[i] for i in feature_indexes]
    if not columns:
        raise InputError.from_message(
            "the table has no feature columns. Write an id, then numbers, on each line.",
            table.file,
            code="no_feature_columns",
        )
    problems = ProblemCollector()
    id_cells = table.columns[table.id_column]
    id_column = IdColumn(
        table.file, id_cells, table.line_numbers, images, problems, has_other_images=True
    )
    id_column.check_any_id_matches()
    id_column.check_duplicate_ids()
    id_column.check_missing_ids(np.ones(len(images), bool), "Add a row with its features.")
    with np.errstate(over="ignore"):
        values = parse_matrix(columns).astype(np.float32)
    invalid_indexes = np.argwhere(~np.isfinite(values))

    def build_problem(row: int, column: int) -> Problem:
        cell, image_id = quote_value(columns[column][row]), quote_value(id_column.cells[row])
        message = f"for image {image_id}, {cell} is not a finite number. Correct the value."
        hint = build_number_format_hint(columns[column][row])
        return Problem(
            message + hint, table.file, int(table.line_numbers[row]), code="invalid_feature_value"
        )

    problems.add_problems(
        (build_problem(*indexes) for indexes in invalid_indexes), len(invalid_indexes)
    )
    problems.raise_if_any()
    names = [strip_quotes(table.header[i]) for i in feature_indexes] if table.header else []
    return names, values.take(id_column.row_of_image, axis=0)


def _select_feature_columns(table: Table, schemes: Sequence[Scheme]) -> list[int]:
    """Return the indexes of the feature columns. Raises `InputError` for a label column."""
    if table.header is None:
        return list(range(1, len(table.columns)))
    names = {index: name for index, name in enumerate(table.header) if index != table.id_column}
    counts = Counter(names.values())
    for index, name in names.items():
        # In a series of numbered features, 2005 or x2005 is not the column of a scheme.
        previous_name = _YEAR_SUFFIX.sub("2004", name)
        is_in_series = counts[name] == 1 and name != previous_name and previous_name in counts
        has_label_name = is_label_column_name(name, schemes) and not is_in_series
        if has_label_name or _contains_labels(table, index, schemes):
            message = (
                f"{quote_value(name)} is a label column, which would leak the true labels. "
                "Remove it."
            )
            raise InputError.from_message(
                message, table.file, table.header_line, code="label_column_in_features"
            )
    return [
        index
        for index, name in names.items()
        if not is_index_name(name)
        and find_id_column_by_name([name]) is None
        and not (index < table.id_column and is_row_counter(table.columns[index]))
        and not _is_text_column(table.columns[index])
    ]


def _contains_labels(table: Table, column: int, schemes: Sequence[Scheme]) -> bool:
    cell = table.columns[column][0]
    return math.isnan(parse_number(cell)) and any(
        is_valid_prediction(scheme, cell) for scheme in schemes
    )


def _is_text_column(column: StringColumn) -> bool:
    """Return whether `column` is free text. Values such as NaN and True do not count as text."""
    cells = (strip_quotes(cell).lower() for cell in column)
    is_text = all(
        not text or (text[0].isalpha() and text not in _NUMERIC_KEYWORDS) for text in cells
    )
    return is_text and bool(column.non_empty_mask.any())


def _is_header(cells: list[str]) -> bool:
    if len(cells) < 2:
        return False
    if is_index_name(cells[0]) and cells[1:3] == ["0", "1"]:
        return True
    has_name_first = is_index_name(cells[0]) or not any(map(str.isdigit, cells[0]))
    has_only_names = has_name_first and all(not cell or cell[0].isalpha() for cell in cells[1:])
    return has_only_names or find_id_column_by_name(cells) is not None


def _is_data(cells: list[str]) -> bool:
    return any(not math.isnan(parse_number(cell)) for cell in cells[1:5])
