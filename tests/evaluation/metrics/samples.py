"""Seeded truth, scores and weightings, with tied scores and absent classes."""

from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme

#: Each seed has its own number of classes, and draw counts or fractional weights.
SEEDS = range(6)
_CLASS_COUNTS = (3, 5, 20)
_ROW_COUNT, _WEIGHTING_COUNT = 40, 4


@dataclass
class Sample:
    scheme: Scheme
    truth: Labels
    #: Both have shape (rows, classes).
    is_true: np.ndarray
    scores: np.ndarray
    weights: np.ndarray

    @property
    def true_index(self):
        return self.is_true.argmax(axis=1)

    def assert_metric(self, spec, compute_expected):
        """Assert that `spec` equals `compute_expected(weights)` under each weighting."""
        predictions = ClassScores(self.scheme.classes, self.scores)
        actual = parse_metric(spec, self.scheme).compute(self.truth, predictions, self.weights)
        expected = [compute_expected(weights.astype(float)) for weights in self.weights]
        assert np.isfinite(expected).any()
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


def generate_sample(seed, *, multilabel=False, class_count=None):
    """Return a sample. With more than two classes, no row has the second one."""
    rng = np.random.default_rng(seed)
    class_count = class_count or _CLASS_COUNTS[seed % len(_CLASS_COUNTS)]
    classes = [f"c{index}" for index in rng.permutation(class_count)]
    occurring = [index for index in range(class_count) if index != 1 or class_count == 2]
    shape = _ROW_COUNT, class_count
    if multilabel:
        scheme = MultiLabelScheme("task", classes)
        is_true = (rng.random(shape) < 0.3) & np.isin(range(class_count), occurring)
        labels = [scheme.format_set(np.array(classes)[row]) for row in is_true]
        scores = (rng.integers(0, 7, shape) + 2 * is_true) / 8
    else:
        scheme = FlatScheme("task", classes)
        is_true = np.eye(class_count, dtype=bool)[rng.choice(occurring, _ROW_COUNT)]
        labels = [classes[index] for index in is_true.argmax(axis=1)]
        scores = np.array(
            [rng.multinomial(8, (1 + 2 * row) / (class_count + 2)) for row in is_true]
        )
        scores = scores / 8
    weights = rng.poisson(1, (_WEIGHTING_COUNT, _ROW_COUNT)).astype(np.uint8)
    if seed % 2:
        weights = weights * rng.random(weights.shape)
    return Sample(scheme, Labels.from_strings(labels), is_true, scores, weights)


def compute_value(spec, scheme, true_labels, predictions, weights=None):
    """Return `spec` under one weighting. `predictions` may be a list of labels."""
    if isinstance(predictions, list):
        predictions = Labels.from_strings(predictions)
    weights = np.ones(len(true_labels)) if weights is None else np.array(weights, float)
    metric = parse_metric(spec, scheme)
    return metric.compute(Labels.from_strings(true_labels), predictions, weights[None])[0]


def build_scores(classes, rows):
    return ClassScores(tuple(classes), np.array(rows, float).reshape(len(rows), -1))
