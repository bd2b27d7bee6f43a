"""Seeded test sets with row weights and tied scores, and a run of scores for each."""

from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import ScoringConfig
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.reports.report_input import ReportInput
from irmaboard.evaluation.row_attributes import RowAttributes
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme


@dataclass(frozen=True)
class RandomRun:
    report_input: ReportInput
    classes: tuple[str, ...]
    #: Both have shape (rows, classes).
    is_true: np.ndarray
    scores: np.ndarray
    #: Integers from 0 to 3.
    weights: np.ndarray

    @property
    def predictions(self):
        return {"task": ClassScores(self.classes, self.scores)}

    @property
    def sample(self):
        (scheme,) = self.report_input.schemes
        return self.report_input.select_sample(scheme, self.predictions["task"])


def generate_run(seed=0, *, multilabel=False, class_count=4, row_count=120, metrics=("roc_auc",)):
    rng = np.random.default_rng(seed)
    classes = tuple(f"c{index}" for index in range(class_count))
    if multilabel:
        scheme, is_true = (
            MultiLabelScheme("task", classes),
            rng.random((row_count, class_count)) < 0.3,
        )
    else:
        scheme = FlatScheme("task", classes)
        is_true = np.eye(class_count, dtype=bool)[rng.integers(class_count, size=row_count)]
    truth = Labels.from_strings([";".join(np.array(classes)[row]) for row in is_true])
    scores = (0.7 * rng.random(is_true.shape) + 0.3 * is_true).round(1)
    weights = rng.integers(4, size=row_count)
    sites = [("north", "south")[row % 2] for row in range(row_count)]
    report_input = ReportInput(
        [scheme],
        [f"image{row}" for row in range(row_count)],
        {"task": truth},
        {},
        scoring_config=ScoringConfig(metrics={"task": list(metrics)}),
        attributes=RowAttributes(weights=weights.tolist(), subgroups={"site": sites}),
    )
    return RandomRun(report_input, classes, is_true, scores, weights)
