"""The base of the column selectors: resolves the scheme of columns, and reads their content."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.prediction_columns import PredictionColumn, PredictionKind
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.labels.binary_scores import is_score_column, read_binary_scores
from irmaboard.evaluation.readers.labels.class_columns import ClassColumns
from irmaboard.evaluation.readers.labels.class_values import (
    read_class_scores,
    read_indicator_columns,
)
from irmaboard.evaluation.readers.labels.list_columns import (
    has_ranked_lists,
    read_label_sets,
    read_ranked_labels,
)
from irmaboard.evaluation.readers.labels.scheme_resolver import (
    SchemeResolver,
    is_plausible_label_column,
)
from irmaboard.evaluation.readers.tables.header import Table
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme

#: A column of labels that are not parsed yet, or values that are validated. One entry per row.
type SchemeCells = StringColumn | PredictionColumn


@dataclass
class ColumnSelection:
    """The label columns that were selected from one table."""

    cells: dict[Scheme, SchemeCells] = field(default_factory=dict)
    used_indexes: set[int] = field(default_factory=set)
    #: Sentences for the user that state each assumption made.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ColumnReader:
    """Reads columns of `table` in the schemes of `resolver`."""

    table: Table
    resolver: SchemeResolver
    #: Whether the table contains true labels, not predictions.
    is_truth: bool
    #: Whether `table` is the only table of its run or truth.
    is_only_table: bool
    #: By scheme name. A scheme that is not listed needs labels.
    required_kinds: Mapping[str, PredictionKind]
    limits: Limits

    def _get_kind(self, scheme: Scheme) -> PredictionKind:
        return self.required_kinds.get(scheme.name, PredictionKind.LABELS)

    def _read_column(self, index: int, scheme: Scheme) -> SchemeCells:
        """Return the content of one column: labels, scores in a binary scheme, or ranked lists."""
        if self._has_binary_scores(index, scheme):
            return read_binary_scores(self.table, index, scheme, self._get_kind(scheme))
        if self._has_ranked_lists(index, scheme):
            return read_ranked_labels(self.table, [index], scheme, self.limits)
        return self.table.columns[index]

    def _read_list_columns(self, indexes: Sequence[int], scheme: Scheme) -> SchemeCells:
        if isinstance(scheme, MultiLabelScheme):
            return read_label_sets(self.table, indexes, scheme)
        return read_ranked_labels(self.table, indexes, scheme, self.limits)

    def _read_class_columns(self, match: ClassColumns) -> SchemeCells:
        if self.is_truth:
            return read_indicator_columns(self.table, match)
        return read_class_scores(self.table, match, self._get_kind(match.scheme))

    def _has_binary_scores(self, index: int, scheme: Scheme) -> bool:
        kind = self._get_kind(scheme)
        return not self.is_truth and is_score_column(self.table, index, scheme, kind)

    def _has_ranked_lists(self, index: int, scheme: Scheme) -> bool:
        return not (self.is_truth or scheme.is_multilabel) and has_ranked_lists(
            self.table.columns[index], scheme, self._get_kind(scheme)
        )

    def _choose_scheme_of_column(self, index: int) -> Scheme:
        return self._resolve_scheme(
            lambda scheme: (
                len(self.resolver.schemes) == 1
                or is_plausible_label_column(scheme, self.table.columns[index])
                or self._has_binary_scores(index, scheme)
                or self._has_ranked_lists(index, scheme)
            )
        )

    def _resolve_scheme(self, is_compatible: Callable[[Scheme], bool]) -> Scheme:
        return self.resolver.resolve_scheme(
            self.table.file, is_compatible, is_only_file=self.is_only_table
        )

    def _build_error(self, message: str, *, code: str) -> InputError:
        return InputError.from_message(message, self.table.file, self.table.header_line, code=code)

    def _build_value_count_error(self, value_count: int, scheme: Scheme) -> InputError:
        return self._build_error(
            f"rows of {value_count} values do not fit {scheme.name}. Write one label per row, or "
            "one confidence per class under a header that names the classes.",
            code="wrong_value_count",
        )
