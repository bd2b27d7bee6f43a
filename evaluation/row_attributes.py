"""The optional columns of a label table besides its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from irmaboard.evaluation.array_types import FloatArray


@dataclass(frozen=True, eq=False)
class RowAttributes:
    """Cases, weights, metadata and subgroups. Every list has one entry per image.

    Arrays of truth and predictions keep a row per image. A case is scored once, because only its
    first image has a weight; its labels and predictions are repeated for its other images.
    """

    #: The id of each image's case, which is the id in a run. Empty without `case_column`.
    cases: list[str] = field(default_factory=list)
    #: Secret. Empty without `weight_column`.
    weights: list[float] = field(default_factory=list)
    #: By column name. Served to participants.
    metadata: dict[str, list[str]] = field(default_factory=dict)
    #: Secret. By column name.
    subgroups: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> RowAttributes:
        """Return the attributes for which `to_json` gave `stored`."""
        return cls(
            stored.get("cases", []),
            stored.get("weights", []),
            stored.get("metadata", {}),
            stored.get("subgroups", {}),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the stored form, which omits empty attributes. Its keys must not change."""
        stored = {
            "cases": self.cases,
            "weights": self.weights,
            "metadata": self.metadata,
            "subgroups": self.subgroups,
        }
        return {key: value for key, value in stored.items() if value}

    def select_rows(self, rows: Sequence[int]) -> RowAttributes:
        """Return the attributes of the images at the indexes `rows`, in that order."""

        def select_values[Value](values: list[Value]) -> list[Value]:
            return [values[row] for row in rows] if values else []

        return RowAttributes(
            select_values(self.cases),
            select_values(self.weights),
            {name: select_values(values) for name, values in self.metadata.items()},
            {name: select_values(values) for name, values in self.subgroups.items()},
        )

    def compute_row_weights(self) -> FloatArray | None:
        """Return each image's weight in a metric, or None if all weights are 1."""
        if not self.cases:
            return np.array(self.weights, float) if self.weights else None
        is_first_image = np.zeros(len(self.cases))
        is_first_image[np.unique(self.cases, return_index=True)[1]] = 1
        return is_first_image * self.weights if self.weights else is_first_image
