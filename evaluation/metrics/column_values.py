"""Converts between a run's values by column name and their public form, `scores` and `metrics`."""

from collections.abc import Mapping
from typing import Any

from irmaboard.evaluation.metrics.rules import ScoringRules
from irmaboard.evaluation.schemes.base import TOTAL

#: By column name. None is undefined.
type ColumnValues = dict[str, float | None]


def split_column_values(rules: ScoringRules, values: Mapping[str, float | None]) -> dict[str, Any]:
    """Return `values` as `scores` (each scheme's first metric, and the total) and `metrics`."""
    return {
        "scores": {name: values[name] for name in (*rules.metrics, TOTAL) if name in values},
        "metrics": rules.nest_by_scheme(values),
    }


def get_column_values(rules: ScoringRules, result: Mapping[str, Any] | None) -> ColumnValues:
    """Invert `split_column_values`. `result` may be None, or have `scores` alone."""
    values = flatten_values(result["scores"], result.get("metrics", {})) if result else {}
    return {name: value for name, value in values.items() if name in rules.columns}


def flatten_values(scores: ColumnValues, metrics: Mapping[str, ColumnValues]) -> ColumnValues:
    """Return `scores`, and each value of `metrics` under the key `SCHEME/METRIC`."""
    return scores | {
        f"{scheme_name}/{spec}": value
        for scheme_name, values in metrics.items()
        for spec, value in values.items()
    }
