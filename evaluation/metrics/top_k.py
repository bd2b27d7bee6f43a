"""The metric `top_k_accuracy`, on ranked lists or scores."""

from typing import ClassVar, Literal, override

import numpy as np
from pydantic import Field

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.base import RowMetric
from irmaboard.evaluation.metrics.conversions import (
    complete_binary_scores,
    convert_to_class_indexes,
    find_scored_rows,
)
from irmaboard.evaluation.metrics.parameters import MetricParameters
from irmaboard.evaluation.metrics.row_metrics import SINGLE_LABEL_ONLY
from irmaboard.evaluation.prediction_columns import (
    ClassScores,
    PredictionColumn,
    PredictionKind,
    RankedLabels,
)
from irmaboard.evaluation.schemes.base import Scheme

_TIE_SENTENCES = {
    "last": " Of classes with equal scores, the last declared ranks first.",
    "first": " Of classes with equal scores, the first declared ranks first.",
    "wrong": " The true class ranks after all others with the same score.",
}


class TopKParameters(MetricParameters):
    k: int = Field(5, ge=1, description="The number of highest-ranked classes that count.")
    ties: Literal["last", "first", "wrong"] = Field(
        "last",
        description="Which of several classes with equal scores ranks first: the last declared, "
        "as in scikit-learn, the first declared, or the wrong ones.",
    )
    report: Literal["accuracy", "error"] = Field(
        "accuracy", description="Whether the value is the accuracy, or 1 minus it."
    )


class TopKAccuracy(RowMetric):
    name = "top_k_accuracy"
    title = "Top-k accuracy"
    definition = "The fraction of images whose true class is among the run's k highest-ranked ones."
    required_kind = PredictionKind.RANKED_LABELS
    value_range = (0.0, 1.0)
    parameter_model: ClassVar[type[MetricParameters]] = TopKParameters
    parameters: TopKParameters

    def __init__(self, scheme: Scheme, spec: str) -> None:
        super().__init__(scheme, spec)
        self.title = f"Top-{self.parameters.k} {self.parameters.report}"
        self.higher_is_better = self.parameters.report == "accuracy"
        relation = "among" if self.higher_is_better else "not among"
        self.definition = self.definition.replace("among", relation)
        self.definition += f" Here k is {self.parameters.k}.{_TIE_SENTENCES[self.parameters.ties]}"

    @override
    @classmethod
    def explain_unsuitability(cls, scheme: Scheme) -> str | None:
        return SINGLE_LABEL_ONLY if scheme.is_multilabel else None

    @override
    def compute_row_values(self, truth: Labels, predictions: PredictionColumn) -> FloatArray:
        if isinstance(predictions, Labels):
            predictions = RankedLabels(predictions.vocabulary, predictions.index[:, None])
        is_hit = self._find_hits(truth, predictions)
        is_counted = is_hit if self.higher_is_better else ~is_hit
        return np.where(find_scored_rows(self.scheme, truth), is_counted, np.nan)

    def _find_hits(self, truth: Labels, predictions: RankedLabels | ClassScores) -> BoolArray:
        if isinstance(predictions, ClassScores):
            predictions = complete_binary_scores(self.scheme, predictions)
        true_index = convert_to_class_indexes(truth, predictions.classes)[:, None]
        is_listed: BoolArray = true_index[:, 0] >= 0
        if isinstance(predictions, RankedLabels):
            is_listed &= (predictions.index[:, : self.parameters.k] == true_index).any(axis=1)
            return is_listed
        scores, columns = predictions.values, np.arange(len(predictions.classes))
        true_scores = np.take_along_axis(scores, true_index, axis=1)
        compare = {"last": np.greater, "first": np.less, "wrong": np.not_equal}
        wins_tie = compare[self.parameters.ties](columns, true_index)
        is_ahead = (scores > true_scores) | ((scores == true_scores) & wins_tie)
        is_listed &= np.count_nonzero(is_ahead, axis=1) < self.parameters.k
        return is_listed
