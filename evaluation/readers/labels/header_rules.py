"""Rules that distinguish the header of a label table from its data rows."""

import re
from collections.abc import Callable, Sequence

from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.readers.labels.class_columns import ClassColumns, is_class_header
from irmaboard.evaluation.readers.labels.column_names import LABEL_NAMES, has_word, list_column_keys
from irmaboard.evaluation.readers.labels.scheme_resolver import is_valid_prediction
from irmaboard.evaluation.readers.tables.header import (
    find_id_column_among_attributes,
    find_id_column_by_name,
    is_index_name,
)
from irmaboard.evaluation.schemes.base import Scheme

#: A word in the name of an id column, as in `isic_id`, `id_code` and `SOPInstanceUID`.
_ID_WORD = re.compile(r"id|uid|study")


class HeaderRules:
    """The predicates that `read_table` needs for a table with labels in `schemes`.

    `attribute_names` are columns that are not the ids. `is_image_id` recognizes the ids of a run.
    """

    def __init__(
        self,
        schemes: Sequence[Scheme],
        attribute_names: Sequence[str] = (),
        is_image_id: Callable[[str], bool] | None = None,
    ) -> None:
        self._schemes, self._attribute_names = schemes, attribute_names
        self._is_image_id = is_image_id
        #: The schemes, by the normalized form of each accepted column name.
        self.scheme_by_key = {key: scheme for scheme in schemes for key in list_column_keys(scheme)}

    def find_id_column(self, names: list[str]) -> int | None:
        """Return the index of the id column, ignoring the columns of schemes and classes."""
        scheme_indexes = {
            i for i, name in enumerate(names) if normalize_column_name(name) in self.scheme_by_key
        }
        class_indexes: set[int] = set()
        for scheme in self._schemes:
            if is_class_header(names, scheme):
                class_indexes.update(dict(ClassColumns.from_header(names, scheme).matches).values())
        index = find_id_column_among_attributes(
            names, scheme_indexes | class_indexes, self._attribute_names
        )
        if index is None and 0 in class_indexes:
            return next((i for i in range(len(names)) if i not in class_indexes), None)
        if index is None and self._is_label_column_name(names[0]):
            return next(iter(self._list_id_word_columns(names)), None)
        return index

    def is_header(self, cells: list[str]) -> bool:
        if not self._has_column_names(cells):
            return False
        # A row's labels can look like names, as in a ranking of all classes. Ids are looked up
        # last and only if necessary, since that takes time in proportion to the test set.
        first_cell = cells[0]
        return not (
            self._is_image_id
            and find_id_column_by_name([first_cell]) is None
            and not self._is_label_column_name(first_cell)
            and not is_index_name(first_cell)
            and not (first_cell.isdigit() and self.find_id_column(cells) is not None)
            and self._is_image_id(first_cell)
        )

    def _has_column_names(self, cells: list[str]) -> bool:
        if self.has_only_scheme_names(cells):
            return True
        id_column = find_id_column_by_name(cells)
        has_id_name = id_column is not None and not (
            self.is_label(cells[id_column]) or cells[id_column].startswith("[")
        )
        # 2007 is also an image id, so a header may start with a number only if it names the id
        # column elsewhere.
        starts_with_number = any(map(str.isdigit, cells[0])) and not is_index_name(cells[0])
        if len(cells) < 2 or (starts_with_number and not has_id_name):
            return False
        if any(is_class_header(cells, scheme) for scheme in self._schemes):
            return True
        if self.is_data(cells):
            return False
        if has_id_name or any(map(self._is_label_column_name, cells[1:])):
            return True
        if self._is_label_column_name(cells[0]) and self._list_id_word_columns(cells):
            return True
        if not has_word(cells[0], _ID_WORD):
            return False
        # Without a list of ids, `id_rex,cat` is a row.
        return self._is_image_id is not None or not any(map(self.is_label, cells[1:]))

    def has_only_scheme_names(self, cells: list[str]) -> bool:
        """Return whether all of `cells` are column names of schemes.

        R's write.table writes such a header for a data frame whose row names are the ids.
        """
        keys = map(normalize_column_name, cells)
        are_schemes = len(cells) > 1 and all(key in self.scheme_by_key for key in keys)
        return are_schemes and not self.is_data(cells)

    def _list_id_word_columns(self, names: list[str]) -> list[int]:
        return [
            index
            for index, name in enumerate(names)
            if has_word(name, _ID_WORD) and not self._is_label_column_name(name)
        ]

    def _is_label_column_name(self, cell: str) -> bool:
        key = normalize_column_name(cell)
        return key in self.scheme_by_key or (key in LABEL_NAMES and not self.is_label(cell))

    def is_label(self, cell: str) -> bool:
        return bool(cell) and any(is_valid_prediction(scheme, cell) for scheme in self._schemes)

    def is_data(self, cells: list[str]) -> bool:
        """Return whether `cells` are an id with a digit, then a label within four cells."""
        first_cell, *other_cells = [cell for cell in cells if cell] or [""]
        is_id = any(map(str.isdigit, first_cell)) and not is_index_name(first_cell)
        return is_id and any(map(self.is_label, other_cells[:4]))
