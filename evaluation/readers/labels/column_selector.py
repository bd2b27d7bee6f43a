"""Selection of the columns of a table by their names. Ambiguity is an error."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass

from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import InputError, format_values, join_words
from irmaboard.evaluation.readers.labels.binary_scores import is_binary_scheme, reject_unused_scores
from irmaboard.evaluation.readers.labels.class_columns import ClassColumns
from irmaboard.evaluation.readers.labels.column_names import LABEL_NAMES
from irmaboard.evaluation.readers.labels.column_reader import ColumnReader, ColumnSelection
from irmaboard.evaluation.readers.labels.conflicting_columns import (
    require_matching_confidences,
    require_no_conflicting_column,
)
from irmaboard.evaluation.readers.labels.list_columns import find_ranked_columns
from irmaboard.evaluation.readers.labels.scheme_resolver import (
    is_plausible_label_column,
)
from irmaboard.evaluation.readers.tables.header import is_index_name
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import TreeScheme


@dataclass(frozen=True)
class ColumnSelector(ColumnReader):
    """Selects the label columns of a `table` that has a header."""

    #: The known schemes, by the normalized form of each accepted column name.
    scheme_by_key: Mapping[str, Scheme]
    #: The normalized names of the columns of cases, weights and metadata.
    attribute_keys: Container[str]

    def select_columns(self) -> ColumnSelection:
        """Select the columns named after schemes, or else a generic label column or the only one.

        A scheme without such a column is read from its class columns, if it has one for every
        class.
        """
        table, header = self.table, self.table.header or []
        matches = [
            ClassColumns.from_header(header, scheme, table.id_column)
            for scheme in self.resolver.schemes
        ]
        complete_matches: dict[Scheme, ClassColumns] = {
            match.scheme: match
            for match in matches
            if match.is_complete and not match.can_hold_labels(table)
        }
        excluded_indexes = {
            table.id_column,
            *(i for match in complete_matches.values() for i in match.indexes),
        }
        keys = {
            index: normalize_column_name(name)
            for index, name in enumerate(header)
            if index not in excluded_indexes and not is_index_name(name)
        }
        selected = self._select_scheme_columns(keys)
        keys = {
            i: key for i, key in keys.items() if i in selected or key not in self.attribute_keys
        }
        if not (selected or complete_matches) and (ranking := self._select_ranked_columns(keys)):
            return ranking
        selected = selected or self._select_label_column(keys, complete_matches)
        selected |= self._select_binary_class_columns(matches, keys, selected)
        if not selected and not complete_matches:
            self._reject_incomplete_confidences(matches)
            selected = self._select_only_column(list(keys))
        if not self.is_truth:
            self._require_unambiguous(selected, keys, complete_matches)
        selection = ColumnSelection(
            {scheme: self._read_column(i, scheme) for i, scheme in selected.items()}, set(selected)
        )
        for class_columns in self._select_class_columns(complete_matches, selected):
            selection.cells[class_columns.scheme] = self._read_class_columns(class_columns)
            selection.used_indexes.update(class_columns.indexes)
        for index, scheme in selected.items():
            if scheme in complete_matches and self._get_kind(scheme) > PredictionKind.LABELS:
                selection.cells[scheme] = self._read_class_columns(complete_matches[scheme])
                selection.used_indexes ^= {index, *complete_matches[scheme].indexes}
        self._reject_unread_class_columns(matches, selection.used_indexes | excluded_indexes)
        return selection

    def _reject_unread_class_columns(
        self, matches: list[ClassColumns], used_indexes: set[int]
    ) -> None:
        """Raise `InputError` if a scheme that is scored per class has most of its columns only.

        Beside the columns of another scheme, it would otherwise be left out of the run.
        """
        for match in matches:
            scheme, unused_count = match.scheme, len(set(match.indexes) - used_indexes)
            if (
                isinstance(scheme, TreeScheme)
                and (scheme.is_multilabel or self._get_kind(scheme) > PredictionKind.LABELS)
                and unused_count > max(1, len(scheme.leaves) // 2)
                and self._get_explicit_choice() in (None, scheme)
            ):
                match.require_one_column_per_class(self.table)

    def _select_ranked_columns(self, keys: Mapping[int, str]) -> ColumnSelection | None:
        """Return the ranking in columns such as `top1` and `top2`, if the run has one."""
        kind = max(map(self._get_kind, self.resolver.schemes))
        has_label_column = any(key in LABEL_NAMES for key in keys.values())
        if self.is_truth or has_label_column or not (indexes := find_ranked_columns(keys, kind)):
            return None
        scheme = self._choose_scheme_of_column(indexes[0])
        if not is_plausible_label_column(scheme, self.table.columns[indexes[0]]):
            return None
        return ColumnSelection({scheme: self._read_list_columns(indexes, scheme)}, set(indexes))

    def _select_binary_class_columns(
        self, matches: list[ClassColumns], keys: Mapping[int, str], selected: Mapping[int, Scheme]
    ) -> dict[int, Scheme]:
        """Return the score columns that are named after one of the two classes of a scheme."""
        pairs = [
            (index, match.scheme)
            for match in matches
            if len(match.matches) == 1
            and not match.unknown_class_names
            and match.scheme not in selected.values()
            and self._get_explicit_choice() in (None, match.scheme)
            and (index := match.indexes[0]) in keys.keys() - selected.keys()
            and self._has_binary_scores(index, match.scheme)
        ]
        return dict(pairs) if len(dict(pairs)) == len(pairs) else {}

    def _select_scheme_columns(self, keys: Mapping[int, str]) -> dict[int, Scheme]:
        """Return the columns that are named after a scheme, unless the user chose another."""
        scheme_by_index = {
            i: self.scheme_by_key[key] for i, key in keys.items() if key in self.scheme_by_key
        }
        if not scheme_by_index:
            return {}
        header_names = join_words([scheme.name for scheme in scheme_by_index.values()])
        scheme_by_index = {
            i: scheme for i, scheme in scheme_by_index.items() if scheme in self.resolver.schemes
        }
        if not scheme_by_index:
            scored_names = join_words([scheme.name for scheme in self.resolver.schemes])
            raise self._build_error(
                f"the header says {header_names}, but only {scored_names} can be scored. Omit "
                "this file.",
                code="unscored_scheme",
            )
        ((scheme, count),) = Counter(scheme_by_index.values()).most_common(1)
        if count > 1:
            names = [
                (self.table.header or [])[i]
                for i in scheme_by_index
                if scheme_by_index[i] is scheme
            ]
            raise self._build_error(
                f"{format_values(names)} are both columns for {scheme.name}. Keep one.",
                code="duplicate_scheme_column",
            )
        chosen_scheme = self._get_explicit_choice()
        if chosen_scheme and chosen_scheme not in scheme_by_index.values():
            raise self._build_error(
                f"{chosen_scheme.name} was chosen, but the header says {header_names}. "
                "Change one of them.",
                code="scheme_header_mismatch",
            )
        return {
            i: scheme for i, scheme in scheme_by_index.items() if chosen_scheme in (None, scheme)
        }

    def _select_label_column(
        self, keys: Mapping[int, str], complete_matches: Mapping[Scheme, ClassColumns]
    ) -> dict[int, Scheme]:
        """Return the column with a name such as `label` or `prediction`, if there is one."""
        indexes = [index for index, key in keys.items() if key in LABEL_NAMES]
        if not complete_matches:
            return self._select_only_column(indexes) if indexes else {}
        columns = self.table.columns
        indexes = [
            i
            for i in indexes
            if any(is_plausible_label_column(scheme, columns[i]) for scheme in complete_matches)
        ]
        if len(indexes) > 1:
            raise self._build_ambiguous_column_error(indexes)
        return {index: self._choose_scheme_among(complete_matches) for index in indexes}

    def _select_only_column(self, indexes: list[int]) -> dict[int, Scheme]:
        if len(indexes) != 1:
            raise self._build_ambiguous_column_error(indexes)
        return {indexes[0]: self._choose_scheme_of_column(indexes[0])}

    def _select_class_columns(
        self, complete_matches: Mapping[Scheme, ClassColumns], selected: Mapping[int, Scheme]
    ) -> list[ClassColumns]:
        """Return the class columns to read: those of each scheme that has no label column."""
        indexes = [index for match in complete_matches.values() for index in match.indexes]
        are_disjoint = len(set(indexes)) == len(indexes)
        has_several_schemes = bool(selected) or len(complete_matches) > 1
        if are_disjoint and has_several_schemes and self._get_explicit_choice() is None:
            return [
                match
                for scheme, match in complete_matches.items()
                if scheme not in selected.values()
            ]
        return (
            [] if selected else [self._match_classes(self._choose_scheme_among(complete_matches))]
        )

    def _reject_incomplete_confidences(self, matches: list[ClassColumns]) -> None:
        """Raise `InputError` if the table has confidence columns, but not one per class."""
        if any(
            match.class_count > 1 and not match.can_hold_labels(self.table) for match in matches
        ):
            value_counts = {
                match.scheme: len(match.matches) + len(match.unknown_class_names)
                for match in matches
                if match.scheme.flat or match.matches
            }
            candidates: list[Scheme] = [
                scheme
                for scheme in self.resolver.flat_schemes
                if value_counts[scheme] == len(scheme.classes)
            ]
            scheme = self._resolve_scheme((candidates or value_counts).__contains__)
            self._match_classes(scheme).require_one_column_per_class(self.table)

    def _require_unambiguous(
        self,
        selected: Mapping[int, Scheme],
        keys: Mapping[int, str],
        complete_matches: Mapping[Scheme, ClassColumns],
    ) -> None:
        unused_indexes = [
            i for i, key in keys.items() if not (i in selected or key in self.scheme_by_key)
        ]
        require_no_conflicting_column(self.table, selected, unused_indexes)
        for index, scheme in selected.items():
            if scheme in complete_matches:
                require_matching_confidences(self.table, index, complete_matches[scheme])
            elif (
                is_binary_scheme(scheme)
                and self._get_kind(scheme) >= PredictionKind.SCORES
                and not self._has_binary_scores(index, scheme)
            ):
                reject_unused_scores(self.table, index, unused_indexes)

    def _match_classes(self, scheme: Scheme) -> ClassColumns:
        match = ClassColumns.from_header(self.table.header or (), scheme, self.table.id_column)
        if not scheme.flat and match.class_count < 2:
            raise self._build_value_count_error(len(self.table.columns) - 1, scheme)
        return match

    def _choose_scheme_among(self, schemes: Mapping[Scheme, object]) -> Scheme:
        return self._resolve_scheme(schemes.__contains__)

    def _get_explicit_choice(self) -> Scheme | None:
        return self.resolver.get_explicit_choice(self.table.file, is_only_file=self.is_only_table)

    def _build_ambiguous_column_error(self, indexes: list[int]) -> InputError:
        names = [(self.table.header or [])[index] for index in indexes]
        candidate_list = f": {format_values(names, 'or')}" if names else ""
        schemes = join_words([scheme.name for scheme in self.resolver.schemes], "or")
        has_class_count = any(
            len(scheme.classes) == len(names) for scheme in self.resolver.flat_schemes
        )
        hint = " If they are one per class, name each exactly as its class." * has_class_count
        return self._build_error(
            f"the label column is ambiguous{candidate_list}. Name it {schemes}, and remove "
            f"any other column of labels.{hint}",
            code="ambiguous_label_column",
        )
