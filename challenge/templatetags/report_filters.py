"""Template filters for a report's tables. The offline report loads them without Django settings."""

import math
from string import ascii_uppercase
from typing import Any

from django import template

from irmaboard.evaluation.reports.values import MAX_DISPLAYED_CLASSES, format_weight
from irmaboard.evaluation.schemes.multilabel import split_label_set

#: The style sheet has the classes `shade-0` to `shade-4`.
_MAX_SHADE = 4

register = template.Library()
register.filter("weight", format_weight)
register.filter("split_labels", split_label_set)


@register.filter(name="limit_classes")
def limit_classes(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the `rows` of a per-class table that a page shows."""
    return rows[:MAX_DISPLAYED_CLASSES]


@register.filter(name="column_letter")
def get_column_letter(index: int) -> str:
    """Return the heading of a matrix column. A number could be mistaken for a class's name."""
    return ascii_uppercase[index]


@register.filter(name="shade_matrix")
def shade_matrix(matrix: dict[str, Any]) -> list[tuple[str | None, list[tuple[float, int]]]]:
    """Return each row's class, or None for the other classes, and its cells' weights and shades."""
    return [
        (name, [(weight, math.ceil(_MAX_SHADE * weight / (sum(row) or 1))) for weight in row])
        for name, row in zip([*matrix["classes"], None], matrix["weights"], strict=False)
    ]
