"""Extraction of the id column and the label columns from the files of a run or a truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, IntArray
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import InputError, ProblemCollector
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.column_reader import SchemeCells
from irmaboard.evaluation.readers.labels.column_selector import ColumnSelector
from irmaboard.evaluation.readers.labels.header_rules import HeaderRules
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.readers.labels.positional_selector import PositionalSelector
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.readers.tables.header import (
    Table,
    find_header,
    is_plausible_id_column,
    read_table,
)
from irmaboard.evaluation.readers.tables.loader import load_tables
from irmaboard.evaluation.readers.tables.raw_table import RawTable
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme

_MIN_KNOWN_FRACTION = 0.5
_MAX_CASE_COLUMN_INDEX = 10


@dataclass(frozen=True)
class LabelTable:
    """The ids and labels of one text file or worksheet, before they are validated."""

    file: str
    ids: StringColumn
    line_numbers: IntArray
    has_header: bool
    cells: dict[Scheme, SchemeCells]
    ignored_columns: tuple[str, ...]
    #: Sentences for the user that state each assumption about the columns.
    notes: tuple[str, ...]
    legacy_encoding: str
    #: What an id stands for, as messages call it.
    unit: str


def read_label_tables(
    files: Sequence[InputFile],
    resolver: SchemeResolver,
    limits: Limits,
    problems: ProblemCollector,
    *,
    run_images: ImageIds | None = None,
    required_kinds: Mapping[str, PredictionKind] | None = None,
    attribute_names: Sequence[str] = (),
) -> list[LabelTable]:
    """Return the readable tables of `files`, and add the errors of the others to `problems`.

    `run_images` are the images that a run must label. If it is None, `files` contain true labels.
    `required_kinds` and `attribute_names` are as in `read_run` and `read_true_labels`.
    """
    if not files:
        raise InputError.from_message("No file was given. Choose one or more.", code="no_file")
    reader = _LabelTableReader(resolver, limits, run_images, required_kinds or {}, attribute_names)
    raw_tables = [
        raw_table
        for sheets in load_tables(files, limits)
        for raw_table in reader.select_label_sheets(sheets)
    ]
    tables = []
    for raw_table in raw_tables:
        try:
            tables.append(reader.read_labels(raw_table, is_only_table=len(raw_tables) == 1))
        except InputError as error:
            problems.add_error(error)
    return tables


class _LabelTableReader:
    def __init__(
        self,
        resolver: SchemeResolver,
        limits: Limits,
        run_images: ImageIds | None,
        required_kinds: Mapping[str, PredictionKind],
        attribute_names: Sequence[str],
    ) -> None:
        self.resolver, self.limits, self.run_images = resolver, limits, run_images
        self.required_kinds = required_kinds
        self.attribute_keys = set(map(normalize_column_name, attribute_names))
        self.rules = HeaderRules(
            resolver.known_schemes,
            attribute_names,
            None if run_images is None else self._is_known_id,
        )

    def select_label_sheets(self, sheets: list[RawTable]) -> list[RawTable]:
        """Return the `sheets` that have a header or labels, or the first one if none has."""
        if len(sheets) == 1:
            return sheets
        label_sheets = [
            raw_table
            for raw_table in sheets
            if any(self.rules.is_data(cells) for _, cells in raw_table.head_rows)
            or find_header(raw_table, self.rules.is_header, self.rules.is_data)[0]
        ]
        return label_sheets or sheets[:1]

    def read_labels(self, raw_table: RawTable, *, is_only_table: bool) -> LabelTable:
        if self.run_images is not None:
            raw_table.resolve_comments(self._find_row_starts)
        if any(scheme.is_multilabel for scheme in self.resolver.schemes):
            raw_table.join_rows_with_empty_cells()
        table = read_table(
            raw_table,
            self.rules.is_header,
            self.rules.is_data,
            self.limits,
            are_ids=self._are_ids,
            lacks_ids=self.rules.has_only_scheme_names,
            find_id_column=self.rules.find_id_column,
        )
        table = self._locate_case_ids(table)
        arguments = (
            table,
            self.resolver,
            self.run_images is None,
            is_only_table,
            self.required_kinds,
            self.limits,
        )
        selection = (
            PositionalSelector(*arguments)
            if table.header is None
            else ColumnSelector(*arguments, self.rules.scheme_by_key, self.attribute_keys)
        ).select_columns()
        ignored_columns = tuple(
            name[:60]
            for index, name in enumerate(table.header or ())
            if name and index != table.id_column and index not in selection.used_indexes
        )
        return LabelTable(
            table.file,
            table.columns[table.id_column],
            table.line_numbers,
            table.header is not None,
            selection.cells,
            ignored_columns,
            tuple(selection.notes),
            raw_table.legacy_encoding,
            table.unit,
        )

    def _is_known_id(self, cell: str) -> bool:
        return self._count_known_ids([cell]) > 0

    def _count_known_ids(self, cells: Sequence[str]) -> int:
        if self.run_images is None:
            return 0
        return int(np.count_nonzero(self.run_images.find_indexes(cells) != UNKNOWN_INDEX))

    def _are_ids(self, column: StringColumn) -> bool:
        """Return whether `column`, which follows row numbers, has the ids instead of labels."""
        return is_plausible_id_column(column) and (
            self.run_images is None
            or self._count_known_ids(column) > _MIN_KNOWN_FRACTION * len(column)
        )

    def _locate_case_ids(self, table: Table) -> Table:
        """Return `table` with the column of case ids as its id column, whatever its name."""
        if self.run_images is None or self.run_images.unit != "case":
            return table
        table = replace(table, unit=self.run_images.unit)
        if table.header is None:
            return table
        for index in (table.id_column, *range(min(len(table.columns), _MAX_CASE_COLUMN_INDEX))):
            sample = table.columns[index][:100]
            if 2 * self._count_known_ids(sample.labels.vocabulary) > len(sample):
                return replace(table, id_column=index)
        return table

    def _find_row_starts(self, cells: StringColumn) -> BoolArray:
        """Return which of `cells`, which all start with `#`, are an image id or a label."""
        assert self.run_images is not None
        labels = cells.labels
        is_label = np.array(list(map(self.rules.is_label, labels.vocabulary)))[labels.index]
        is_row_start: BoolArray = is_label | (self.run_images.find_indexes(cells) != UNKNOWN_INDEX)
        return is_row_start
