"""Benchmark reading and scoring an ISIC-sized table of probabilities, with per-class metrics.

The peers are pandas with scikit-learn and, if it is installed, `isic-challenge-scoring`. Each side
reads the truth and the run from memory, and computes balanced accuracy and, for each class, the
confusion counts and their ratios, the ROC curve, its full and partial area, and average precision.
"""

import argparse
import importlib
import io
import math
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
from scipy.special import softmax
from sklearn import metrics as stock_metrics

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.csv_writer import format_csv_rows
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.metrics.rank_metrics import PartialAuc
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.reader import ParsedLabels, read_run, read_true_labels
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.reports.class_curves import iterate_class_curves
from irmaboard.evaluation.reports.class_table import build_class_table
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.schemes.descriptions import LabelDescriber
from irmaboard.evaluation.schemes.tree import FlatScheme

pd = importlib.import_module("pandas")

SCHEME = FlatScheme("diagnosis", ["MEL", "NV", "BCC", "AK", "BKL", "DF", "VASC", "SCC", "UNK"])
RULES = ScoringRules(
    [SCHEME], ScoringConfig(metrics={SCHEME.name: ["balanced_accuracy:ties=wrong", "roc_auc"]})
)
RESOLVER = SchemeResolver([SCHEME], ())
#: Receives the truth and the run. Returns balanced accuracy, mean AUC and mean average precision.
type Scorer = Callable[[bytes, bytes], tuple[float, float, float]]


def generate_tables(row_count: int) -> tuple[bytes, bytes]:
    """Return a one-hot truth, and a run of full-precision probabilities in another row order."""
    rng, class_count = np.random.default_rng(1), len(SCHEME.classes)
    one_hot = np.eye(class_count)[rng.geometric(0.3, row_count) % class_count]
    probabilities = softmax(2 * one_hot + rng.normal(size=one_hot.shape), axis=1)
    truth, run = (
        format_csv_rows(
            [
                ["image", *SCHEME.classes],
                *([f"ISIC_{row + 100_000:07}", *map(repr, values[row].tolist())] for row in rows),
            ]
        ).encode()
        for values, rows in (
            (one_hot, range(row_count)),
            (probabilities, rng.permutation(row_count)),
        )
    )
    return truth, run


def read_tables(truth_csv: bytes, run_csv: bytes) -> tuple[ParsedLabels, ParsedLabels]:
    truth = read_true_labels([InputFile("truth.csv", truth_csv)], RESOLVER, Limits())
    files = [InputFile("run.csv", run_csv)]
    kinds = RULES.required_kinds
    return truth, read_run(files, truth.images, RESOLVER, Limits(), required_kinds=kinds)


def score_with_irmaboard(truth_csv: bytes, run_csv: bytes) -> tuple[float, float, float]:
    truth, run = read_tables(truth_csv, run_csv)
    name, weights = SCHEME.name, np.ones(len(truth.images))
    metrics = RULES.metrics[name]
    sample = SchemeSample(
        SCHEME, metrics, weights > 0, truth.columns[name], run.predictions[name], weights
    )
    table = build_class_table(sample, LabelDescriber(SCHEME, [SCHEME], {}))
    partial_auc = PartialAuc(SCHEME, "partial_auc:min_tpr=0.8")
    for _, curve in iterate_class_curves(sample, SCHEME.classes):
        partial_auc.summarize_curve(curve)
    (accuracy,) = metrics[0].compute(sample.truth, sample.predictions, weights[None])
    auc, precision = np.mean([[row["roc_auc"], row["average_precision"]] for row in table], axis=0)
    return accuracy, auc, precision


def score_with_scikit_learn(truth_csv: bytes, run_csv: bytes) -> tuple[float, float, float]:
    truth, run = (pd.read_csv(io.BytesIO(table), index_col=0) for table in (truth_csv, run_csv))
    is_positive, scores = truth.to_numpy() == 1, run.loc[truth.index, truth.columns].to_numpy()
    true_classes, predicted_classes = is_positive.argmax(axis=1), scores.argmax(axis=1)
    stock_metrics.multilabel_confusion_matrix(true_classes, predicted_classes)
    stock_metrics.precision_recall_fscore_support(true_classes, predicted_classes, average=None)
    areas = []
    for pair in zip(is_positive.T, scores.T, strict=True):
        false_positive_rates, true_positive_rates, _ = stock_metrics.roc_curve(*pair)
        is_high = true_positive_rates >= 0.8
        stock_metrics.auc(false_positive_rates[is_high], true_positive_rates[is_high] - 0.8)
        auc = stock_metrics.auc(false_positive_rates, true_positive_rates)
        areas.append([auc, stock_metrics.average_precision_score(*pair)])
    auc, precision = np.mean(areas, axis=0)
    return stock_metrics.balanced_accuracy_score(true_classes, predicted_classes), auc, precision


def score_with_isic_scorer(
    truth_csv: bytes, run_csv: bytes, *, simplifies_curves: bool
) -> tuple[float, float, float]:
    """Score with the official scorer, whose simplification of ROC curves can be skipped."""
    scorer = importlib.import_module("isic_challenge_scoring")
    streams = (io.StringIO(table.decode()) for table in (truth_csv, run_csv))
    simplify = (
        partial(scorer.metrics.rdp, dist=compute_line_distance)
        if simplifies_curves
        else lambda points, **_: np.ones(len(points), bool)
    )
    # The scorer needs the string columns of pandas 2.
    with (
        warnings.catch_warnings(action="ignore"),
        pd.option_context("future.infer_string", False),
        patch.object(scorer.metrics, "rdp", simplify),
    ):
        score = scorer.ClassificationScore.from_stream(
            *streams, scorer.ClassificationMetric.BALANCED_ACCURACY
        )
    return score.overall, score.macro_average["auc"], score.macro_average["ap"]


def compute_line_distance(point: FloatArray, start: FloatArray, end: FloatArray) -> float:
    """Return the distance of `point` from the line through `start` and `end`.

    It replaces the scorer's slower function, which needs the planar `cross` that NumPy removed.
    """
    (x, y), (dx, dy) = (point - start).tolist(), (end - start).tolist()
    return float(abs(x * dy - y * dx)) / math.hypot(dx, dy) if dx or dy else math.hypot(x, y)


def measure_cpu_seconds(function: Callable[[], object], repeat_count: int) -> float:
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=repeat_count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=8238)
    parser.add_argument("--repeat", type=int, default=5)
    arguments = parser.parse_args()
    tables = generate_tables(arguments.rows)
    values = score_with_irmaboard(*tables)
    seconds, read_seconds = (
        measure_cpu_seconds(partial(function, *tables), arguments.repeat)
        for function in (score_with_irmaboard, read_tables)
    )
    print(f"{arguments.rows:,} rows x {len(SCHEME.classes)} classes, CPU time")
    print(f"ours: {seconds * 1000:.1f} ms, of which reading {read_seconds * 1000:.1f} ms")
    peers: dict[str, Scorer] = {"pandas and scikit-learn": score_with_scikit_learn}
    if find_spec("isic_challenge_scoring"):
        peers["isic-challenge-scoring"] = partial(score_with_isic_scorer, simplifies_curves=True)
        peers["isic-challenge-scoring without its simplification of ROC curves"] = partial(
            score_with_isic_scorer, simplifies_curves=False
        )
    else:
        print("isic-challenge-scoring is not installed")
    for name, scorer in peers.items():
        difference = math.dist(scorer(*tables), values)
        peer_seconds = measure_cpu_seconds(partial(scorer, *tables), arguments.repeat)
        print(
            f"{name}: {peer_seconds * 1000:,.1f} ms; ratio: {peer_seconds / seconds:.1f}x; "
            f"difference: {difference:.1e}"
        )


if __name__ == "__main__":
    main()
