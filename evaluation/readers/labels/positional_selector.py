"""Selection of the columns of a table without a header. Ambiguity is an error."""

import numpy as np

from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import InputError, format_values, join_words, quote_value
from irmaboard.evaluation.readers.labels.class_columns import ClassColumns
from irmaboard.evaluation.readers.labels.column_reader import ColumnReader, ColumnSelection
from irmaboard.evaluation.readers.labels.scheme_resolver import is_plausible_label_column
from irmaboard.evaluation.readers.tables.header import reject_extra_cells
from irmaboard.evaluation.readers.tables.numbers import is_binary_column, parse_matrix
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import TreeScheme

_SAMPLE_ROW_COUNT = 1000


class PositionalSelector(ColumnReader):
    """Reads an id followed by a label, a label and a confidence, a list, or a score per class."""

    def select_columns(self) -> ColumnSelection:
        """Return the labels of one scheme. Raises `InputError` if the columns are ambiguous."""
        table = self.table
        if len(table.columns) < 2:
            message = "there is only one column. Write an image id, then its label, on each line."
            line = int(table.line_numbers[0])
            raise InputError.from_message(message, table.file, line, code="missing_label_column")
        counts = [int(column[:_SAMPLE_ROW_COUNT].non_empty_mask.sum()) for column in table.columns]
        width = sum(2 * count > counts[0] for count in counts)
        if len(table.columns) > 2 and (selection := self._select_lists()):
            return selection
        if width == 3 and (selection := self._select_label_with_confidence()):
            return selection
        if width > 2:
            return self._select_unnamed_confidences(width - 1)
        reject_extra_cells(
            table.file, table.columns[2:], table.line_numbers, "a row has an id and a label"
        )
        scheme = self._choose_scheme_of_column(1)
        return ColumnSelection({scheme: self._read_column(1, scheme)})

    def _select_lists(self) -> ColumnSelection | None:
        """Return the classes after each id as a ranking or a set, if a scheme takes one."""
        candidates = [scheme for scheme in self.resolver.schemes if self._can_be_lists(scheme)]
        if (
            not candidates
            or (scheme := self._resolve_scheme(candidates.__contains__)) not in candidates
        ):
            return None
        cells = self._read_list_columns(range(1, len(self.table.columns)), scheme)
        form = "a set" if scheme.is_multilabel else "a ranking"
        note = f"The classes after each id were taken as {form}."
        return ColumnSelection({scheme: cells}, notes=[note])

    def _can_be_lists(self, scheme: Scheme) -> bool:
        if not scheme.is_multilabel and self._get_kind(scheme) is not PredictionKind.RANKED_LABELS:
            return False
        samples = [column[:_SAMPLE_ROW_COUNT] for column in self.table.columns[1:]]
        if (
            isinstance(scheme, TreeScheme)
            and len(samples) == len(scheme.classes)
            and (all(map(is_binary_column, samples)) or _has_repeats_in_rows(samples))
        ):
            return False
        cells = [column[column.non_empty_mask] for column in samples[:2]]
        return all(is_plausible_label_column(scheme, column) for column in cells if len(column))

    def _select_label_with_confidence(self) -> ColumnSelection | None:
        """Return the second column if it has labels, and the third has confidences in them."""
        table = self.table
        values = parse_matrix(table.columns[1:3])
        confidences = values[np.isfinite(values[:, 1]), 1]
        if self.is_truth or 2 * len(confidences) <= len(values):
            return None
        # A column of other integers could be the labels of a second scheme.
        if not ((confidences % 1).any() or (confidences == 1).all()):
            return None
        candidates = [
            scheme
            for scheme in self.resolver.schemes
            if is_plausible_label_column(scheme, table.columns[1])
        ]
        has_two_classes = any(len(scheme.classes) == 2 for scheme in self.resolver.flat_schemes)
        sums = values[np.isfinite(values[:, 1])].sum(axis=1)
        if not candidates or (has_two_classes and np.allclose(sums, 1, atol=0.02)):
            return None
        scheme = self._resolve_scheme(candidates.__contains__)
        if scheme.is_multilabel:
            return None
        layout = "a row has an id, a label and a confidence"
        reject_extra_cells(table.file, table.columns[3:], table.line_numbers, layout)
        note = "Its third column was taken as a confidence, which is not scored."
        return ColumnSelection({scheme: table.columns[1]}, notes=[note])

    def _select_unnamed_confidences(self, value_count: int) -> ColumnSelection:
        table = self.table
        candidates = [
            scheme for scheme in self.resolver.flat_schemes if len(scheme.classes) == value_count
        ]
        if not candidates:
            raise self._build_missing_header_error(value_count)
        expected_layout = f"a row has an id and {value_count} confidences"
        reject_extra_cells(
            table.file, table.columns[value_count + 1 :], table.line_numbers, expected_layout
        )
        scheme = self._resolve_scheme(candidates.__contains__)
        if not isinstance(scheme, TreeScheme) or scheme not in candidates:
            raise self._build_value_count_error(value_count, scheme)
        class_columns = ClassColumns.from_declared_order(scheme)
        if not scheme.has_declared_order or class_columns.can_hold_labels(table):
            example = ",".join(["image_id", *scheme.classes[:3], *["..."] * (value_count > 3)])
            message = (
                f"there are {value_count} values per row, but no header says which class each is "
                f"for. Add one that names the columns in your order, as in {quote_value(example)}."
            )
            line = int(table.line_numbers[0])
            raise InputError.from_message(message, table.file, line, code="missing_class_header")
        note = f"Its columns were taken in the class order {_describe_order(scheme)}."
        return ColumnSelection({scheme: self._read_class_columns(class_columns)}, notes=[note])

    def _build_missing_header_error(self, value_count: int) -> InputError:
        header = ",".join(["image_id", *(scheme.name for scheme in self.resolver.schemes)])
        counts = [
            str(len(scheme.classes))
            for scheme in self.resolver.flat_schemes
            if scheme.has_declared_order
        ]
        confidence_option = (
            f", or an id and {join_words(counts, 'or')} confidences" if counts else ""
        )
        message = (
            f"there are {value_count + 1} columns but no header that names them. Add one, as in "
            f"{header}, or write an id and one label per line{confidence_option}."
        )
        return InputError.from_message(
            message, self.table.file, int(self.table.line_numbers[0]), code="missing_header"
        )


def _has_repeats_in_rows(columns: list[StringColumn]) -> bool:
    """Return whether a row has one value twice, as counts of votes do and lists do not."""
    rows = ([cell for cell in row if cell] for row in zip(*columns, strict=True))
    return any(len(set(row)) < len(row) for row in rows)


def _describe_order(scheme: TreeScheme) -> str:
    if scheme.classes == tuple(map(str, range(1, len(scheme.classes) + 1))):
        return f"1 to {len(scheme.classes)}"
    return format_values(scheme.classes)
