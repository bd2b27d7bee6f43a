"""Builds the comparison of two runs as JSON-serializable data."""

from typing import Any

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.metrics.row_metrics import ErrorCount, HammingAccuracy
from irmaboard.evaluation.metrics.scores import get_max_image_error
from irmaboard.evaluation.reports.report_input import Predictions, ReportInput
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.reports.values import find_largest_indexes, replace_nan
from irmaboard.evaluation.statistics.bootstrap import compute_difference_interval
from irmaboard.evaluation.statistics.differences import compute_paired_difference
from irmaboard.evaluation.statistics.resampling import Estimate
from irmaboard.evaluation.statistics.significance import compute_paired_p_values

_MAX_LISTED_IMAGES = 100


def compare_runs(
    report_input: ReportInput, first: Predictions, second: Predictions
) -> dict[str, Any]:
    """Compare the predictions `first` and `second` in the schemes that both cover.

    A difference is the value of `first` minus that of `second`. The keys are part of the API.
    """
    samples = [
        tuple(report_input.select_sample(scheme, run[scheme.name]) for run in (first, second))
        for scheme in report_input.schemes
        if scheme.name in first and scheme.name in second
    ]
    compare_columns = _compare_error_sums if report_input.is_error_sum else _compare_estimates
    comparisons = compare_columns(report_input, first, second)
    return {
        "boards": [
            report_input.describe_column(name) | comparisons[name]
            for name in report_input.select_columns(comparisons)
        ],
        "schemes": [_compare_predictions(report_input, *pair) for pair in samples],
        "is_error_sum": report_input.is_error_sum,
        **report_input.unit_fields,
    }


def _compare_error_sums(
    report_input: ReportInput, first: Predictions, second: Predictions
) -> dict[str, dict[str, Any]]:
    """Return the comparison of each column, by name, from the per-image errors."""
    first_errors, second_errors = (
        report_input.evaluate_errors(run).image_errors for run in (first, second)
    )
    return {
        name: _compare_scores(report_input, name, first_errors[name], second_errors[name])
        for name in first_errors
        if name in second_errors
    }


def _compare_estimates(
    report_input: ReportInput, first: Predictions, second: Predictions
) -> dict[str, dict[str, Any]]:
    """Return the comparison of each column, by name, from paired bootstrap resamples."""
    rules = report_input.rules
    first_estimates, second_estimates = (
        report_input.resampler.resample_columns(rules, report_input.truth, run)
        for run in (first, second)
    )
    return {
        name: _compare_pair(first_estimates[name], second_estimates[name], rules.columns[name].sign)
        for name in first_estimates
        if name in second_estimates
    }


def _compare_pair(first: Estimate, second: Estimate, sign: int) -> dict[str, Any]:
    """Return the difference of two estimates. `sign` is the factor that makes lower better."""
    difference = compute_paired_difference(first, second)
    better_counts: dict[str, int | None] = {"first_better": None, "second_better": None}
    if first.row_terms and second.row_terms:
        better_counts |= _count_better_rows(
            sign * (first.row_terms.values - second.row_terms.values)
        )
    return {
        "first": replace_nan(first.value),
        "second": replace_nan(second.value),
        "difference": difference.value,
        "interval": difference.interval,
        "p_value": difference.p_value,
        **better_counts,
    }


def _count_better_rows(differences: FloatArray) -> dict[str, int]:
    return {
        "first_better": int(np.sum(differences < 0)),
        "second_better": int(np.sum(differences > 0)),
    }


def _compare_scores(
    report_input: ReportInput, board: str, first_errors: FloatArray, second_errors: FloatArray
) -> dict[str, Any]:
    """Return the difference of the scores on `board`, with its interval and p-value."""
    differences, groups = first_errors - second_errors, report_input.groups
    max_error = get_max_image_error(board, len(report_input.schemes))
    interval = compute_difference_interval(differences, report_input.seed, groups, max_error)
    return {
        "first": float(first_errors.sum()),
        "second": float(second_errors.sum()),
        "difference": float(differences.sum()),
        "interval": interval.tolist(),
        "p_value": float(compute_paired_p_values(first_errors[None], second_errors, groups)[0]),
        **_count_better_rows(differences),
    }


def _compare_predictions(
    report_input: ReportInput, first: SchemeSample, second: SchemeSample
) -> dict[str, Any]:
    """Return the rows where the two runs' weighted errors in a scheme differ most."""
    describer, ids = report_input.create_describer(first.scheme), report_input.row_ids
    differences = first.weights * (_compute_row_errors(first) - _compute_row_errors(second))
    columns = {"truth": first.truth, "first": first.labels, "second": second.labels}
    test_rows = np.flatnonzero(first.mask)
    images = [
        {"image": ids[test_rows[row]], "difference": float(differences[row])}
        | {key: labels.get_label(row) for key, labels in columns.items()}
        | {
            f"{key}_words": describer.format_description(labels.get_label(row))
            for key, labels in columns.items()
        }
        for row in find_largest_indexes(np.abs(differences), _MAX_LISTED_IMAGES)
    ]
    count = int(np.count_nonzero(differences))
    scheme = first.scheme
    return {
        "name": scheme.name,
        "is_multilabel": scheme.is_multilabel,
        "count": count,
        "images": images,
    }


def _compute_row_errors(sample: SchemeSample) -> FloatArray:
    """Return each row's error count or, in a multi-label scheme, its fraction of wrong classes."""
    if sample.scheme.is_multilabel:
        accuracy = HammingAccuracy(sample.scheme, HammingAccuracy.name)
        return 1 - accuracy.compute_row_values(sample.truth, sample.labels)
    return ErrorCount(sample.scheme, ErrorCount.name).compute_row_values(
        sample.truth, sample.labels
    )
