"""Selects, converts and formats the values of a report."""

import math

import numpy as np

from irmaboard.evaluation.array_types import FloatArray

#: A page lists at most this many classes. The API and the paper's download have all.
MAX_DISPLAYED_CLASSES = 250


def replace_nan(value: float) -> float | None:
    """Return `value` as a Python float, or None if it is undefined."""
    return float(value) if math.isfinite(value) else None


def find_largest_indexes(values: FloatArray, count: int) -> list[int]:
    """Return the indexes of up to `count` positive `values`, in descending order of value."""
    return [int(i) for i in np.argsort(-values, kind="stable")[:count] if values[i] > 0]


def format_weight(weight: float) -> str:
    """Format a weighted count: whole if it is an integer or large, and else to three digits."""
    return f"{weight:.0f}" if weight >= 100 else f"{round(weight, 9):.3g}"
