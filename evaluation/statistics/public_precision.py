"""The precision at which a blind board shows public values, so that they encode few labels.

An exact value can encode the whole truth: probabilities whose losses are distinct powers of two
make a log loss spell out the labels in binary, and an AUC's digits give its numerator. So a value
is rounded to a step of at least the largest effect of one label. It then has about as many possible
values as a count of wrong labels.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.column_values import ColumnValues
from irmaboard.evaluation.metrics.conversions import list_classes
from irmaboard.evaluation.metrics.formatting import SCORE_DECIMALS
from irmaboard.evaluation.metrics.rules import DEFAULT_METRIC, ScoringRules
from irmaboard.evaluation.schemes.base import TOTAL

#: A row is drawn up to this many times in the resamples that determine an interval's bounds.
_INTERVAL_DRAW_COUNT = 4
_ERROR_STEP = 10.0**-SCORE_DECIMALS
#: Removes the floating-point error of a multiple of a step.
_STEP_DECIMALS = 9
#: A step of at least this fraction of a column's scale makes most competitive runs tie.
_COARSE_STEP_FRACTION = 0.05


class PublicPrecision:
    """Rounds the public values of `rules`.

    `row_count` is the public rows' total weight divided by their largest weight. If it is None,
    the board is not blind, and values are unchanged.
    """

    def __init__(self, rules: ScoringRules, row_count: float | None) -> None:
        self.rules, self._row_count = rules, row_count
        #: By column name, the spacing of values and of interval bounds. Empty unless blind.
        self.steps = self._compute_steps(1)
        self.interval_steps = self._compute_steps(_INTERVAL_DRAW_COUNT)

    def get_decimals(self, name: str) -> int:
        """Return the number of decimals that a public value of the column `name` has."""
        column = self.rules.columns[name]
        if name not in self.steps:
            return column.decimals
        if name == TOTAL and not self.rules.is_error_sum:
            # Scaling the rounded terms adds digits, which disclose nothing further.
            terms, is_sum = self.rules.terms, self.rules.ranking.method == "sum"
            is_unscaled = set(terms.values()) == {1} if is_sum else len(terms) == 1
            term_decimals = max(self.get_decimals(term.name) for term in terms)
            return term_decimals if is_unscaled else column.decimals
        return min(max(-math.floor(math.log10(self.steps[name]) + 1e-9), 0), column.decimals)

    def is_rounded_up(self, name: str) -> bool:
        """Return whether the column `name` is a loss whose step exceeds its usual precision."""
        column = self.rules.columns[name]
        if name not in self.steps or column.higher_is_better or self._is_error_count(name):
            return False
        return self.steps[name] > 1.5 * 10.0**-column.decimals

    def describe_coarse_steps(self) -> list[str]:
        """Return a warning for each metric whose step is too coarse to separate runs."""
        return [
            f"The public board rounds {metric.spec} of {metric.scheme.name} to a multiple of "
            f"{self.steps[name]:g}, so most runs will tie in it. Enlarge the public side, or give "
            "the scheme fewer metrics and list this one first. Final rankings use exact values."
            for name, column in self.rules.columns.items()
            if (metric := column.metric) and self._is_step_coarse(name, metric)
        ]

    def round_values(self, values: Mapping[str, float | None]) -> ColumnValues:
        """Return `values` as displayed. The total is computed from its displayed terms."""
        if not self.steps:
            return dict(values)
        displayed = {name: self._round_value(name, value) for name, value in values.items()}
        if displayed.get(TOTAL) is not None and not self.rules.is_error_sum:
            displayed[TOTAL] = round(self._combine_terms(displayed), self.get_decimals(TOTAL))
        return displayed

    def round_ladder_values(self, values: Mapping[str, float]) -> ColumnValues:
        """Return the Ladder's `values` as displayed. Its total is independent of its terms."""
        return {name: self._round_value(name, value) for name, value in values.items()}

    def round_interval(self, name: str, interval: Sequence[float]) -> list[float]:
        """Return an `interval` of the column `name` as displayed.

        It is widened to a coarser step than the value's, since resampling amplifies single rows.
        """
        if name not in self.steps or self._is_error_count(name):
            return [round(bound, SCORE_DECIMALS) if self.steps else bound for bound in interval]
        step = self.interval_steps[name]
        if self.is_rounded_up(name):  # The interval must contain the displayed value.
            interval = (
                interval[0],
                _ceil_to_step(self._clamp(name, interval[1]), self.steps[name]),
            )
        low, high = (round(self._clamp(name, bound) / step, _STEP_DECIMALS) for bound in interval)
        bounds = (self._clamp(name, count * step) for count in (math.floor(low), math.ceil(high)))
        return [round(bound, _STEP_DECIMALS) for bound in bounds]

    def _round_value(self, name: str, value: float | None) -> float | None:
        if value is None or name not in self.steps:
            return value
        if self._is_error_count(name):
            return round(value, SCORE_DECIMALS)
        step, value = self.steps[name], self._clamp(name, value)
        rounded = (
            _ceil_to_step(value, step) if self.is_rounded_up(name) else round(value / step) * step
        )
        direction = 1 if self.rules.columns[name].higher_is_better else -1
        best = self._clamp(name, direction * math.inf)
        if _is_equal(self._clamp(name, rounded), best) and not _is_equal(value, best):
            rounded -= direction * step
        return round(self._clamp(name, rounded), _STEP_DECIMALS)

    def _is_step_coarse(self, name: str, metric: Metric) -> bool:
        if self._row_count is None or self._is_error_count(name):
            return False
        # Competitive values of an unbounded metric, such as log loss, are of the order of 1.
        scale = metric.row_range if math.isfinite(metric.value_range[1]) else 1
        if metric.is_sum:
            scale *= self._row_count
        return self.steps[name] >= _COARSE_STEP_FRACTION * scale

    def _clamp(self, name: str, value: float) -> float:
        """Limit `value` to the range that its metric declares, which a built-in never exceeds."""
        metric = self.rules.columns[name].metric
        if metric is None:
            return min(max(value, self._clamp_terms(-math.inf)), self._clamp_terms(math.inf))
        if metric.is_sum:
            return value
        limit = self.steps[name] * (self._row_count or 1) * _count_row_labels(metric)
        return min(max(value, -limit, metric.value_range[0]), limit, metric.value_range[1])

    def _clamp_terms(self, value: float) -> float:
        terms = {term.name: self._clamp(term.name, value) for term in self.rules.terms}
        return self._combine_terms(terms)

    def _is_error_count(self, name: str) -> bool:
        metric = self.rules.columns[name].metric
        return metric.name == DEFAULT_METRIC if metric else self.rules.is_error_sum

    def _combine_terms(self, values: Mapping[str, float | None]) -> float:
        terms = {term.name: np.array(values[term.name], float) for term in self.rules.terms}
        return float(self.rules.combine_terms(terms))

    def _compute_steps(self, draw_count: int) -> dict[str, float]:
        if self._row_count is None:
            return {}
        steps = {
            column.name: self._compute_metric_step(column.metric, draw_count, self._row_count)
            for column in self.rules.columns.values()
            if column.metric
        }
        if self.rules.ranking.method != "mean_rank":
            steps[TOTAL] = _round_up_step(self._combine_terms(steps))
        return steps

    def _compute_metric_step(self, metric: Metric, draw_count: int, row_count: float) -> float:
        if metric.name == DEFAULT_METRIC:
            return _ERROR_STEP
        first_metric, *further_metrics = self.rules.metrics[metric.scheme.name]
        # Each column is another equation in the same labels, so the further ones share one step.
        column_count = 1 if metric is first_metric else len(further_metrics)
        row_effect = metric.row_range / (1 if metric.is_sum else row_count)
        label_effect = row_effect / _count_row_labels(metric)
        return _round_up_step(max(label_effect * column_count * draw_count, 10.0**-metric.decimals))


def _count_row_labels(metric: Metric) -> float:
    """Return `metric.row_range` divided by the largest effect of one label on a row's value."""
    if not (metric.is_label_mean and metric.scheme.is_multilabel):
        return 1
    classes = list_classes(metric.scheme)
    # In a tree, a label also sets its ancestors.
    depth = max((name.count("/") + 1 for name in classes), default=1)
    return max(len(classes) / depth, 1)


def _is_equal(first: float, second: float) -> bool:
    return math.isclose(first, second, abs_tol=10.0**-_STEP_DECIMALS)


def _ceil_to_step(value: float, step: float) -> float:
    return math.ceil(round(value / step, _STEP_DECIMALS)) * step


def _round_up_step(minimum: float) -> float:
    """Return the smallest number from the series 0.1, 0.2, 0.5, 1 that is at least `minimum`."""
    power = 10.0 ** math.floor(math.log10(minimum))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= minimum * 0.999999)
