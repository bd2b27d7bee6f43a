"""Row attributes as the columns of a label table, with the manifest keys that name them."""

from collections.abc import Iterable
from itertools import chain, count
from typing import Any

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.readers.datasets.custom_schemes import CASE_COLUMN, WEIGHT_COLUMN
from irmaboard.evaluation.row_attributes import RowAttributes


class AttributeTable:
    """The columns of `attributes`, for a table that also has the columns `reserved_names`.

    Cases and metadata are always included. Weights and subgroups are secret, and must be requested.
    """

    def __init__(
        self,
        attributes: RowAttributes,
        reserved_names: Iterable[str],
        *,
        with_weights: bool = False,
        with_subgroups: bool = False,
    ) -> None:
        subgroups = attributes.subgroups if with_subgroups else {}
        # A column can be both metadata and a subgroup, under two spellings of its name.
        named_cells = {
            normalize_column_name(name): (name, cells)
            for name, cells in (subgroups | attributes.metadata).items()
        }
        self._used_keys = {*map(normalize_column_name, reserved_names), *named_cells}
        self._cells: dict[str, list[Any]] = {}
        #: The keys of `[training]` or `[[phases]]` that name the columns.
        self.manifest_keys: dict[str, Any] = {}
        if attributes.cases:
            self.add_column("case_column", CASE_COLUMN, attributes.cases)
        self._cells |= dict(named_cells.values())
        if attributes.weights and with_weights:
            self.add_column("weight_column", WEIGHT_COLUMN, attributes.weights)
        for key, names in (
            ("metadata_columns", attributes.metadata),
            ("subgroup_columns", subgroups),
        ):
            if names:
                self.manifest_keys[key] = list(names)

    def add_column(self, manifest_key: str, name: str, cells: list[Any]) -> None:
        """Add the column `name`. If that name is in use, it gets a number, as in `weight_2`."""
        candidates = chain([name], (f"{name}_{number}" for number in count(2)))
        name = next(
            candidate
            for candidate in candidates
            if normalize_column_name(candidate) not in self._used_keys
        )
        self._used_keys.add(normalize_column_name(name))
        self._cells[name] = cells
        if manifest_key:
            self.manifest_keys[manifest_key] = name

    def build_columns(self) -> dict[str, Labels]:
        return {
            name: Labels.from_strings(list(map(str, cells))) for name, cells in self._cells.items()
        }
