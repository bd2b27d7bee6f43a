"""Metrics that are a sum or mean of a value for each row's true and predicted label."""

from typing import override

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import RowMetric
from irmaboard.evaluation.metrics.conversions import (
    convert_to_class_indexes,
    find_scored_rows,
    list_classes,
)
from irmaboard.evaluation.metrics.decisions import LabelMetric, build_class_indicators
from irmaboard.evaluation.metrics.error_count import compute_axis_errors
from irmaboard.evaluation.metrics.formatting import SCORE_DECIMALS
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.schemes.base import Scheme

SINGLE_LABEL_ONLY = "it needs one label per image. Use a multi-label metric, such as f1."


class ErrorCount(LabelMetric, RowMetric):
    name = "error"
    title = "Error"
    definition = (
        "The hierarchical error count of ImageCLEF's medical annotation task, summed over the "
        "images. An image costs 0 if its label is right and 1 if it is entirely wrong. In a "
        "hierarchy, a mistake costs less the deeper it is and the more choices there were. A "
        "wildcard costs half as much as a mistake, and clutter is not scored."
    )
    higher_is_better = False
    decimals = SCORE_DECIMALS
    is_sum = True
    value_range = (0.0, 1.0)

    @override
    @classmethod
    def explain_unsuitability(cls, scheme: Scheme) -> str | None:
        return SINGLE_LABEL_ONLY if scheme.is_multilabel else None

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray:
        axis_errors = compute_axis_errors(self.scheme, truth, self.decide_labels(predictions))
        errors: FloatArray = axis_errors.mean(axis=1)
        return errors


class Accuracy(LabelMetric, RowMetric):
    name = "accuracy"
    title = "Accuracy"
    definition = (
        "The fraction of images whose predicted label, or whole set of labels, is exactly the "
        "true one. A wildcard is wrong."
    )
    value_range = (0.0, 1.0)

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray:
        predicted, labels = self.decide_labels(predictions), tuple(set(truth.vocabulary))
        is_correct = convert_to_class_indexes(predicted, labels) == convert_to_class_indexes(
            truth, labels
        )
        return np.where(find_scored_rows(self.scheme, truth), is_correct, np.nan)


class HammingAccuracy(LabelMetric, RowMetric):
    name = "hamming_accuracy"
    title = "Hamming accuracy"
    definition = (
        "The fraction of all pairs of image and class for which the run rightly says whether the "
        "image has the class. It is 1 minus the Hamming loss."
    )
    is_label_mean = True
    value_range = (0.0, 1.0)

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray:
        if not self.scheme.is_multilabel:
            return Accuracy(self.scheme, self.spec).compute_row_values(truth, predictions)
        classes = list_classes(self.scheme)
        shared, true_classes, predicted_classes = build_class_indicators(
            self.scheme, truth, self.decide_labels(predictions), classes
        )
        counts = true_classes.sum(axis=1) + predicted_classes.sum(axis=1) - 2 * shared.sum(axis=1)
        values: FloatArray = 1 - counts / len(classes)
        return values
