"""Reading and validation of a scheme's cost table: a matrix file, or a table in the manifest."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import unquote_cell
from irmaboard.evaluation.problems import InputError, format_values, quote_value
from irmaboard.evaluation.readers.datasets.manifest import MANIFEST_FILE_NAME
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.tables.header import reject_extra_cells
from irmaboard.evaluation.readers.tables.loader import load_file_tables
from irmaboard.evaluation.readers.tables.numbers import build_number_format_hint, parse_matrix
from irmaboard.evaluation.readers.tables.raw_table import RawTable
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import TreeScheme

#: {true class: {predicted class: cost}}. An absent entry is 0 on the diagonal, and otherwise 1.
type CostTable = dict[str, dict[str, float]]


def read_costs(
    source: InputFile | Mapping[str, Mapping[str, float]], scheme: Scheme, limits: Limits
) -> CostTable:
    """Return the entries of `source` that differ from the default, under canonical class names.

    A file is a matrix with a row for each true class and a column for each predicted class. Raises
    `InputError` for an unknown, repeated or missing class, and for a negative or infinite cost.
    """
    if not isinstance(scheme, TreeScheme) or scheme.is_multilabel:
        raise InputError.from_message(
            f"{scheme.name} cannot have costs, which need one named class per image. Remove them.",
            code="costs_not_supported",
        )
    if isinstance(source, InputFile):
        return _read_matrix(source, scheme, limits)
    table: CostTable = {}
    true_classes = _parse_classes(list(source), scheme, MANIFEST_FILE_NAME)
    for true_class, row in zip(true_classes, source.values(), strict=True):
        predicted_classes = _parse_classes(list(row), scheme, MANIFEST_FILE_NAME)
        for predicted_class, cost in zip(predicted_classes, row.values(), strict=True):
            if not 0 <= cost < math.inf:
                message = _describe_invalid_cost(str(cost), true_class, predicted_class)
                raise InputError.from_message(message, MANIFEST_FILE_NAME, code="invalid_cost")
            if cost != (true_class != predicted_class):
                table.setdefault(true_class, {})[predicted_class] = cost
    return table


def _read_matrix(file: InputFile, scheme: TreeScheme, limits: Limits) -> CostTable:
    raw_table = max(load_file_tables(file, limits), key=len)
    header_row, header_line, header = _find_header(raw_table)
    (names, *columns), line_numbers = raw_table.extract_body(header_row + 1)
    # R's write.table omits the corner cell.
    header = header if len(header) == len(columns) == len(names) else header[1:]
    predicted_classes = _parse_classes(header, scheme, file.name, [header_line] * len(header))
    true_classes = _parse_classes(list(names), scheme, file.name, line_numbers.tolist())
    layout = f"the header has {len(header)} classes"
    reject_extra_cells(file.name, columns[len(header) :], line_numbers, layout)
    inner_nodes = {label.rpartition("/")[0] for label in scheme.classes if not scheme.flat}
    for unit, classes in (("row", true_classes), ("column", predicted_classes[: len(columns)])):
        known_classes = inner_nodes.union(classes)
        if missing := [label for label in scheme.classes if label not in known_classes]:
            message = f"there is no {unit} for {format_values(missing, 'or')}. Add one for each."
            raise InputError.from_message(message, file.name, code="incomplete_cost_matrix")
    costs = parse_matrix(columns[: len(header)])
    for row, column in np.argwhere(~np.isfinite(costs) | (costs < 0))[:1].tolist():
        cell = columns[column][row]
        message = _describe_invalid_cost(cell, true_classes[row], predicted_classes[column])
        raise InputError.from_message(
            message + build_number_format_hint(cell),
            file.name,
            int(line_numbers[row]),
            code="invalid_cost",
        )
    table: CostTable = {}
    column_classes = np.array(predicted_classes[: costs.shape[1]])
    for true_class, values in zip(true_classes, costs, strict=True):
        if (differs := values != (column_classes != true_class)).any():
            entries = zip(column_classes[differs].tolist(), values[differs].tolist(), strict=True)
            table[true_class] = dict(entries)
    return table


def _find_header(raw_table: RawTable) -> tuple[int, int, list[str]]:
    """Return the row index, the line number and the cells of the header. Titles are skipped."""
    for row, (line, cells) in enumerate(raw_table.head_rows[: len(raw_table) - 1]):
        filled_count = sum(map(bool, cells))
        if filled_count >= max(2, raw_table.modal_width - 1) and (
            line not in raw_table.single_cell_lines
        ):
            last_index = max(index for index, cell in enumerate(cells) if cell)
            return row, line, cells[: last_index + 1]
    raise InputError.from_message(
        "a cost matrix has the predicted classes in its header, and a row for each true class.",
        raw_table.file,
        code="invalid_cost_matrix",
    )


def _parse_classes(
    cells: Sequence[str], scheme: Scheme, file: str, line_numbers: Sequence[int] = ()
) -> list[str]:
    classes: dict[str, None] = {}
    for index, cell in enumerate(cells):
        label, line = (
            scheme.parse_truth_or_none(cell),
            line_numbers[index] if line_numbers else None,
        )
        if label is None or label == scheme.clutter:
            message = (
                f"the costs name {quote_value(unquote_cell(cell))}, which is not a class of "
                f"{scheme.name}. Correct the name, or declare the class."
            )
            raise InputError.from_message(message, file, line, code="unknown_cost_class")
        if label in classes:
            message = f"the costs name {quote_value(label)} twice. Keep one."
            raise InputError.from_message(message, file, line, code="duplicate_cost_class")
        classes[label] = None
    return list(classes)


def _describe_invalid_cost(cell: str, true_class: str, predicted_class: str) -> str:
    return (
        f"{quote_value(cell)} is not a valid cost of predicting {quote_value(predicted_class)} "
        f"for {quote_value(true_class)}. Write a finite number that is 0 or more."
    )
