"""Builds the report of one run as JSON-serializable data."""

from dataclasses import asdict
from typing import Any

import numpy as np

from irmaboard.evaluation.metrics.row_metrics import ErrorCount
from irmaboard.evaluation.metrics.scores import get_max_image_error
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.reports import charts
from irmaboard.evaluation.reports.class_charts import plot_curves
from irmaboard.evaluation.reports.class_table import build_class_table
from irmaboard.evaluation.reports.confusion_matrix import build_confusion_matrix
from irmaboard.evaluation.reports.curve_plots import CurvePlot, build_curve_plots
from irmaboard.evaluation.reports.error_analysis import analyze_errors
from irmaboard.evaluation.reports.report_input import Predictions, ReportInput
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.reports.values import replace_nan
from irmaboard.evaluation.statistics.bootstrap import compute_score_intervals
from irmaboard.evaluation.statistics.intervals import compute_interval
from irmaboard.evaluation.statistics.subgroups import is_sum_column, split_subgroups

#: Each subgroup needs a bootstrap of its own, so only the largest of a column are evaluated.
MAX_SUBGROUPS = 30
_ROW_MEAN_DECIMALS = 3
_RUN_CURVE_NAME = "This run"


def build_run_report(report_input: ReportInput, predicted: Predictions) -> dict[str, Any]:
    """Return the metrics of `predicted` with their intervals, and an analysis of each scheme.

    The keys are part of the API. An undefined value is None.
    """
    compute_scores = _compute_error_sums if report_input.is_error_sum else _compute_estimates
    scores = compute_scores(report_input, predicted)
    column_names = report_input.select_columns(scores)
    return {
        "images": int(report_input.resampler.is_scored.sum()),
        "is_error_sum": report_input.is_error_sum,
        **report_input.unit_fields,
        "scores": [report_input.describe_column(name) | scores[name] for name in column_names],
        "schemes": [
            _build_scheme_report(report_input, report_input.select_sample(scheme, column))
            for scheme in report_input.schemes
            if (column := predicted.get(scheme.name)) is not None
        ],
        "subgroups": [
            _build_subgroup_table(report_input, predicted, name, column_names)
            for name in report_input.attributes.subgroups
        ],
    }


def _compute_error_sums(
    report_input: ReportInput, predicted: Predictions
) -> dict[str, dict[str, Any]]:
    """Return the score and interval of each column, by name, from the per-image errors."""
    evaluation = report_input.evaluate_errors(predicted)
    errors = evaluation.image_errors
    max_errors = [get_max_image_error(board, len(report_input.schemes)) for board in errors]
    bounds = compute_score_intervals(
        np.stack([*errors.values()]), report_input.seed, report_input.groups, max_errors
    )
    pairs = zip(evaluation.scores.items(), bounds.tolist(), strict=True)
    return {name: {"score": score, "interval": interval} for (name, score), interval in pairs}


def _compute_estimates(
    report_input: ReportInput, predicted: Predictions
) -> dict[str, dict[str, Any]]:
    """Return the score and interval of each column, by name, from bootstrap resamples."""
    estimates = report_input.resampler.resample_columns(
        report_input.rules, report_input.truth, predicted
    )
    return {
        name: {"score": replace_nan(estimate.value), "interval": compute_interval(estimate)}
        for name, estimate in estimates.items()
    }


def _build_scheme_report(report_input: ReportInput, sample: SchemeSample) -> dict[str, Any]:
    scheme = sample.scheme
    report: dict[str, Any] = {"name": scheme.name, "images": len(sample.truth)}
    if not len(sample.truth):
        return report
    has_scores = isinstance(sample.predictions, ClassScores)
    plots = build_curve_plots(report_input, {_RUN_CURVE_NAME: sample})
    report |= {
        "is_multilabel": scheme.is_multilabel,
        "has_scores": has_scores,
        "threshold": sample.threshold if has_scores and scheme.is_multilabel else None,
        "classes": build_class_table(sample, report_input.create_describer(scheme)),
        "confusion_matrix": None if scheme.is_multilabel else build_confusion_matrix(sample),
        "curves": list(map(_serialize_plot, plots)),
    }
    if any(isinstance(metric, ErrorCount) for metric in sample.metrics):
        report |= analyze_errors(report_input, sample)
    return report


def _serialize_plot(plot: CurvePlot) -> dict[str, Any]:
    return plot.curves[0] | {
        "name": plot.class_name,
        "reference_curves": plot.reference_curves,
        "reference_points": plot.reference_points,
        "charts": {kind: charts.to_data_uri(svg) for kind, svg in plot_curves(plot).items()},
    }


def _build_subgroup_table(
    report_input: ReportInput, predicted: Predictions, attribute: str, column_names: list[str]
) -> dict[str, Any]:
    """Return the results in `column_names` for each value of the subgroup column `attribute`."""
    rules = report_input.rules
    subgroups, omitted_count = split_subgroups(
        report_input.attributes.subgroups[attribute],
        report_input.row_weights,
        report_input.groups,
        report_input.seed,
        MAX_SUBGROUPS,
    )
    is_per_row = {name: is_sum_column(rules, rules.columns[name]) for name in column_names}
    rows = []
    for value, subgroup in subgroups.items():
        results = subgroup.evaluate_run(rules, report_input.truth, predicted)
        scores = [
            report_input.describe_column(name)
            | asdict(results[name])
            | {"is_per_row": is_per_row[name]}
            | ({"decimals": _ROW_MEAN_DECIMALS} if is_per_row[name] else {})
            for name in column_names
        ]
        rows.append({"value": value, "images": len(subgroup.rows), "scores": scores})
    return {"name": attribute, "rows": rows, "omitted_count": omitted_count}
