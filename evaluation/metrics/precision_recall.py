"""Metrics of each class's true positives, true rows and predicted rows."""

from abc import abstractmethod
from typing import ClassVar, override

import numpy as np
from pydantic import Field

from irmaboard.evaluation.array_types import BoolArray, FloatArray, WeightMatrix
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.class_averages import ClassMetric
from irmaboard.evaluation.metrics.conversions import list_classes
from irmaboard.evaluation.metrics.decisions import (
    LabelMetric,
    build_class_indicators,
    iterate_class_counts,
)
from irmaboard.evaluation.metrics.parameters import (
    ClassParameters,
    DecisionParameters,
    MetricParameters,
    build_parameter_error,
)
from irmaboard.evaluation.metrics.weighted_sums import (
    average_defined_values,
    average_row_values,
    divide_or_nan,
)
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.schemes.base import Scheme


class OverlapParameters(DecisionParameters, ClassParameters):
    empty: float = Field(
        0,
        ge=0,
        le=1,
        description="With average=samples, the value of a row whose true and predicted sets are "
        "both empty.",
    )


class OverlapMetric(LabelMetric, ClassMetric):
    """The true positives divided by `_compute_denominator`, or 0 if that is 0."""

    parameter_model: ClassVar[type[MetricParameters]] = OverlapParameters
    parameters: OverlapParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        if self.average == "samples":
            self.definition += (
                f" An image with no true and no predicted class scores {self.parameters.empty:g}."
            )
        elif "empty" in self.parameters.model_fields_set:
            raise build_parameter_error(spec, "empty needs average=samples.")

    @override
    def compute(
        self, truth: Labels, predictions: PredictionColumn, weights: WeightMatrix
    ) -> FloatArray:
        if (row_values := self.compute_row_values(truth, predictions)) is not None:
            return average_row_values(row_values, weights)
        predicted = self.decide_labels(predictions)
        classes = self.select_classes(truth, predicted)
        blocks = iterate_class_counts(self.scheme, truth, predicted, classes, weights)
        return np.concatenate([self._average_counts(*counts) for counts in blocks])

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray | None:
        if self.average != "samples":
            return None
        indicators = build_class_indicators(
            self.scheme, truth, self.decide_labels(predictions), self.select_classes()
        )
        values = self.compute_ratio(*(matrix.sum(axis=1) for matrix in indicators))
        return np.nan_to_num(values, nan=self.parameters.empty)

    def _average_counts(self, *counts: FloatArray) -> FloatArray:
        if self.average == "micro":
            return self.compute_ratio(*(count.sum(axis=0) for count in counts))
        return self.average_classes(self.compute_ratio(*counts), counts[1])

    def compute_ratio(
        self, hits: FloatArray, true_counts: FloatArray, predicted_counts: FloatArray
    ) -> FloatArray:
        """Return the ratio, which is NaN where there are neither true nor predicted rows."""
        denominator = self._compute_denominator(true_counts, predicted_counts)
        is_present = true_counts + predicted_counts > 0
        return divide_or_nan(hits, np.where(denominator > 0, denominator, is_present))

    @abstractmethod
    def _compute_denominator(
        self, true_counts: FloatArray, predicted_counts: FloatArray
    ) -> FloatArray: ...


class F1(OverlapMetric):
    name = "f1"
    title = "F1"
    definition = "The harmonic mean of precision and recall, 2 TP / (2 TP + FP + FN)."

    @override
    def _compute_denominator(
        self, true_counts: FloatArray, predicted_counts: FloatArray
    ) -> FloatArray:
        return (true_counts + predicted_counts) / 2


class Precision(OverlapMetric):
    name = "precision"
    title = "Precision"
    definition = (
        "The fraction of predictions that are right, TP / (TP + FP). It is 0 if there are none."
    )

    @override
    def _compute_denominator(
        self, true_counts: FloatArray, predicted_counts: FloatArray
    ) -> FloatArray:
        return predicted_counts


class Recall(OverlapMetric):
    name = "recall"
    title = "Recall"
    definition = (
        "The fraction of true labels that are predicted, TP / (TP + FN), also called sensitivity. "
        "It is 0 if there are predictions but no true labels."
    )

    @override
    def _compute_denominator(
        self, true_counts: FloatArray, predicted_counts: FloatArray
    ) -> FloatArray:
        return true_counts


class BalancedAccuracy(LabelMetric):
    name = "balanced_accuracy"
    title = "Balanced accuracy"
    definition = (
        "The mean recall of the classes that occur in the truth, so that a rare class counts as "
        "much as a frequent one. A wildcard is wrong."
    )
    value_range = (0.0, 1.0)

    @override
    @classmethod
    def explain_unsuitability(cls, scheme: Scheme) -> str | None:
        return "it needs one label per image. Use recall." if scheme.is_multilabel else None

    @override
    def compute(
        self, truth: Labels, predictions: PredictionColumn, weights: WeightMatrix
    ) -> FloatArray:
        predicted, classes = self.decide_labels(predictions), list_classes(self.scheme, truth)
        blocks = iterate_class_counts(self.scheme, truth, predicted, classes, weights)
        return np.concatenate(
            [average_defined_values(divide_or_nan(hits, true)) for hits, true, _ in blocks]
        )

    @override
    def count_positives(self, truth: Labels, is_included: BoolArray) -> dict[str, int]:
        return Recall(self.scheme, Recall.name).count_positives(truth, is_included)
