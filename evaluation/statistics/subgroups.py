"""A run's results on the rows that share a value of a subgroup column."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import Column, ScoringRules
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.intervals import compute_interval
from irmaboard.evaluation.statistics.resampling import Resampler


@dataclass(frozen=True)
class SubgroupResult:
    #: None where undefined, such as the AUC of a subgroup without positives.
    value: float | None
    interval: list[float] | None


class Subgroup:
    """The scored rows in `mask`, resampled on their own."""

    def __init__(
        self, mask: BoolArray, row_weights: FloatArray | None, groups: Groups | None, seed: int
    ) -> None:
        self.rows = np.flatnonzero(mask)
        weights = None if row_weights is None else row_weights[mask]
        self._resampler = Resampler(
            len(self.rows), weights, groups and groups.select_images(mask), seed
        )

    def evaluate_run(
        self,
        rules: ScoringRules,
        truth: Mapping[str, Labels],
        predictions: Mapping[str, PredictionColumn],
    ) -> dict[str, SubgroupResult]:
        """Return a run's results by column name. `truth` and `predictions` have all rows.

        A sum is divided by the subgroup's weight, so that subgroups of any size are comparable.
        """
        estimates = self._resampler.resample_columns(
            rules,
            {name: labels[self.rows] for name, labels in truth.items()},
            {name: column[self.rows] for name, column in predictions.items()},
        )
        results = {}
        for name, estimate in estimates.items():
            is_sum = is_sum_column(rules, rules.columns[name])
            divisor = float(self._resampler.weights.sum()) if is_sum else 1
            interval = compute_interval(estimate)
            results[name] = SubgroupResult(
                estimate.value / divisor if math.isfinite(estimate.value) else None,
                interval and [bound / divisor for bound in interval],
            )
        return results


def is_sum_column(rules: ScoringRules, column: Column) -> bool:
    """Return whether the value of `column` grows with the number of rows."""
    if column.metric:
        return column.metric.is_sum
    is_linear = rules.ranking.method != "mean_rank"
    return is_linear and all(is_sum_column(rules, term) for term in rules.terms)


def split_subgroups(
    values: Sequence[str],
    row_weights: FloatArray | None,
    groups: Groups | None,
    seed: int,
    max_count: int,
) -> tuple[dict[str, Subgroup], int]:
    """Return the `max_count` largest subgroups by value, and the number of the others.

    `values` has the subgroup of each row. Rows with the weight 0 belong to none.
    """
    labels = Labels.from_strings(values)
    is_scored = np.ones(len(labels), bool) if row_weights is None else row_weights > 0
    sizes = labels[is_scored].count_labels()
    largest = sorted(sizes, key=lambda value: (-sizes[value], value))[:max_count]
    subgroups = {
        value: Subgroup(labels.match_label(value) & is_scored, row_weights, groups, seed)
        for value in sorted(largest)
    }
    return subgroups, len(sizes) - len(subgroups)
