"""The rows of one scheme that a report covers, with a run's predictions for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.conversions import (
    DEFAULT_THRESHOLD,
    convert_to_labels,
    list_classes,
)
from irmaboard.evaluation.metrics.decisions import LabelMetric, iterate_class_counts
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.schemes.base import Scheme


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The weights in each class's 2x2 confusion matrix. Arrays have shape (classes,)."""

    true_positives: FloatArray
    #: The rows that have the class, and those for which it is predicted.
    support: FloatArray
    predicted: FloatArray
    total: float

    @property
    def false_positives(self) -> FloatArray:
        return np.maximum(self.predicted - self.true_positives, 0)

    @property
    def false_negatives(self) -> FloatArray:
        return np.maximum(self.support - self.true_positives, 0)

    @property
    def true_negatives(self) -> FloatArray:
        return np.maximum(self.total - self.support - self.false_positives, 0)


@dataclass(frozen=True, eq=False)
class SchemeSample:
    """The rows that have a positive weight and are not clutter. A case is one row."""

    scheme: Scheme
    metrics: tuple[Metric, ...]
    #: Selects these rows from the test set.
    mask: BoolArray
    truth: Labels
    predictions: PredictionColumn
    weights: FloatArray

    @cached_property
    def label_metric(self) -> LabelMetric | None:
        """The scheme's first metric of labels, whose `threshold` and `ties` the report uses."""
        return next((metric for metric in self.metrics if isinstance(metric, LabelMetric)), None)

    @property
    def threshold(self) -> float:
        """In a multi-label scheme, a score above this predicts its class."""
        return self.label_metric.parameters.threshold if self.label_metric else DEFAULT_THRESHOLD

    @cached_property
    def labels(self) -> Labels:
        """The label that `predictions` give each row."""
        if self.label_metric:
            return self.label_metric.decide_labels(self.predictions)
        return convert_to_labels(self.scheme, self.predictions)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return list_classes(self.scheme, self.truth, self.labels)

    @cached_property
    def counts(self) -> ClassCounts:
        """The counts of `labels`, in the order of `classes`."""
        return self.count_decisions(self.labels, self.classes)

    def count_decisions(self, labels: Labels, classes: tuple[str, ...]) -> ClassCounts:
        """Return the counts of `classes` if the rows are predicted as `labels`."""
        (counts,) = iterate_class_counts(
            self.scheme, self.truth, labels, classes, self.weights[None]
        )
        hits, support, predicted = (values[:, 0] for values in counts[:3])
        return ClassCounts(hits, support, predicted, float(self.weights.sum()))
