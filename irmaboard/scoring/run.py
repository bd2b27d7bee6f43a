"""A run in memory."""

import csv
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import override

import numpy as np

from irmaboard.evaluation.csv_writer import build_prediction_csv
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionColumn
from irmaboard.scoring.summary import Displayable, Summary, format_count

_PREVIEW_ROW_COUNT, _PREVIEW_CLASS_COUNT = 5, 6


@dataclass(frozen=True, eq=False, repr=False)
class Run(Displayable):
    """Predictions, as returned by `build_run`. Pass them to `score` or `Client.submit_run`.

    Attributes
    ----------
    ids : list of str
        The id of each row: an image's or, if the challenge has cases, a case's.
    predictions : mapping of str to Labels, RankedLabels or ClassScores
        By scheme name. `Labels.tolist()` gives strings, and `ClassScores.values` a matrix.
    unit : str
        "image" or "case".
    notes : tuple of str
        Sentences that name the schemes which the run omits.
    """

    ids: list[str]
    predictions: Mapping[str, PredictionColumn]
    unit: str = "image"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def to_bytes(self) -> bytes:
        """Return the content of the file that `to_csv` writes."""
        return build_prediction_csv(self.ids, self.predictions, id_name=f"{self.unit}_id")

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the run as a CSV file that the site accepts.

        Parameters
        ----------
        path : str or path-like
            The file to create or replace.
        """
        Path(path).write_bytes(self.to_bytes())

    @override
    def build_summary(self) -> Summary:
        rows = np.arange(min(len(self), _PREVIEW_ROW_COUNT))
        columns = {name: _truncate(column[rows]) for name, column in self.predictions.items()}
        content = Run(self.ids[: len(rows)], columns, self.unit).to_bytes()
        header, *cells = csv.reader(io.StringIO(content.decode("utf-8-sig")))
        notes = [
            f"{name} has scores for {len(column.classes):,} classes."
            for name, column in self.predictions.items()
            if isinstance(column, ClassScores) and len(column.classes) > _PREVIEW_CLASS_COUNT
        ]
        if omitted_count := len(self) - len(rows):
            notes.insert(0, f"... and {format_count(omitted_count, 'more row')}.")
        caption = f"Run of {format_count(len(self), self.unit)}"
        return Summary(caption, header, cells, [*notes, *self.notes])


def _truncate(column: PredictionColumn) -> PredictionColumn:
    if not isinstance(column, ClassScores):
        return column
    return ClassScores(
        column.classes[:_PREVIEW_CLASS_COUNT], column.values[:, :_PREVIEW_CLASS_COUNT].round(4)
    )
