"""Finds a metric by the text that names it, among the built-in and the installed ones."""

from contextlib import suppress

from irmaboard.evaluation.metrics import (
    agreement,
    costs,
    precision_recall,
    probability_metrics,
    rank_metrics,
    row_metrics,
    top_k,
    tree_metrics,
)
from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.parameters import get_metric_name, parse_parameters
from irmaboard.evaluation.metrics.plugins import list_entry_points, load_installed_metric
from irmaboard.evaluation.problems import InputError, join_words, quote_value
from irmaboard.evaluation.schemes.base import Scheme

_BUILTIN_CLASSES: tuple[type[Metric], ...] = (
    row_metrics.ErrorCount,
    row_metrics.Accuracy,
    precision_recall.BalancedAccuracy,
    precision_recall.F1,
    precision_recall.Precision,
    precision_recall.Recall,
    agreement.MatthewsCorrelation,
    agreement.CohenKappa,
    row_metrics.HammingAccuracy,
    costs.Cost,
    tree_metrics.TreeDistance,
    tree_metrics.HierarchicalF1,
    top_k.TopKAccuracy,
    rank_metrics.RocAuc,
    rank_metrics.PartialAuc,
    rank_metrics.AveragePrecision,
    rank_metrics.SensitivityAtSpecificity,
    probability_metrics.LogLoss,
    probability_metrics.BrierScore,
    probability_metrics.ExpectedCalibrationError,
    probability_metrics.ProbabilisticF1,
)
BUILTIN_METRICS = {metric_class.name: metric_class for metric_class in _BUILTIN_CLASSES}


def list_metric_classes() -> dict[str, type[Metric]]:
    """Return the built-in metrics and the installed ones that are not broken, by name."""
    classes = dict(BUILTIN_METRICS)
    for name in list_entry_points():
        with suppress(InputError):
            classes[name] = find_metric_class(name)
    return classes


def find_metric_class(name: str) -> type[Metric]:
    """Return the metric `name`. An installed metric cannot replace a built-in one."""
    if name in BUILTIN_METRICS:
        return BUILTIN_METRICS[name]
    if name in list_entry_points():
        return load_installed_metric(name)
    raise InputError.from_message(
        f"There is no metric {quote_value(name)}. Write "
        f"{join_words(list(list_metric_classes()), 'or')}.",
        code="unknown_metric",
    )


def check_metric_spec(spec: str) -> None:
    """Raise `InputError` if `spec` is invalid in every scheme, by its name or its parameters."""
    parse_parameters(spec, find_metric_class(get_metric_name(spec)).parameter_model)


def parse_metric(spec: str, scheme: Scheme) -> Metric:
    """Return the metric `spec` for `scheme`. Raises `InputError` if it is invalid or unsuitable."""
    return find_metric_class(get_metric_name(spec))(scheme, spec)
