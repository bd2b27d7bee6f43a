"""The public scoring functions. Import them from `irmaboard`."""

lazy from irmaboard.evaluation.metrics.scores import SchemeErrors
lazy from irmaboard.evaluation.problems import InputError, Problem
lazy from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
lazy from irmaboard.scoring.arrays import score_arrays
lazy from irmaboard.scoring.dataset import Dataset, Split, load_dataset
lazy from irmaboard.scoring.files import read_schemes, read_truth, score
lazy from irmaboard.scoring.labels import image_error, least_error_labels, score_labels
lazy from irmaboard.scoring.ranking import RankedRun, rank_runs
lazy from irmaboard.scoring.results import Result, Truth
lazy from irmaboard.scoring.run import Run
lazy from irmaboard.scoring.run_builder import build_run
lazy from irmaboard.scoring.scorer import make_scorer

__all__ = [
    "Dataset",
    "FlatScheme",
    "InputError",
    "Problem",
    "RankedRun",
    "Result",
    "Run",
    "SchemeErrors",
    "Split",
    "TreeScheme",
    "Truth",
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
