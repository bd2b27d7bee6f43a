"""Metrics that an operator has installed, as entry points in the group `irmaboard.metrics`."""

import inspect
import logging
import re
from functools import cache
lazy from importlib.metadata import EntryPoint, entry_points

from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.problems import InputError

ENTRY_POINT_GROUP = "irmaboard.metrics"
#: A name is part of board names and URLs, and cannot contain a separator of a spec.
_NAME_PATTERN = re.compile(r"[a-z][a-z0-9_]*")

logger = logging.getLogger(__name__)


@cache
def list_entry_points() -> dict[str, EntryPoint]:
    """Return the installed metrics by name, without importing them."""
    found = entry_points(group=ENTRY_POINT_GROUP)
    return {name: found[name] for name in sorted(found.names)}


def load_installed_metric(name: str) -> type[Metric]:
    """Import the installed metric `name`. Raises `InputError` if it is broken."""
    entry_point = list_entry_points()[name]
    try:
        metric_class: type[Metric] = entry_point.load()
    except Exception as error:
        logger.exception("Cannot import the metric %s from %s", name, entry_point.value)
        reason = f"importing it raised {type(error).__name__}"
    else:
        if not (reason := _find_defect(name, metric_class)):
            return metric_class
    raise InputError.from_message(
        f"The installed metric {name} cannot be used: {reason}. Ask the operator to repair it.",
        code="broken_metric",
    )


def _find_defect(name: str, candidate: object) -> str:
    """Return why `candidate` cannot be the metric `name`, or "" if it can."""
    if not _NAME_PATTERN.fullmatch(name):
        return "its name must consist of lowercase letters, digits and underscores"
    if not (isinstance(candidate, type) and issubclass(candidate, Metric)):
        return "it is not a subclass of Metric"
    if inspect.isabstract(candidate):
        return "it does not implement all abstract methods"
    if getattr(candidate, "name", None) != name:
        return "its attribute name differs from the name of its entry point"
    if not (hasattr(candidate, "title") and hasattr(candidate, "definition")):
        return "it lacks the attribute title or definition"
    return ""
