"""Decomposes a column that is a sum or mean of row values into one term per row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.conversions import list_classes
from irmaboard.evaluation.metrics.rules import Column, ScoringRules
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionColumn, PredictionKind
from irmaboard.evaluation.schemes.base import TOTAL


@dataclass(frozen=True, eq=False)
class RowTerms:
    """The terms whose sum is a run's value in one column."""

    #: One for each row with a positive weight.
    values: FloatArray
    #: The change in the sum if the value of a row of average weight changes by 1.
    step: float


def compute_row_terms(
    rules: ScoringRules,
    truth: Mapping[str, Labels],
    predictions: Mapping[str, PredictionColumn],
    row_weights: FloatArray | None,
) -> dict[str, RowTerms]:
    """Return the terms of each column that has them and is defined, by column name."""
    terms = {}
    for column in rules.columns.values():
        if not (metric := column.metric) or (name := metric.scheme.name) not in predictions:
            continue
        if metric.can_score(predictions[name]):
            values = metric.compute_row_values(truth[name], predictions[name])
            if values is not None and (weighted := _weight_values(metric, values, row_weights)):
                terms[column.name] = weighted
    has_total = rules.ranking.method != "mean_rank" and rules.metrics.keys() <= predictions.keys()
    if has_total and all(column.name in terms for column in rules.terms):
        divisor = 1 if rules.ranking.method == "sum" else math.fsum(rules.terms.values())
        terms[TOTAL] = RowTerms(
            rules.combine_terms({name: term.values for name, term in terms.items()}),
            min(weight * terms[term.name].step for term, weight in rules.terms.items()) / divisor,
        )
    return terms


def has_row_terms(rules: ScoringRules, column: Column) -> bool:
    """Return whether `column` of `rules` is a sum or mean of row values, for any data."""
    if column.metric is None:
        is_linear = rules.ranking.method != "mean_rank"
        return is_linear and all(has_row_terms(rules, term) for term in rules.terms)
    return column.metric.is_sum or _has_row_values(column.metric)


def _has_row_values(metric: Metric) -> bool:
    """Call `compute_row_values` with one row, which also works for an operator's own metric."""
    scheme = metric.scheme
    classes = list_classes(scheme)[:2] or (scheme.clutter or scheme.wildcard,)
    truth = Labels.from_strings([classes[0]])
    scores = ClassScores(classes, np.full((1, len(classes)), 1 / len(classes)))
    predictions = truth if metric.required_kind == PredictionKind.LABELS else scores
    return metric.compute_row_values(truth, predictions) is not None


def _weight_values(
    metric: Metric, values: FloatArray, row_weights: FloatArray | None
) -> RowTerms | None:
    weights = np.ones(len(values)) if row_weights is None else row_weights
    values, weights = values[weights > 0], weights[weights > 0]
    is_counted = ~np.isnan(values)
    if not is_counted.any():
        return None
    terms = np.where(is_counted, values * weights, 0)
    if metric.is_sum:
        # A power of ten, so that a rounded value does not disclose the secret weights' mean.
        return RowTerms(terms, 10.0 ** round(math.log10(weights.mean())))
    return RowTerms(terms / weights[is_counted].sum(), 1 / int(is_counted.sum()))
