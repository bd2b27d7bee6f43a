"""Metrics of the order of each class's scores: areas under curves and operating points."""

from abc import abstractmethod
from typing import Any, ClassVar, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from irmaboard.evaluation.array_types import BoolArray, FloatArray, WeightMatrix
from irmaboard.evaluation.blocks import generate_blocks
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.class_averages import ClassMetric
from irmaboard.evaluation.metrics.conversions import (
    convert_to_indicators,
    convert_to_scores,
    find_scored_rows,
    get_positive_class,
)
from irmaboard.evaluation.metrics.curves import Curve, CurveBuilder, build_row_curves
from irmaboard.evaluation.metrics.parameters import ClassParameters, MetricParameters
from irmaboard.evaluation.metrics.weighted_sums import (
    average_row_values,
    divide_or_nan,
    iterate_weight_blocks,
    select_sum_dtype,
)
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionColumn, PredictionKind
from irmaboard.evaluation.schemes.base import Scheme

#: A block of this many floats stays in the CPU cache.
_CACHED_CELLS = 1 << 15
#: Rounding must not reject a threshold that has exactly the required specificity.
_SPECIFICITY_TOLERANCE = 1e-12


class RocAucParameters(ClassParameters):
    max_fpr: float = Field(
        1,
        gt=0,
        le=1,
        description="The false positive rate up to which the area is taken. The partial area is "
        "standardized so that chance is 0.5.",
    )


class PartialAucParameters(ClassParameters):
    min_tpr: float = Field(
        0.8, ge=0, lt=1, description="The true positive rate above which the area is taken."
    )


class SpecificityParameters(ClassParameters):
    specificity: float = Field(
        0.95, ge=0, le=1, description="The lowest specificity that a threshold may have."
    )


class CurveMetric(ClassMetric):
    """A function of each class's curve of true and false positives."""

    required_kind = PredictionKind.SCORES
    prefers_positive_class = True
    needs_negatives = True

    @override
    def compute(
        self, truth: Labels, predictions: PredictionColumn, weights: WeightMatrix
    ) -> FloatArray:
        if not self.can_score(predictions):
            return np.full(len(weights), np.nan)
        if (row_values := self.compute_row_values(truth, predictions)) is not None:
            return average_row_values(row_values, weights)
        scores, is_positive = self.build_matrices(truth, predictions)
        rows = np.flatnonzero(find_scored_rows(self.scheme, truth))
        multiplicity = scores.shape[1] if self.average == "micro" else 1
        dtype = select_sum_dtype(weights, multiplicity)
        if self.average == "micro":
            items = [(scores[rows].ravel(), is_positive[rows].ravel(), rows.repeat(multiplicity))]
        else:
            columns = np.flatnonzero(is_positive.any(axis=0))
            items = [(scores[rows, column], is_positive[rows, column], rows) for column in columns]
        builders = [CurveBuilder(*item, len(truth), dtype, len(weights)) for item in items]
        step_count = max((builder.step_count for builder in builders), default=0)
        blocks = iterate_weight_blocks(weights, dtype, max(step_count, len(builders)))
        return np.concatenate([self._average_curves(builders, block) for block in blocks])

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray | None:
        if self.average != "samples":
            return None
        return self.summarize_curve(build_row_curves(*self.build_matrices(truth, predictions)))

    def build_matrices(
        self, truth: Labels, predictions: PredictionColumn
    ) -> tuple[FloatArray, BoolArray]:
        """Return the scores and the true classes, both with shape (rows, classes)."""
        classes = self.select_classes(truth, predictions)
        scores = convert_to_scores(self.scheme, predictions, classes)
        if (
            isinstance(predictions, ClassScores)
            and len(predictions.classes) == 1
            and get_positive_class(self.scheme)
            and self.average != "micro"
        ):
            # The other class's score, 1 - x, would round all tiny values of x to a tie.
            signs = [1 if (name,) == predictions.classes else -1 for name in classes]
            scores = predictions.values * signs
        return scores, convert_to_indicators(self.scheme, truth, classes)

    def _average_curves(self, builders: list[CurveBuilder], block: NDArray[Any]) -> FloatArray:
        values, supports = np.ones((2, len(builders), block.shape[1]))
        for index, builder in enumerate(builders):
            curve = builder.build_curve(block)
            values[index] = self.summarize_curve(curve)
            if self.average == "weighted":
                supports[index] = curve.positive_total
        return self.average_classes(values, supports)

    @abstractmethod
    def summarize_curve(self, curve: Curve) -> FloatArray:
        """Return the metric of one class under each weighting, or NaN where it is undefined."""


class RocAuc(CurveMetric):
    name = "roc_auc"
    title = "ROC AUC"
    definition = (
        "The area under the ROC curve: the probability that a random positive has a higher score "
        "than a random negative, where a tie counts half. It is 0.5 for chance, and undefined "
        "without both positives and negatives."
    )
    parameter_model: ClassVar[type[MetricParameters]] = RocAucParameters
    parameters: RocAucParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        if (max_fpr := self.parameters.max_fpr) < 1:
            self.title = "Partial ROC AUC"
            self.definition += (
                f" Only the area up to a false positive rate of {max_fpr:g} counts, standardized "
                "to 0.5 for chance and 1 for a perfect run."
            )

    @override
    def summarize_curve(self, curve: Curve) -> FloatArray:
        pair_weight = curve.positive_total * curve.negative_total
        if (max_fpr := self.parameters.max_fpr) == 1:
            return 1 - divide_or_nan(_sum_inversions(curve, curve.positives), pair_weight)
        # Each step raises the curve by its positives, linearly across its tied negatives.
        limit = max_fpr * curve.negative_total
        tie_widths = curve.false_positives - curve.negatives_above
        widths = np.maximum(limit - curve.negatives_above, 0)
        ramp_widths = np.minimum(widths, tie_widths)
        ramp_areas = ramp_widths**2 / (2.0 * np.where(tie_widths > 0, tie_widths, 1))
        area = divide_or_nan(
            _sum_products(curve.positives, widths - ramp_widths + ramp_areas), pair_weight
        )
        chance_area = max_fpr**2 / 2
        return (1 + (area - chance_area) / (max_fpr - chance_area)) / 2


class PartialAuc(CurveMetric):
    name = "partial_auc"
    title = "Partial AUC"
    definition = (
        "The area between the ROC curve and a minimum true positive rate, without "
        "standardization. A perfect run scores 1 minus that rate."
    )
    decimals = 4
    parameter_model: ClassVar[type[MetricParameters]] = PartialAucParameters
    parameters: PartialAucParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        self.definition += f" The minimum rate is {self.parameters.min_tpr:g}."
        self.value_range = (0, 1 - self.parameters.min_tpr)

    @override
    def summarize_curve(self, curve: Curve) -> FloatArray:
        # The part of each step above the minimum, times its mean distance to the right edge.
        limit = self.parameters.min_tpr * curve.positive_total
        heights = np.clip(curve.true_positives - limit, 0, curve.positives)
        fractions = heights / np.where(curve.positives > 0, curve.positives, 1)
        tie_widths = curve.false_positives - curve.negatives_above
        widths = curve.negative_total - curve.false_positives + tie_widths * fractions / 2
        pair_weight = curve.positive_total * curve.negative_total
        return divide_or_nan(_sum_products(heights, widths), pair_weight)


class SensitivityAtSpecificity(CurveMetric):
    name = "sensitivity_at_specificity"
    title = "Sensitivity at specificity"
    definition = (
        "The highest sensitivity of any threshold on the scores that has at least the required "
        "specificity, without interpolation between thresholds."
    )
    parameter_model: ClassVar[type[MetricParameters]] = SpecificityParameters
    parameters: SpecificityParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        percentage = f"{100 * self.parameters.specificity:g}%"
        self.title = f"Sensitivity at {percentage} specificity"
        self.definition += f" The required specificity is {percentage}."

    @override
    def summarize_curve(self, curve: Curve) -> FloatArray:
        max_fpr = 1 - self.parameters.specificity + _SPECIFICITY_TOLERANCE
        is_allowed = curve.false_positives <= max_fpr * curve.negative_total
        hits = _sum_products(curve.positives, is_allowed)
        return divide_or_nan(hits, curve.positive_total * (curve.negative_total > 0))


class AveragePrecision(CurveMetric):
    name = "average_precision"
    title = "Average precision"
    definition = (
        "The area under the precision-recall curve, without interpolation: the mean, over the "
        "positives, of the precision among everything that scores at least as high. It is "
        "undefined without positives."
    )
    needs_negatives = False

    @override
    def summarize_curve(self, curve: Curve) -> FloatArray:
        sums = np.zeros(curve.positives.shape[1])
        for steps in generate_blocks(len(curve.positives), len(sums), _CACHED_CELLS):
            hits = curve.true_positives[steps]
            predicted = (hits + curve.false_positives[steps]).astype(float)
            # Avoids 0 / 0 where nothing is predicted yet, and changes no other quotient.
            predicted += np.finfo(float).tiny
            precision = np.divide(hits.astype(float), predicted, out=predicted)
            sums += _sum_products(curve.positives[steps].astype(float), precision)
        return divide_or_nan(sums, curve.true_positives[-1])


def _sum_products(first: NDArray[Any], second: NDArray[Any]) -> FloatArray:
    """Return the sum of `first * second` over the steps."""
    sums: FloatArray = np.einsum("ij,ij->j", first, second, dtype=float)
    return sums


def _sum_inversions(curve: Curve, positives: NDArray[Any]) -> FloatArray:
    """Return the weight of the pairs in which a negative outscores one of `positives`.

    A tied pair counts half.
    """
    inversions = _sum_products(positives, curve.false_positives)
    if curve.negatives_above is curve.false_positives:
        return inversions
    return (inversions + _sum_products(positives, curve.negatives_above)) / 2
