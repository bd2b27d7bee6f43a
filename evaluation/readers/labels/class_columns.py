"""Matching of the columns of a table to the classes of a scheme."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.normalization import normalize_token
from irmaboard.evaluation.problems import InputError, format_values, quote_value
from irmaboard.evaluation.readers.labels.class_names import (
    match_class,
    match_qualified_class,
    strip_affixes,
)
from irmaboard.evaluation.readers.labels.scheme_resolver import is_valid_prediction
from irmaboard.evaluation.readers.tables.header import Table
from irmaboard.evaluation.readers.tables.numbers import (
    convert_booleans,
    is_binary_column,
    parse_matrix,
)
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import TreeScheme

#: A row with this many class names is a header, regardless of its other cells.
_MIN_HEADER_CLASSES = 4


@dataclass(frozen=True)
class ClassColumns:
    """The mapping between the columns of a table and the classes of `scheme`.

    A tree needs a column for each leaf. A code scheme has too many codes to need one for each.
    """

    scheme: Scheme
    #: Pairs of a class, or the clutter marker, and a column index, in the order of the columns.
    matches: Sequence[tuple[str, int]]
    #: Column names that contain a class number which `scheme` does not have.
    unknown_class_names: Sequence[str] = ()

    @classmethod
    def from_header(
        cls, names: Sequence[str], scheme: Scheme, id_column: int | None = None
    ) -> ClassColumns:
        """Match the column `names`, except that at index `id_column`, to the classes of `scheme`.

        Names such as `grade/2` take precedence, so that schemes in one table can share classes.
        """
        columns = [(index, name) for index, name in enumerate(names) if index != id_column]
        qualified = [
            (label, index)
            for index, name in columns
            if (label := match_qualified_class(name, scheme))
        ]
        # One score column is enough for two classes.
        if len(qualified) >= (1 if len(_list_required_classes(scheme)) == 2 else 2):
            return cls(scheme, qualified)
        matches, unknown_names = qualified, []
        has_numbered_classes = any(map(str.isdigit, _list_required_classes(scheme)))
        for index, name in columns:
            if label := match_class(name, scheme):
                matches.append((label, index))
            elif has_numbered_classes and normalize_token(strip_affixes(name)).isdigit():
                unknown_names.append(name)
        return cls(scheme, list(dict.fromkeys(matches)), unknown_names)

    @classmethod
    def from_declared_order(cls, scheme: TreeScheme) -> ClassColumns:
        """Return the mapping for a table without a header: the ids, then the classes in order."""
        return cls(scheme, [(label, index) for index, label in enumerate(scheme.classes, 1)])

    @property
    def indexes(self) -> list[int]:
        return [index for _, index in self.matches]

    @property
    def class_count(self) -> int:
        return len({label for label, _ in self.matches} - {self.scheme.clutter})

    @property
    def is_complete(self) -> bool:
        """Whether there is a column for each class that needs one, and none for a false class."""
        min_count = 1 if self.scheme.is_multilabel else 2
        return self.class_count >= min_count and not (
            self._list_missing_classes() or self.unknown_class_names
        )

    def can_hold_labels(self, table: Table) -> bool:
        """Return whether the matched columns could contain labels instead of confidences.

        Examples are ranked labels under `label1,label2`, and one label followed by its confidence.
        """
        required_count = len(_list_required_classes(self.scheme))
        if self.scheme.is_multilabel and table.header and self.is_complete:
            return False
        if self.class_count >= max(_MIN_HEADER_CLASSES, required_count // 2):
            return False
        columns = [table.columns[index][:100] for index in self.indexes]
        if not all(is_valid_prediction(self.scheme, cell) for cell in columns[0]):
            return False
        is_normalized = np.allclose(parse_matrix(columns).sum(axis=1), 1, atol=0.02)
        return not (is_normalized or all(map(is_binary_column, columns)))

    def select_columns(
        self, table: Table, *, with_clutter: bool = False
    ) -> dict[str, StringColumn]:
        """Return the cells of each class that has a column, in the scheme's order."""
        self.require_one_column_per_class(table)
        scheme, index_by_label = self.scheme, dict(self.matches)
        labels = list(
            scheme.classes
            if isinstance(scheme, TreeScheme)
            else sorted(index_by_label.keys() - {scheme.clutter})
        )
        if with_clutter and scheme.clutter:
            labels.append(scheme.clutter)
        return {
            label: convert_booleans(table.columns[index_by_label[label]])
            for label in labels
            if label in index_by_label
        }

    def require_one_column_per_class(self, table: Table) -> None:
        """Raise `InputError` if the header of `table` has a duplicate, unknown or missing class."""
        counts = Counter(label for label, _ in self.matches)
        hint = ""
        if duplicates := [label for label, count in counts.items() if count > 1]:
            code, detail = (
                "duplicate_class_column",
                f"names the class {quote_value(duplicates[0])} twice",
            )
        elif self.unknown_class_names:
            code, detail = (
                "unknown_class_column",
                f"has {quote_value(self.unknown_class_names[0])}, which is not a class",
            )
            is_zero_based = "0" in map(
                normalize_token, map(strip_affixes, self.unknown_class_names)
            )
            hint = " The classes look zero-based: add 1." if is_zero_based and counts else ""
        elif missing := self._list_missing_classes():
            code, detail = (
                "missing_class_column",
                f"has no column for {format_values(missing, 'or')}",
            )
            hint = " A class that never occurs needs one too."
        else:
            return
        message = f"the header {detail}. Give each class of {self.scheme.name} one column.{hint}"
        raise InputError.from_message(message, table.file, table.header_line, code=code)

    def _list_missing_classes(self) -> list[str]:
        labels = dict(self.matches)
        return [label for label in _list_required_classes(self.scheme) if label not in labels]


def is_class_header(names: Sequence[str], scheme: Scheme) -> bool:
    """Return whether `names` lists so many classes that it cannot be a row of labels."""
    required_count = len(_list_required_classes(scheme))
    min_count = max(required_count, 2) if isinstance(scheme, TreeScheme) else _MIN_HEADER_CLASSES
    min_count = min(_MIN_HEADER_CLASSES, min_count)
    if len(names) <= max(min_count, required_count // 2):
        return False
    match = ClassColumns.from_header(names, scheme)
    if match.class_count < min_count:
        return False
    has_each_class_once = match.is_complete and match.class_count == len(match.matches)
    return has_each_class_once or match.class_count >= len(names) - 3


def _list_required_classes(scheme: Scheme) -> Sequence[str]:
    return scheme.leaves if isinstance(scheme, TreeScheme) else ()
