"""The ROC, precision-recall and calibration curves of a run's scores, and operating points."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.class_averages import ClassMetric
from irmaboard.evaluation.metrics.conversions import (
    convert_to_labels,
    convert_to_scores,
    find_class_indexes,
    get_positive_class,
)
from irmaboard.evaluation.metrics.curves import Curve, CurveBuilder
from irmaboard.evaluation.metrics.rank_metrics import AveragePrecision, RocAuc
from irmaboard.evaluation.metrics.weighted_sums import divide_or_nan
from irmaboard.evaluation.prediction_columns import ClassScores, RankedLabels
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.reports.values import find_largest_indexes, replace_nan
from irmaboard.evaluation.schemes.base import Scheme

MAX_PLOTTED_CLASSES = 16
CALIBRATION_BIN_COUNT = 10
#: A longer curve is thinned. Its areas are still computed from all points.
MAX_CURVE_POINTS = 500

#: The classes of one plot: a single class, or several whose pairs of row and class are pooled.
type ClassSelection = tuple[str, ...]


def select_plotted_classes(sample: SchemeSample) -> list[ClassSelection]:
    """Return the classes of each plot. They depend only on the truth and the metrics.

    A binary scheme has one plot, of its positive class. Any other has one for each of its
    MAX_PLOTTED_CLASSES most frequent classes, and a last one that pools all classes.
    """
    if positive_class := get_positive_class(sample.scheme):
        selections = (
            metric.select_classes()
            for metric in sample.metrics
            if isinstance(metric, ClassMetric) and metric.average == "binary"
        )
        return [next(selections, (positive_class,))]
    indexes = sorted(find_largest_indexes(sample.counts.support, MAX_PLOTTED_CLASSES))
    pooled = [sample.classes] if indexes and len(sample.classes) > 1 else []
    return [*((sample.classes[index],) for index in indexes), *pooled]


def has_binary_decisions(sample: SchemeSample) -> bool:
    """Return whether the predictions of `sample` are labels, or scores that are all 0 or 1."""
    predictions = sample.predictions
    if isinstance(predictions, ClassScores):
        return bool(((predictions.values == 0) | (predictions.values == 1)).all())
    return not isinstance(predictions, RankedLabels) or bool((predictions.index[:, 1:] < 0).all())


def iterate_class_curves(sample: SchemeSample, names: Sequence[str]) -> Iterator[tuple[str, Curve]]:
    """Yield each class in `names` with its curve, or nothing if `sample` has no scores."""
    if isinstance(sample.predictions, ClassScores):
        classes, scores, is_positive = _build_matrices(sample)
        for name, column in zip(names, find_class_indexes(names, classes), strict=True):
            yield name, _build_curve(scores[:, [column]], is_positive[:, [column]], sample.weights)


def summarize_areas(scheme: Scheme, curve: Curve) -> dict[str, float | None]:
    """Return `roc_auc` and `average_precision` of `curve`, or None where they are undefined."""
    metrics = RocAuc(scheme, RocAuc.name), AveragePrecision(scheme, AveragePrecision.name)
    return {metric.name: replace_nan(metric.summarize_curve(curve)[0]) for metric in metrics}


def compute_curves(
    sample: SchemeSample, selections: Sequence[ClassSelection]
) -> list[dict[str, Any]]:
    """Return the curves and areas of each of `selections`. `sample` must have scores.

    `roc` has points (false positive rate, true positive rate), and `precision_recall` has points
    (recall, precision). Each is empty where it is undefined. `calibration` is empty unless all
    scores are from 0 to 1.
    """
    assert isinstance(sample.predictions, ClassScores)
    classes, scores, is_positive = _build_matrices(sample)
    values = sample.predictions.values
    probabilities = (
        convert_to_scores(sample.scheme, sample.predictions, classes, missing=0)
        if ((values >= 0) & (values <= 1)).all()
        else None
    )
    results = []
    for selection in selections:
        columns = find_class_indexes(selection, classes)
        columns = columns[columns >= 0]
        curve = _build_curve(scores[:, columns], is_positive[:, columns], sample.weights)
        calibration = (
            []
            if probabilities is None
            else _compute_calibration(
                probabilities[:, columns], is_positive[:, columns], sample.weights
            )
        )
        results.append(
            summarize_areas(sample.scheme, curve)
            | {
                "roc": _list_roc_points(curve),
                "precision_recall": _list_precision_recall_points(curve),
                "calibration": calibration,
            }
        )
    return results


def compute_operating_points(
    sample: SchemeSample, selections: Sequence[ClassSelection]
) -> list[dict[str, float | None]]:
    """Return the rates of the 0/1 decisions of `sample` for each of `selections`."""
    predictions = sample.predictions
    labels: Labels = convert_to_labels(sample.scheme, predictions, ties="wrong")
    points = []
    for selection in selections:
        counts = sample.count_decisions(labels, selection)
        hits, false_positives = counts.true_positives.sum(), counts.false_positives.sum()
        rates = {
            "false_positive_rate": (false_positives, (counts.total - counts.support).sum()),
            "recall": (hits, counts.support.sum()),
            "precision": (hits, counts.predicted.sum()),
        }
        points.append(
            {key: replace_nan(float(divide_or_nan(*terms))) for key, terms in rates.items()}
        )
    return points


def _build_matrices(sample: SchemeSample) -> tuple[tuple[str, ...], FloatArray, BoolArray]:
    """Return the classes, and the scores and true classes with shape (rows, classes)."""
    metric = RocAuc(sample.scheme, "roc_auc:average=macro")
    classes = metric.select_classes(sample.truth, sample.predictions)
    return classes, *metric.build_matrices(sample.truth, sample.predictions)


def _build_curve(scores: FloatArray, is_positive: BoolArray, weights: FloatArray) -> Curve:
    """Return the curve that pools the columns of `scores`, which has shape (rows, classes)."""
    rows = np.arange(len(weights)).repeat(scores.shape[1])
    builder = CurveBuilder(scores.ravel(), is_positive.ravel(), rows, len(weights), weights.dtype)
    return builder.build_curve(weights[:, None])


def _list_roc_points(curve: Curve) -> list[list[float]]:
    if not curve.positive_total[0] * curve.negative_total[0]:
        return []
    # A step moves right to its tied negatives, then diagonally across them and its positives.
    true_positives = curve.true_positives[:, 0]
    x = np.hstack([curve.negatives_above, curve.false_positives]).ravel() / curve.negative_total
    y = np.append(0, true_positives.repeat(2)[:-1]) / true_positives[-1]
    return _thin_points(np.vstack([[0, 0], np.column_stack([x, y])]))


def _list_precision_recall_points(curve: Curve) -> list[list[float]]:
    """Return a point for each threshold at which the recall rises."""
    hits, false_positives = curve.true_positives[:-1, 0], curve.false_positives[:-1, 0]
    if not len(hits):
        return []
    return _thin_points(np.column_stack([hits / hits[-1], hits / (hits + false_positives)]))


def _thin_points(points: FloatArray) -> list[list[float]]:
    """Return `points` without repetitions, and at most MAX_CURVE_POINTS, evenly spaced."""
    distances = np.abs(np.diff(points, axis=0)).sum(axis=1)
    is_distinct = np.append(True, distances > 0)
    points, path_lengths = points[is_distinct], np.append(0, distances.cumsum())[is_distinct]
    if len(points) > MAX_CURVE_POINTS:
        # A long segment needs both of its ends, so each target keeps the points on either side.
        targets = np.linspace(0, path_lengths[-1], MAX_CURVE_POINTS // 2)
        indexes = np.searchsorted(path_lengths, targets).clip(1, len(points) - 1)
        points = points[np.union1d(indexes - 1, indexes)]
    thinned: list[list[float]] = points.tolist()
    return thinned


def _compute_calibration(
    probabilities: FloatArray, is_positive: BoolArray, weights: FloatArray
) -> list[dict[str, float]]:
    """Return the mean probability, fraction of positives and weight of each nonempty bin.

    The bins have equal widths and include their upper edge.
    """
    edges = np.linspace(0, 1, CALIBRATION_BIN_COUNT + 1)[1:-1]
    bins = np.searchsorted(edges, probabilities.ravel())
    weights = weights.repeat(probabilities.shape[1])
    totals, probability_sums, positive_sums = (
        np.bincount(bins, weights * values, CALIBRATION_BIN_COUNT).tolist()
        for values in (1, probabilities.ravel(), is_positive.ravel())
    )
    return [
        {"probability": probability / total, "frequency": positives / total, "weight": total}
        for total, probability, positives in zip(
            totals, probability_sums, positive_sums, strict=True
        )
        if total
    ]
