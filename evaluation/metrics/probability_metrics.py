"""Metrics of predicted probabilities."""

import math
from typing import ClassVar, override

import numpy as np
from pydantic import Field

from irmaboard.evaluation.array_types import BoolArray, FloatArray, WeightMatrix
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import Metric, RowMetric
from irmaboard.evaluation.metrics.class_averages import ClassMetric
from irmaboard.evaluation.metrics.conversions import (
    convert_to_indicators,
    convert_to_scores,
    find_scored_rows,
    get_positive_class,
    list_classes,
)
from irmaboard.evaluation.metrics.parameters import MetricParameters
from irmaboard.evaluation.metrics.weighted_sums import (
    average_row_values,
    divide_or_nan,
    iterate_sums,
    sum_row_values,
)
from irmaboard.evaluation.prediction_columns import PredictionColumn, PredictionKind
from irmaboard.evaluation.schemes.base import Scheme
lazy from irmaboard.evaluation.sparse import csr_array

#: scikit-learn's bound on the probability of the true class.
_MIN_PROBABILITY = float(np.finfo(float).eps)


class CalibrationParameters(MetricParameters):
    bins: int = Field(15, ge=1, le=1000, description="The number of bins between 0 and 1.")


def _build_matrices(
    scheme: Scheme, truth: Labels, predictions: PredictionColumn
) -> tuple[FloatArray, BoolArray]:
    """Return the probabilities and the true classes, both with shape (rows, classes)."""
    classes = list_classes(scheme, truth, predictions)
    probabilities = convert_to_scores(scheme, predictions, classes, missing=0)
    return probabilities, convert_to_indicators(scheme, truth, classes)


def _normalize_rows(probabilities: FloatArray) -> FloatArray:
    """Divide each row by its sum, since 1 for every class would otherwise have no log loss."""
    sums = probabilities.sum(axis=1, keepdims=True)
    return probabilities / np.where(sums > 0, sums, 1)


class LogLoss(RowMetric):
    name = "log_loss"
    title = "Log loss"
    definition = (
        "The mean over images of minus the natural logarithm of the probability of the true class, "
        "clipped to at least 2.2e-16. Each image's probabilities are first divided by their sum. "
        "With several labels per image, it is the mean of each class's binary log loss."
    )
    row_range = -math.log(_MIN_PROBABILITY)
    value_range = (0, math.inf)
    is_label_mean = True
    higher_is_better = False
    required_kind = PredictionKind.PROBABILITIES

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray:
        probabilities, is_true = _build_matrices(self.scheme, truth, predictions)
        if self.scheme.is_multilabel:
            likelihoods = np.where(is_true, probabilities, 1 - probabilities)
        else:
            likelihoods = _normalize_rows(probabilities).sum(axis=1, keepdims=True, where=is_true)
        losses = -np.log(likelihoods.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)).mean(axis=1)
        return np.where(find_scored_rows(self.scheme, truth), losses, np.nan)


class BrierScore(RowMetric):
    name = "brier_score"
    title = "Brier score"
    definition = (
        "The mean over images of the squared differences between the probabilities and the truth, "
        "which is 0 or 1. They are summed over the classes, but averaged if there are only two "
        "or an image can have several. With one label per image, its probabilities are first "
        "divided by their sum."
    )
    higher_is_better = False
    required_kind = PredictionKind.PROBABILITIES
    is_label_mean = True

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        self._is_class_mean = bool(scheme.is_multilabel or get_positive_class(scheme))
        self.row_range = 1 if self._is_class_mean else 2
        self.value_range = (0, self.row_range)

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray:
        probabilities, is_true = _build_matrices(self.scheme, truth, predictions)
        if not self.scheme.is_multilabel:
            probabilities = _normalize_rows(probabilities)
        errors = np.square(probabilities - is_true).sum(axis=1)
        if self._is_class_mean:
            errors /= is_true.shape[1]
        return np.where(find_scored_rows(self.scheme, truth), errors, np.nan)


class ExpectedCalibrationError(Metric):
    name = "expected_calibration_error"
    title = "Calibration error"
    definition = (
        "The images are grouped by predicted probability into bins of equal width. The value is "
        "the gap between a bin's mean probability and its observed frequency, averaged by the "
        "bins' sizes. It uses the probability of the positive class if there are two classes, and "
        "otherwise that of the most likely class. With several labels per image, it is the mean "
        "over the classes."
    )
    higher_is_better = False
    required_kind = PredictionKind.PROBABILITIES
    value_range = (0.0, 1.0)
    is_label_mean = True
    parameter_model: ClassVar[type[MetricParameters]] = CalibrationParameters
    parameters: CalibrationParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        self.definition += f" The number of bins is {self.parameters.bins}."

    @override
    def compute(
        self, truth: Labels, predictions: PredictionColumn, weights: WeightMatrix
    ) -> FloatArray:
        if not self.can_score(predictions):
            return np.full(len(weights), np.nan)
        probabilities, is_true = self._select_events(truth, predictions)
        is_scored = find_scored_rows(self.scheme, truth)
        (row_count, event_count), bin_count = is_true.shape, self.parameters.bins
        # A bin includes its upper edge.
        bins = np.searchsorted(np.arange(1, bin_count) / bin_count, probabilities)
        bins += np.arange(event_count) * bin_count
        residuals = (is_true - probabilities) * is_scored[:, None]
        bin_residuals = csr_array(
            (residuals.ravel(), bins.ravel(), np.arange(row_count + 1) * event_count),
            (row_count, event_count * bin_count),
        )
        gaps = [np.abs(sums).sum(axis=0) for sums in iterate_sums(bin_residuals, weights)]
        return divide_or_nan(np.concatenate(gaps), sum_row_values(is_scored, weights) * event_count)

    def _select_events(
        self, truth: Labels, predictions: PredictionColumn
    ) -> tuple[FloatArray, BoolArray]:
        """Return the probabilities to bin and whether each came true, of shape (rows, events)."""
        probabilities, is_true = _build_matrices(self.scheme, truth, predictions)
        if self.scheme.is_multilabel:
            return probabilities, is_true
        probabilities = _normalize_rows(probabilities)
        if positive_class := get_positive_class(self.scheme):
            columns = [list_classes(self.scheme).index(positive_class)]
            return probabilities[:, columns], is_true[:, columns]
        top_class = np.arange(len(truth))[:, None], probabilities.argmax(axis=1, keepdims=True)
        return probabilities[top_class], is_true[top_class]


class ProbabilisticF1(ClassMetric):
    name = "probabilistic_f1"
    title = "Probabilistic F1"
    definition = (
        "The F1 score with probabilities in place of decisions: twice the sum of the positives' "
        "probabilities, divided by the number of positives plus the sum of all probabilities. It "
        "is undefined without positives."
    )
    required_kind = PredictionKind.PROBABILITIES
    prefers_positive_class = True

    @override
    def compute(
        self, truth: Labels, predictions: PredictionColumn, weights: WeightMatrix
    ) -> FloatArray:
        if not self.can_score(predictions):
            return np.full(len(weights), np.nan)
        if (row_values := self.compute_row_values(truth, predictions)) is not None:
            return average_row_values(row_values, weights)
        terms = self._build_terms(truth, predictions)
        if self.average == "micro":
            terms = [term.sum(axis=1, keepdims=True) for term in terms]
        hits, true, predicted = (sum_row_values(term, weights) for term in terms)
        return self.average_classes(_compute_f1(hits, true, predicted), true)

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray | None:
        if self.average != "samples":
            return None
        return _compute_f1(*(term.sum(axis=1) for term in self._build_terms(truth, predictions)))

    def _build_terms(self, truth: Labels, predictions: PredictionColumn) -> list[FloatArray]:
        """Return the true positives, truth and predictions, each with shape (rows, classes)."""
        classes = self.select_classes(truth, predictions)
        predicted = convert_to_scores(self.scheme, predictions, classes, missing=0)
        predicted = predicted * find_scored_rows(self.scheme, truth)[:, None]
        true = convert_to_indicators(self.scheme, truth, classes).astype(float)
        return [predicted * true, true, predicted]


def _compute_f1(hits: FloatArray, true: FloatArray, predicted: FloatArray) -> FloatArray:
    return divide_or_nan(2 * hits, (true + predicted) * (true > 0))
