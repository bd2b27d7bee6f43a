"""Formats the results of `irmaboard score` as tables and as JSON."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from irmaboard.evaluation.metrics.formatting import format_score
from irmaboard.evaluation.schemes.base import TOTAL
from irmaboard.scoring.results import Result, replace_nan
lazy from irmaboard.evaluation.metrics.rules import Column
lazy from irmaboard.scoring.ranking import RankedRun

type Intervals = Mapping[str, list[float] | None]


def serialize_result(result: Result, intervals: Intervals | None) -> dict[str, Any]:
    """Return the JSON object of one run. It has `intervals` only if they were computed."""
    return {
        "scores": replace_nan(result.scores),
        "metrics": {name: replace_nan(values) for name, values in result.metrics.items()},
        **({} if intervals is None else {"intervals": intervals}),
        "error_rates": result.error_rates,
        "axes": {
            name: errors.axis_scores
            for name, errors in result.schemes.items()
            if len(errors.scheme.axes) > 1
        },
        "images": len(result.images),
        "readings": list(map(vars, result.readings)),
    }


def serialize_ranking(
    runs: Sequence[RankedRun], intervals: Mapping[str, Intervals]
) -> dict[str, Any]:
    """Return the JSON object of several runs. `intervals` is keyed by run name."""
    rows = []
    for run in runs:
        row = serialize_result(run.result, intervals[run.name])
        if TOTAL in run.values:
            row["scores"] |= replace_nan({TOTAL: run.values[TOTAL]})
        rows.append({"rank": run.rank, "run": run.name, **row})
    return {"runs": rows}


def format_result(result: Result, intervals: Intervals | None) -> str:
    """Return the table of one run: of its metrics, or of its errors if `intervals` is None."""
    lines = [*(f"{reading}." for reading in result.readings), _describe_images(result), ""]
    if intervals is None:
        return "\n".join([*lines, *_format_error_rows(result)])
    rows = [["Scheme", "Metric", "Better", "Value", "95% interval"]]
    rows += [
        [
            column.metric.scheme.name if column.metric else TOTAL,
            column.metric.spec if column.metric else result.rules.ranking.method,
            "higher" if column.higher_is_better else "lower",
            _format_value(result.values[column.name], column),
            _format_interval(intervals[column.name], column),
        ]
        for column in _list_columns(result, result.values)
    ]
    lines += _align_rows(rows, text_column_count=3)
    if result.complete and TOTAL not in result.values:
        lines += ["", "The total is a mean rank. To compute it, pass several runs."]
    return "\n".join(lines)


def format_ranking(runs: Sequence[RankedRun], intervals: Mapping[str, Intervals]) -> str:
    """Return the table of several runs, best first. `intervals` is keyed by run name."""
    first = runs[0]
    columns = _list_columns(first.result, first.values)
    # The ranking column comes first. It has an interval unless it is a mean rank.
    columns.sort(key=lambda column: column.name != TOTAL)
    interval_columns = [column for column in columns[:1] if column.name in intervals[first.name]]
    has_schemes = len(first.result.predicted) > 1
    titles = [_format_title(column, has_schemes=has_schemes) for column in columns]
    directions = [f"({'higher' if column.higher_is_better else 'lower'})" for column in columns]
    rows = [["Rank", "Run", *titles], ["", "", *directions]]
    for run in runs:
        cells = [_format_value(run.values[column.name], column) for column in columns]
        for column in interval_columns:
            cells[0] += f" [{_format_interval(intervals[run.name][column.name], column)}]"
        rows.append([str(run.rank or "-"), run.name, *cells])
    readings = [f"{reading}." for run in runs for reading in run.result.readings]
    return "\n".join(
        [*readings, _describe_images(first.result), "", *_align_rows(rows, text_column_count=2)]
    )


def _describe_images(result: Result) -> str:
    cases = f", in {len(set(result.attributes.cases)):,} cases" if result.attributes.cases else ""
    return f"Scored {len(result.images):,} of the truth's {result.truth_size:,} images{cases}."


def _format_error_rows(result: Result) -> list[str]:
    width = max(8, *map(len, result.scores))
    lines = [f"{'Scheme':<{width}}{'Error':>12}{'With a class':>15}{'Error rate':>13}"]
    for name, value in result.scores.items():
        line = f"{name:<{width}}{format_score(value):>12}"
        if name in result.schemes:
            line += f"{result.schemes[name].scored.sum():>15,}"
        if name in result.error_rates:
            line += f"{result.error_rates[name]:>13.2%}"
        lines.append(line)
    return lines


def _list_columns(result: Result, values: Mapping[str, float]) -> list[Column]:
    """Return the columns of `values`, with the total last unless it repeats the first."""
    total, *columns = result.rules.columns.values()
    is_repeated = (
        result.rules.terms == {columns[0]: 1} and result.rules.ranking.method != "mean_rank"
    )
    return [column for column in [*columns, *[total] * (not is_repeated)] if column.name in values]


def _format_title(column: Column, *, has_schemes: bool) -> str:
    if column.metric is None:
        return column.title.lower()
    return f"{column.metric.scheme.name}/" * has_schemes + column.metric.spec


def _format_value(value: float, column: Column) -> str:
    return format_score(value, column.decimals) if math.isfinite(value) else "undefined"


def _format_interval(interval: list[float] | None, column: Column) -> str:
    return " to ".join(_format_value(bound, column) for bound in interval or ()) or "undefined"


def _align_rows(rows: list[list[str]], *, text_column_count: int) -> list[str]:
    """Return `rows` as lines. The first `text_column_count` columns are left-aligned."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if index < text_column_count else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]
