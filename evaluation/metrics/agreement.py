"""Metrics of agreement beyond chance: Cohen's kappa and Matthews' correlation coefficient."""

from abc import abstractmethod
from typing import ClassVar, Literal, override

import numpy as np
from pydantic import Field

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray, WeightMatrix
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.conversions import (
    get_positive_class,
    list_classes,
)
from irmaboard.evaluation.metrics.decisions import (
    MULTILABEL_SCHEME,
    LabelMetric,
    find_scored_classes,
    iterate_class_counts,
)
from irmaboard.evaluation.metrics.parameters import (
    DecisionParameters,
    MetricParameters,
    build_parameter_error,
)
from irmaboard.evaluation.metrics.precision_recall import Recall
from irmaboard.evaluation.metrics.weighted_sums import (
    average_defined_values,
    build_counters,
    divide_or_nan,
    iterate_sums,
)
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import FlatScheme

#: A disagreement below this fraction of its maximum is the rounding error of an exact 0.
_RELATIVE_TOLERANCE = 1e-13


class AgreementParameters(DecisionParameters):
    average: Literal["macro", "micro"] = Field(
        "macro",
        description="In a multi-label scheme, macro is the mean over classes, and micro pools all "
        "pairs of row and class.",
    )


class KappaParameters(AgreementParameters):
    weights: Literal["linear", "quadratic"] | None = Field(
        None,
        description="Weighs a mistake by the distance between the two classes in their declared "
        "order, or by its square.",
    )


class _AgreementMetric(LabelMetric):
    """A function of the diagonal and the margins of the confusion matrix."""

    parameter_model: ClassVar[type[MetricParameters]] = AgreementParameters
    parameters: AgreementParameters
    value_range = (-1.0, 1.0)

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        if scheme.is_multilabel:
            self.definition += (
                " The pairs of image and class are pooled."
                if self.parameters.average == "micro"
                else " The value is the mean over the classes for which it is defined."
            )

    @override
    @classmethod
    def list_inapplicable_parameters(cls, scheme: Scheme) -> dict[str, str]:
        requirements = super().list_inapplicable_parameters(scheme)
        if not scheme.is_multilabel:
            requirements["average"] = MULTILABEL_SCHEME
        if scheme.is_multilabel or not scheme.flat:
            requirements["weights"] = "a single-label scheme that lists its classes in order"
        return requirements

    @override
    def compute(
        self, truth: Labels, predictions: PredictionColumn, weights: WeightMatrix
    ) -> FloatArray:
        predicted = self.decide_labels(predictions)
        if self.scheme.is_multilabel:
            return self._score_label_sets(truth, predicted, weights)
        classes = list_classes(self.scheme, truth, predicted)
        true, other = find_scored_classes(self.scheme, truth, predicted, classes)
        # Predictions of no class form one more category, which is never true.
        other[(other < 0) & (true >= 0)] = len(classes)
        distances = self._measure_distances(true, other, len(classes))
        counters = build_counters([distances - 1, true, other], len(classes) + 1)
        return np.concatenate(
            [
                self._compute_agreement(*counts.reshape(3, len(classes) + 1, counts.shape[1]))
                for counts in iterate_sums(counters, weights)
            ]
        )

    @override
    def count_positives(self, truth: Labels, is_included: BoolArray) -> dict[str, int]:
        if not (self.scheme.is_multilabel or get_positive_class(self.scheme)):
            return {}
        recall = Recall(self.scheme, f"recall:average={self.parameters.average}")
        return recall.count_positives(truth, is_included)

    def _measure_distances(self, true: IntArray, predicted: IntArray, class_count: int) -> IntArray:
        """Return 0 for each row whose categories are equal, and a positive distance otherwise."""
        distances: IntArray = (true != predicted).astype(np.int32)
        return distances

    def _score_label_sets(
        self, truth: Labels, predicted: Labels, weights: WeightMatrix
    ) -> FloatArray:
        classes = list_classes(self.scheme)
        totals, results = weights.sum(axis=1, dtype=float), list[FloatArray]()
        for counts in iterate_class_counts(self.scheme, truth, predicted, classes, weights):
            total, totals = np.split(totals, [counts.shape[2]])
            if self.parameters.average == "micro":
                total, counts = total * len(classes), counts.sum(axis=1, keepdims=True)
            hits, true, other = counts
            values = self._compute_agreement(
                (true + other - 2 * hits)[None],
                np.stack([true, total - true]),
                np.stack([other, total - other]),
            )
            results.append(average_defined_values(values))
        return np.concatenate(results)

    @abstractmethod
    def _compute_agreement(
        self, mistakes: FloatArray, true: FloatArray, predicted: FloatArray
    ) -> FloatArray:
        """Return the metric from the weights of the mistakes and the confusion matrix's margins.

        The first axis is the distance minus 1 in `mistakes`, and the category in the margins.
        """


class CohenKappa(_AgreementMetric):
    name = "cohen_kappa"
    title = "Cohen's kappa"
    definition = (
        "1 minus the ratio of the observed disagreement with the truth to the disagreement that "
        "independent labels with the same class frequencies would have. It is 1 for a perfect "
        "run and 0 for chance."
    )
    parameter_model: ClassVar[type[MetricParameters]] = KappaParameters
    parameters: KappaParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        if not (weighting := self.parameters.weights):
            return
        if not _has_class_order(scheme):
            raise build_parameter_error(
                spec, f"the classes of {scheme.name} have no order. List them in order in classes."
            )
        self.title = f"{weighting.capitalize()} kappa"
        self.definition += (
            f" A mistake has a {weighting} weight in the distance between the two classes, in "
            "their declared order. A wildcard has the largest weight."
        )

    @override
    def _measure_distances(self, true: IntArray, predicted: IntArray, class_count: int) -> IntArray:
        if not self.parameters.weights:
            return super()._measure_distances(true, predicted, class_count)
        return np.where(predicted == class_count, class_count - 1, np.abs(true - predicted))

    def _compute_weighted_kappa(
        self, mistakes: FloatArray, true: FloatArray, predicted: FloatArray
    ) -> FloatArray:
        total, largest_distance = true.sum(axis=0), len(true) - 2
        exponent = 1 if self.parameters.weights == "linear" else 2
        observed = np.arange(1, len(mistakes) + 1) ** exponent @ mistakes
        expected = largest_distance**exponent * predicted[-1] * total
        # The weight of distance d is the sum of 1, or of 2 i - 1, for i from 1 to d. Cumulative
        # sums therefore give the expected disagreement without a matrix of all class pairs.
        for low, high in ((true, predicted), (predicted, true)):
            below = low[:-2].cumsum(axis=0)
            if exponent == 2:
                below = 2 * below.cumsum(axis=0) - below
            expected += (below.cumsum(axis=0) * high[1:-1]).sum(axis=0)
        return 1 - divide_or_nan(observed * total, expected)

    @override
    def _compute_agreement(
        self, mistakes: FloatArray, true: FloatArray, predicted: FloatArray
    ) -> FloatArray:
        if self.parameters.weights:
            return self._compute_weighted_kappa(mistakes, true, predicted)
        expected = _compute_chance_disagreement(true, predicted)
        return 1 - divide_or_nan(mistakes[0] * true.sum(axis=0), expected)


class MatthewsCorrelation(_AgreementMetric):
    name = "matthews_corrcoef"
    title = "Matthews correlation"
    definition = (
        "The correlation between the true and the predicted classes, from -1 to 1. It is 0 for "
        "chance and for a run that always predicts one class, and undefined if the truth has only "
        "one class."
    )

    @override
    def _compute_agreement(
        self, mistakes: FloatArray, true: FloatArray, predicted: FloatArray
    ) -> FloatArray:
        covariance = _compute_chance_disagreement(true, predicted) - mistakes[0] * true.sum(axis=0)
        true_variance = _compute_chance_disagreement(true, true)
        predicted_variance = _compute_chance_disagreement(predicted, predicted)
        correlation = divide_or_nan(covariance, np.sqrt(true_variance * predicted_variance))
        return np.where((true_variance > 0) & (predicted_variance == 0), 0, correlation)


def _has_class_order(scheme: Scheme) -> bool:
    """Return whether the classes of a flat `scheme` were declared, or are ascending numbers."""
    if isinstance(scheme, FlatScheme) and scheme.has_declared_order:
        return True
    try:
        numbers = list(map(float, list_classes(scheme)))
    except ValueError:
        return False
    return numbers == sorted(numbers)


def _compute_chance_disagreement(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the weight of the pairs of rows whose categories differ, given two margins."""
    pair_weight = first.sum(axis=0) * second.sum(axis=0)
    disagreement = pair_weight - (first * second).sum(axis=0)
    return np.where(disagreement > _RELATIVE_TOLERANCE * pair_weight, disagreement, 0)
