"""Benchmark the metrics on bootstrap resamples against a loop over scikit-learn, in CPU time."""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn import metrics as stock
from threadpoolctl import threadpool_limits

from irmaboard.evaluation.array_types import FloatArray, WeightMatrix
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.conversions import convert_to_labels
from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.bootstrap import RESAMPLE_COUNT

#: The fraction of positives in each of five findings, as in CheXpert's test set.
PREVALENCES = (0.31, 0.30, 0.06, 0.16, 0.21)
LARGE_CLASS_COUNT, LARGE_ROW_COUNT = 15_000, 200_000

#: Our metric for a matrix of weights, and scikit-learn's for one `sample_weight`.
type Contenders = tuple[Callable[[WeightMatrix], FloatArray], Callable[..., float]]


def measure_cpu_time[Result](
    function: Callable[[], Result], repeat_count: int = 3
) -> tuple[float, Result]:
    """Return the least CPU seconds of `repeat_count` calls of `function`, and its result."""
    seconds = []
    for _ in range(repeat_count):
        start_time = time.process_time()
        result = function()
        seconds.append(time.process_time() - start_time)
    return min(seconds), result


def measure_peak_megabytes(function: Callable[[], object]) -> float:
    """Return the most memory that a call of `function` has allocated at one time."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def draw_counts(row_count: int, rng: np.random.Generator) -> WeightMatrix:
    """Return how often each bootstrap resample draws each row."""
    counts = np.empty((RESAMPLE_COUNT, row_count), np.uint8)
    for resample in counts:
        resample[:] = np.bincount(rng.integers(row_count, size=row_count), minlength=row_count)
    return counts


def build_score_contenders(row_count: int, rng: np.random.Generator) -> dict[str, Contenders]:
    """Return the metrics of scores for five findings, by spec."""
    scheme = MultiLabelScheme("findings", "abcde")
    is_true = rng.random((row_count, len(PREVALENCES))) < PREVALENCES
    truth = convert_to_labels(scheme, ClassScores(scheme.classes, is_true.astype(float)))
    scores = ClassScores(scheme.classes, rng.normal(2.0 * is_true))
    functions = {"roc_auc": stock.roc_auc_score, "average_precision": stock.average_precision_score}
    return {
        spec: (
            partial(parse_metric(spec, scheme).compute, truth, scores),
            partial(function, is_true, scores.values),
        )
        for spec, function in functions.items()
    }


def build_label_contenders(
    row_count: int, class_count: int, rng: np.random.Generator
) -> dict[str, Contenders]:
    """Return the metrics of labels, of which 70% copy the truth, by spec."""
    scheme = FlatScheme("grade", range(class_count))
    true, guessed = rng.integers(class_count, size=(2, row_count))
    predicted = np.where(rng.random(row_count) < 0.7, true, guessed)
    columns = Labels(scheme.classes, true), Labels(scheme.classes, predicted)
    functions = {
        "f1": partial(stock.f1_score, average="macro", zero_division=np.nan),
        "cohen_kappa": stock.cohen_kappa_score,
        "cohen_kappa:weights=quadratic": partial(stock.cohen_kappa_score, weights="quadratic"),
    }
    return {
        spec: (
            partial(parse_metric(spec, scheme).compute, *columns),
            partial(function, true, predicted),
        )
        for spec, function in functions.items()
    }


def print_comparison(
    title: str, contenders: Contenders, weights: WeightMatrix, stock_count: int
) -> None:
    """Print both times for `weights`. scikit-learn's is scaled from the first `stock_count`."""
    compute, compute_stock = contenders
    seconds, values = measure_cpu_time(lambda: compute(weights))
    stock_weights = weights[:stock_count].astype(float)
    stock_seconds, expected = measure_cpu_time(
        lambda: [compute_stock(sample_weight=row) for row in stock_weights]
    )
    stock_seconds *= len(weights) / len(expected)
    print(
        f"{title:<48} ours {1e3 * seconds:7.1f} ms; scikit-learn {1e3 * stock_seconds:7.0f} ms; "
        f"ratio {stock_seconds / seconds:6.1f}x; "
        f"largest difference {np.abs(values[:stock_count] - expected).max():.0e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--stock-resamples",
        type=int,
        default=50,
        help=f"how many resamples scikit-learn scores; its time is scaled to {RESAMPLE_COUNT}",
    )
    stock_count, rng = parser.parse_args().stock_resamples, np.random.default_rng(1)
    print(f"{RESAMPLE_COUNT:,} resamples, 5 classes, one thread")
    for row_count in (500, 25_000):
        counts = draw_counts(row_count, rng)
        metrics = build_score_contenders(row_count, rng) | build_label_contenders(row_count, 5, rng)
        for spec, contenders in metrics.items():
            print_comparison(f"{spec}, {row_count:,} rows", contenders, counts, stock_count)

    print(f"f1, {LARGE_CLASS_COUNT:,} classes, {LARGE_ROW_COUNT:,} rows")
    contenders = build_label_contenders(LARGE_ROW_COUNT, LARGE_CLASS_COUNT, rng)["f1"]
    for weights in (np.ones((1, LARGE_ROW_COUNT)), draw_counts(LARGE_ROW_COUNT, rng)):
        megabytes = measure_peak_megabytes(partial(contenders[0], weights))
        title = f"{len(weights):,} x weights, {megabytes:.0f} MB besides them"
        print_comparison(title, contenders, weights, stock_count=3)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
