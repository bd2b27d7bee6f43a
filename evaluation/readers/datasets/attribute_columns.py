"""Reading and validation of a label table's case, weight, metadata and subgroup columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import normalize_token
from irmaboard.evaluation.problems import (
    InputError,
    Problem,
    ProblemCollector,
    quote_id,
    quote_value,
)
from irmaboard.evaluation.readers.labels.named_columns import NamedColumns, parse_patient_column
from irmaboard.evaluation.readers.tables.numbers import build_number_format_hint, parse_matrix
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.row_attributes import RowAttributes


@dataclass(frozen=True)
class AttributeColumns:
    """The names of the columns of a label table that become its `RowAttributes`."""

    case: str = ""
    weight: str = ""
    metadata: Sequence[str] = ()
    subgroups: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return list(filter(None, (self.case, self.weight, *self.metadata, *self.subgroups)))


def read_row_attributes(
    columns: NamedColumns, names: AttributeColumns, image_ids: Sequence[str]
) -> RowAttributes:
    """Return the columns `names` in the order of `image_ids`, or raise `InputError`."""
    return RowAttributes(
        _parse_cases(columns, names.case, image_ids) if names.case else [],
        _parse_weights(columns, names.weight, image_ids) if names.weight else [],
        {name: columns.get_values_for_images(name, image_ids) for name in names.metadata},
        {name: parse_patient_column(columns, name, image_ids) for name in names.subgroups},
    )


def require_one_value_per_case(
    cases: Sequence[str], image_ids: Sequence[str], columns: Mapping[str, Labels], file: str
) -> None:
    """Raise `InputError` for each image that differs in one of `columns` from its case's first."""
    _, first_rows, case_indexes = np.unique(cases, return_index=True, return_inverse=True)
    problems = ProblemCollector()
    for name, column in columns.items():
        conflicts = _list_case_conflicts(column, first_rows[case_indexes])
        problems.add_problems(
            (
                Problem(
                    f"in case {quote_id(cases[row])}, {name} is "
                    f"{quote_value(column.get_label(first_row))} for image "
                    f"{quote_id(image_ids[first_row])}, but {quote_value(column.get_label(row))} "
                    f"for image {quote_id(image_ids[row])}. Give all images of a case one value.",
                    file,
                    code="inconsistent_case",
                )
                for first_row, row in conflicts
            ),
            len(conflicts),
        )
    problems.raise_if_any()


def _list_case_conflicts(column: Labels, first_rows: IntArray) -> list[tuple[int, int]]:
    rows = np.flatnonzero(column.index != column.index[first_rows])
    return list(zip(first_rows[rows].tolist(), rows.tolist(), strict=True))


def _parse_cases(columns: NamedColumns, name: str, image_ids: Sequence[str]) -> list[str]:
    """Return each image's case. Two spellings of one number are ambiguous, and are refused."""
    cells = parse_patient_column(columns, name, image_ids)
    problems = ProblemCollector()
    missing_ids = [image_id for image_id, cell in zip(image_ids, cells, strict=True) if not cell]
    problems.add_problems(
        (
            Problem(
                f"image {quote_id(image_id)} has no value in {quote_value(name)}. Write its case.",
                columns.file,
                code="empty_case",
            )
            for image_id in missing_ids
        ),
        len(missing_ids),
    )
    problems.raise_if_any()
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        key = normalize_token(cell)
        if key.isdigit() and spellings.setdefault(key, cell) != cell:
            raise InputError.from_message(
                f"the cases {quote_id(spellings[key])} and {quote_id(cell)} differ only in "
                "spelling. Use one spelling, or rename one of them.",
                columns.file,
                code="inconsistent_case_spelling",
            )
    return cells


def _parse_weights(columns: NamedColumns, name: str, image_ids: Sequence[str]) -> list[float]:
    cells = columns.get_values_for_images(name, image_ids)
    weights = parse_matrix([StringColumn.from_strings(cells)])[:, 0]
    invalid_rows, problems = (
        np.flatnonzero(~np.isfinite(weights) | (weights < 0)),
        ProblemCollector(),
    )
    problems.add_problems(
        (
            Problem(
                f"for image {quote_id(image_ids[row])}, {quote_value(cells[row])} in "
                f"{quote_value(name)} is not a weight. Write a finite number that is 0 or more."
                + build_number_format_hint(cells[row]),
                columns.file,
                code="invalid_weight",
            )
            for row in invalid_rows.tolist()
        ),
        len(invalid_rows),
    )
    problems.raise_if_any()
    if not weights.any():
        message = f"every weight in {quote_value(name)} is 0. Give some images a positive weight."
        raise InputError.from_message(message, columns.file, code="all_weights_zero")
    # Adding 0 turns -0.0 into 0.0.
    values: list[float] = (weights + 0.0).tolist()
    return values
