"""The test set that a run report or a comparison is computed on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.conversions import convert_to_labels, find_scored_rows
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.metrics.scores import Evaluation, evaluate_run
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.row_attributes import RowAttributes
from irmaboard.evaluation.schemes.base import TOTAL, Scheme
from irmaboard.evaluation.schemes.descriptions import LabelDescriber
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.resampling import Resampler

#: A run's predictions, by scheme name.
type Predictions = Mapping[str, PredictionColumn]


@dataclass(frozen=True, eq=False)
class ReportInput:
    """The test images of a report, their true labels, the scoring rules and the resampling seed."""

    schemes: Sequence[Scheme]
    ids: Sequence[str]
    truth: Mapping[str, Labels]
    #: The training labels by scheme name, or empty if they are unknown.
    training: Mapping[str, Labels]
    seed: int = 0
    groups: Groups | None = None
    scoring_config: ScoringConfig | None = None
    attributes: RowAttributes = field(default_factory=RowAttributes)
    #: The organizers' reference runs, by name.
    references: Mapping[str, Predictions] = field(default_factory=dict)
    #: Restricts the report to these rows, such as one side of the split.
    row_mask: BoolArray | None = None

    @cached_property
    def rules(self) -> ScoringRules:
        return ScoringRules(self.schemes, self.scoring_config)

    @cached_property
    def row_weights(self) -> FloatArray | None:
        weights = self.attributes.compute_row_weights()
        if self.row_mask is None:
            return weights
        return np.where(self.row_mask, 1.0 if weights is None else weights, 0.0)

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(len(self.ids), self.row_weights, self.groups, self.seed)

    @property
    def is_error_sum(self) -> bool:
        """Whether every column is an unweighted sum of per-image errors."""
        return self.rules.is_error_sum and self.row_weights is None

    @property
    def row_ids(self) -> Sequence[str]:
        """The id under which a run lists each row: that of its case, if there are cases."""
        return self.attributes.cases or self.ids

    @property
    def unit_fields(self) -> dict[str, Any]:
        """The report fields that name the units of scoring and of resampling."""
        return {
            "scoring_unit": "case" if self.attributes.cases else "image",
            "is_weighted": bool(self.attributes.weights),
            "resampling_unit": self.resampler.unit,
            "resampling_unit_count": self.resampler.unit_count,
        }

    def evaluate_errors(self, predictions: Predictions) -> Evaluation:
        """Return the error counts of `predictions`. They apply only if `is_error_sum`."""
        labels = {
            scheme.name: convert_to_labels(scheme, predictions[scheme.name])
            for scheme in self.schemes
            if scheme.name in predictions
        }
        return evaluate_run(self.schemes, self.truth, labels)

    def describe_column(self, name: str) -> dict[str, Any]:
        """Return the report fields that say how to display the column `name` of `rules`."""
        column = self.rules.columns[name]
        return {
            "name": name,
            "scheme": column.metric and column.metric.scheme.name,
            "metric": column.metric and column.metric.spec,
            "title": column.title,
            "higher_is_better": column.higher_is_better,
            "decimals": column.decimals,
        }

    def select_columns(self, values: Mapping[str, object]) -> list[str]:
        """Return the column names in `values` that a report lists, with `total` last.

        A total that only repeats one metric is left out, except for the error sum.
        """
        names = [name for name in self.rules.columns if name in values and name != TOTAL]
        is_repetition = [*self.rules.terms.values()] == [1] and not self.is_error_sum
        return [*names, TOTAL] if TOTAL in values and not is_repetition else names

    def select_sample(self, scheme: Scheme, predictions: PredictionColumn) -> SchemeSample:
        """Return the rows that `scheme` scores, with those of `predictions`."""
        truth = self.truth[scheme.name]
        mask = find_scored_rows(scheme, truth) & self.resampler.is_scored
        metrics, weights = self.rules.metrics[scheme.name], self.resampler.weights[mask]
        return SchemeSample(scheme, metrics, mask, truth[mask], predictions[mask], weights)

    def create_describer(self, scheme: Scheme) -> LabelDescriber:
        """Return a describer for `scheme`, based on the training labels if there are any."""
        return LabelDescriber(scheme, self.schemes, self.training or self.truth)
