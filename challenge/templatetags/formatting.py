"""Template filters that format values. The offline report loads them without Django settings."""

from collections.abc import Mapping
from datetime import UTC, datetime

from django import template
from django.utils.html import format_html

from irmaboard.evaluation.metrics.formatting import SCORE_DECIMALS, format_score
lazy from irmaboard.challenge.runs.columns import BoardColumn
lazy from irmaboard.challenge.tasks.datetimes import format_deadline
lazy from irmaboard.challenge.tasks.models import Challenge

register = template.Library()


@register.filter(name="get_item")
def get_item(mapping: Mapping[str, object] | None, key: str) -> object:
    return mapping.get(key) if mapping else None


@register.filter(name="list_items")
def list_items(mapping: Mapping[str, object]) -> list[tuple[str, object]]:
    """Return the items of `mapping`. A template's `.items` would prefer a key named `items`."""
    return list(mapping.items())


@register.filter(name="score")
def format_optional_score(value: float | None, decimals: int = SCORE_DECIMALS) -> str:
    """Format a score as the boards round it. Django's `floatformat` rounds ties differently."""
    return "\N{EN DASH}" if value is None else format_score(value, decimals)


@register.filter(name="column_value")
def format_column_value(values: Mapping[str, float | None], column: BoardColumn) -> str:
    """Format the value of `column`. It is missing if the run lacks its scheme."""
    if values.get(column.name, 0) is None:
        return "undefined"
    return format_optional_score(values.get(column.name), column.decimals)


@register.filter(name="percent")
def format_percent(fraction: float | None, decimals: int = 0) -> str:
    return "\N{EN DASH}" if fraction is None else f"{fraction:.{decimals}%}"


@register.filter(name="duration")
def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min"


@register.filter(name="format_option")
def format_option(value: object) -> str:
    """Format the `value` of a baseline option in the syntax of `--set`."""
    return str(value).lower()


@register.filter(name="format_datetime")
def render_datetime(value: datetime | None) -> str:
    """Render `value` as a `<time>` element in UTC, which `times.js` converts to local time."""
    if value is None:
        return ""
    utc_time = value.astimezone(UTC)
    return format_html(
        '<time datetime="{}">{} {} UTC</time>',
        utc_time.isoformat(),
        utc_time.day,
        f"{utc_time:%b %Y, %H:%M}",
    )


@register.filter(name="deadline")
def render_deadline(value: datetime, challenge: Challenge) -> str:
    """Format `value` in the time zone of `challenge`, whatever the reader's time zone."""
    return format_deadline(value, challenge.zone)
