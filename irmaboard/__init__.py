"""Score image annotations with the hierarchical IRMA error count, or with any other metric.

>>> import irmaboard
>>> round(irmaboard.image_error("1121-127-700-500", "1121-12*-700-500"), 6)
0.006579
"""

# Loaded on first use, so that the command line starts without NumPy.
lazy from irmaboard.client.client import Client
lazy from irmaboard.client.exceptions import ApiError, TransportError
lazy from irmaboard.evaluation.metrics.base import Metric, RowMetric
lazy from irmaboard.evaluation.metrics.scores import SchemeErrors
lazy from irmaboard.evaluation.prediction_columns import PredictionKind
lazy from irmaboard.evaluation.problems import InputError, Problem
lazy from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
lazy from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
lazy from irmaboard.report import Report, build_report
lazy from irmaboard.scoring import (
    Dataset,
    RankedRun,
    Result,
    Run,
    Split,
    Truth,
    build_run,
    image_error,
    least_error_labels,
    load_dataset,
    make_scorer,
    rank_runs,
    read_schemes,
    read_truth,
    score,
    score_arrays,
    score_labels,
)

__all__ = [
    "ApiError",
    "Client",
    "Dataset",
    "FlatScheme",
    "InputError",
    "Metric",
    "MultiLabelScheme",
    "PredictionKind",
    "Problem",
    "RankedRun",
    "Report",
    "Result",
    "RowMetric",
    "Run",
    "SchemeErrors",
    "Split",
    "TransportError",
    "TreeScheme",
    "Truth",
    "build_report",
    "build_run",
    "image_error",
    "least_error_labels",
    "load_dataset",
    "make_scorer",
    "rank_runs",
    "read_schemes",
    "read_truth",
    "score",
    "score_arrays",
    "score_labels",
]
