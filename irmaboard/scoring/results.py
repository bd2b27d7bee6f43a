"""Parsed true labels, and a scored run."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import override

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.scores import Evaluation
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.labels.reader import FileInterpretation, ParsedLabels
from irmaboard.evaluation.row_attributes import RowAttributes
from irmaboard.evaluation.schemes.base import TOTAL, Scheme
from irmaboard.scoring.summary import Displayable, Summary, format_count

# Lazy, so that the plain error count starts without pydantic and the metric classes.
lazy from irmaboard.evaluation.metrics.rules import ScoringRules
lazy from irmaboard.evaluation.readers.labels.id_order import compute_id_order
lazy from irmaboard.evaluation.statistics.groups import Groups
lazy from irmaboard.evaluation.statistics.intervals import compute_intervals
lazy from irmaboard.evaluation.statistics.resampling import resample_columns

# A dataclass evaluates its annotations, which would import the rules, but not an alias.
type _OptionalRules = ScoringRules | None


@dataclass(frozen=True, eq=False)
class Truth:
    """Parsed true labels, as returned by `read_truth`. Pass them to `score` for each run.

    Attributes
    ----------
    labelling : ParsedLabels
        The image ids and the label columns.
    known_schemes : sequence of Scheme
        The task's schemes, of which the truth may have only some.
    rules : ScoringRules or None
        The metrics and the ranking. None means the sum of the error counts.
    attributes : RowAttributes
        The cases, weights and subgroups of the images.
    notes : tuple of str
        Sentences that state what was assumed about the schemes and the columns.
    """

    labelling: ParsedLabels
    known_schemes: Sequence[Scheme]
    rules: _OptionalRules = None
    attributes: RowAttributes = field(default_factory=RowAttributes)
    notes: tuple[str, ...] = ()

    @property
    def is_error_sum(self) -> bool:
        """Whether the only metric is the error count, and every image has the weight 1."""
        has_weights = bool(self.attributes.cases or self.attributes.weights)
        return not has_weights and (self.rules is None or self.rules.is_error_sum)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayable, Evaluation):
    """A scored run, as returned by `score`. Arrays and columns have one row for each of `ids`.

    Attributes
    ----------
    scores : dict of str to float
        The first metric of each scheme, and "total" if `complete`. NaN is undefined. There is no
        total if it is a mean rank, which `rank_runs` computes.
    metrics : dict of str to dict of str to float
        Every metric of each scheme, keyed as it was written.
    complete : bool
        Whether the run covers all schemes of the truth.
    error_rates : dict of str to float
        The error rate in each flat scheme of `schemes`.
    schemes : mapping of str to SchemeErrors
        The errors in each scheme that the run covers. Empty unless `is_error_sum`.
    image_errors : dict of str to ndarray of shape (n_images,)
        The per-image errors whose sums are `scores`. Empty unless `is_error_sum`.
    is_error_sum : bool
        Whether the only metric is the error count, and every image has the weight 1.
    ids : list of str
        The ids of the scored images, spelled as in the truth.
    images : ImageIds
        The same ids, as a searchable index.
    truth_size : int
        The number of images in the truth. It exceeds `len(ids)` only with `subset=True`.
    readings : tuple of FileInterpretation
        For each file of the run: `file`, `schemes`, `ignored_columns` and `notes`.
    truth : mapping of str to Labels
        The true labels, by scheme name.
    predicted : mapping of str to Labels, RankedLabels or ClassScores
        The predictions, by scheme name.
    truth_notes : tuple of str
        Sentences that state what was assumed in reading the truth and the class names.
    rules : ScoringRules
        The metrics and the ranking. Its `columns` give each value's direction and decimals.
    attributes : RowAttributes
        The cases, weights and subgroups of the images.
    """

    images: ImageIds
    truth_size: int
    readings: tuple[FileInterpretation, ...]
    truth: Mapping[str, Labels]
    predicted: Mapping[str, PredictionColumn]
    truth_notes: tuple[str, ...]
    attributes: RowAttributes
    _source: Truth = field(repr=False)

    @property
    def ids(self) -> list[str]:
        return self.images.names

    @property
    def is_error_sum(self) -> bool:
        return self._source.is_error_sum

    @cached_property
    def rules(self) -> ScoringRules:
        return self._source.rules or ScoringRules(self._source.labelling.schemes)

    @cached_property
    def values(self) -> dict[str, float]:
        """`scores`, and each further metric as `SCHEME/METRIC`."""
        if self.is_error_sum:
            return super().scores
        # The last digit of a sum depends on its order, so the rows are in the site's order.
        rows = compute_id_order(self.ids)
        weights = self.attributes.select_rows(rows.tolist()).compute_row_weights()
        values = self.rules.compute_columns(
            {name: labels[rows] for name, labels in self.truth.items()},
            {name: column[rows] for name, column in self.predicted.items()},
            (np.ones(len(rows)) if weights is None else weights)[None],
        )
        return {name: float(value[0]) for name, value in values.items()}

    @property
    @override
    def scores(self) -> dict[str, float]:
        names = {TOTAL, *self.predicted}
        return {name: value for name, value in self.values.items() if name in names}

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        if self.is_error_sum:
            return {name: {"error": errors.score} for name, errors in self.schemes.items()}
        return self.rules.nest_by_scheme(self.values)

    @property
    @override
    def image_errors(self) -> dict[str, FloatArray]:
        return super().image_errors if self.is_error_sum else {}

    def compute_intervals(
        self, groups: Iterable[Hashable] | None = None, seed: int = 0
    ) -> dict[str, list[float] | None]:
        """Compute the 95% bootstrap interval of each value.

        Parameters
        ----------
        groups : iterable of shape (n_images,), optional
            A key, such as a patient id, for each of `ids`. Equal keys are resampled together.
        seed : int, default=0
            Determines the resamples.

        Returns
        -------
        intervals : dict of str to list of float or None
            `[low, high]` under the keys of `values`. None if the value is undefined in too many
            resamples.
        """
        image_groups = None if groups is None else Groups.from_keys(groups)
        weights = self.attributes.compute_row_weights()
        return compute_intervals(
            resample_columns(self.rules, self.truth, self.predicted, weights, image_groups, seed)
        )

    @override
    def build_summary(self) -> Summary:
        rows = []
        for name, value in self.values.items():
            column = self.rules.columns[name]
            rows.append(
                [
                    column.metric.scheme.name if column.metric else TOTAL,
                    column.title if column.metric else self.rules.ranking.method.capitalize(),
                    f"{value:,.{column.decimals}f}" if math.isfinite(value) else "undefined",
                    "higher" if column.higher_is_better else "lower",
                ]
            )
        caption = f"Result for {format_count(len(self.images), 'image')}"
        if len(self.images) < self.truth_size:
            caption += f" of {self.truth_size:,}"
        notes = [str(item) for item in self.readings if item.notes or item.ignored_columns]
        if omitted_names := [name for name in self.truth if name not in self.predicted]:
            notes.append(f"There is no total, because the run omits {', '.join(omitted_names)}.")
        header = ["Scheme", "Metric", "Value", "Better"]
        return Summary(caption, header, rows, [*notes, *self.truth_notes])

    @override
    def restricted_to(self, images: BoolArray) -> Result:
        """Return the result for the rows where the Boolean mask `images` is true."""
        return replace(
            self,
            schemes=super().restricted_to(images).schemes,
            images=self.images[images],
            truth={name: labels[images] for name, labels in self.truth.items()},
            predicted={name: column[images] for name, column in self.predicted.items()},
            attributes=self.attributes.select_rows(np.arange(len(self.images))[images].tolist()),
        )


def replace_nan(values: Mapping[str, float]) -> dict[str, float | None]:
    """Return `values` with None for each undefined one, since JSON has no NaN."""
    return {name: value if math.isfinite(value) else None for name, value in values.items()}
