"""The base of metrics that compare labels, which they derive from scores if a run has those."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, override

import numpy as np

from irmaboard.evaluation.array_types import FloatArray, IntArray, WeightMatrix
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.conversions import (
    convert_to_class_indexes,
    convert_to_labels,
    convert_to_sparse_indicators,
    find_scored_rows,
)
from irmaboard.evaluation.metrics.parameters import (
    DecisionParameters,
    MetricParameters,
)
from irmaboard.evaluation.metrics.weighted_sums import build_counters, iterate_sums
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.schemes.base import Scheme
lazy from irmaboard.evaluation.sparse import csr_array, hstack

MULTILABEL_SCHEME = "a multi-label scheme"


class LabelMetric(Metric):
    """A metric of labels, with the parameters `threshold` and `ties`."""

    parameter_model: ClassVar[type[MetricParameters]] = DecisionParameters
    parameters: DecisionParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        given_keys = self.parameters.model_fields_set
        self.reads_scores = not given_keys.isdisjoint(DecisionParameters.model_fields)
        if self.parameters.ties == "wrong":
            self.definition += " A tie for the highest score counts as wrong."
        if scheme.is_multilabel:
            self.definition += f" A score above {self.parameters.threshold:g} predicts its class."

    @override
    @classmethod
    def list_inapplicable_parameters(cls, scheme: Scheme) -> dict[str, str]:
        if scheme.is_multilabel:
            return {"ties": "a single-label scheme"}
        return dict.fromkeys(["threshold", "empty"], MULTILABEL_SCHEME)

    def decide_labels(self, predictions: PredictionColumn) -> Labels:
        """Return the label that `predictions` give each row."""
        return convert_to_labels(
            self.scheme, predictions, threshold=self.parameters.threshold, ties=self.parameters.ties
        )


def build_class_indicators(
    scheme: Scheme, truth: Labels, predicted: Labels, classes: Sequence[str]
) -> tuple[csr_array, csr_array, csr_array]:
    """Return the true positives, true classes and predicted classes in a multi-label `scheme`.

    Each has shape (rows, classes).
    """
    true_classes = convert_to_sparse_indicators(scheme, truth, classes)
    predicted_classes = convert_to_sparse_indicators(scheme, predicted, classes)
    return true_classes.multiply(predicted_classes), true_classes, predicted_classes


def find_scored_classes(
    scheme: Scheme, truth: Labels, predicted: Labels, classes: Sequence[str]
) -> tuple[IntArray, IntArray]:
    """Return the index in `classes` of each row's single true and predicted label.

    It is -1 for any other label, and for both labels of a clutter row.
    """
    predicted_index = convert_to_class_indexes(predicted, classes)
    predicted_index[~find_scored_rows(scheme, truth)] = -1
    return convert_to_class_indexes(truth, classes), predicted_index


def iterate_class_counts(
    scheme: Scheme, truth: Labels, predicted: Labels, classes: Sequence[str], weights: WeightMatrix
) -> Iterator[FloatArray]:
    """Yield the weights of each class's true positives, true rows and predicted rows.

    Each array is for one block of weightings, and has shape (3, classes, weightings).
    """
    if scheme.is_multilabel:
        counters = hstack(build_class_indicators(scheme, truth, predicted, classes), format="csr")
    elif classes:
        true, other = find_scored_classes(scheme, truth, predicted, classes)
        counters = build_counters([np.where(true == other, true, -1), true, other], len(classes))
    else:
        counters = csr_array((np.zeros(0, np.int8), ([], [])), (len(truth), 0))
    for counts in iterate_sums(counters, weights):
        yield counts.reshape(3, len(classes), counts.shape[1])
