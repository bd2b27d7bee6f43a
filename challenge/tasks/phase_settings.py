"""Conversion between a `Phase` row and the field values of `PhaseSettings`."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from irmaboard.challenge.core.fields import get_label
from irmaboard.challenge.tasks.datetimes import parse_local_datetime, serialize_local_datetime
from irmaboard.challenge.tasks.forms import PhaseSettings
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.phase_rules import validate_phase
from irmaboard.evaluation.problems import InputError

#: The `Phase` field of each setting that is a date and time.
DATETIME_FIELDS = {
    "opens": "opens_at",
    "closes": "closes_at",
    "data_release": "data_at",
    "reveal": "reveal_at",
}
#: The defaults in which a phase of a benchmark differs from a blind phase.
BENCHMARK_DEFAULTS = {"public_share": 1.0, "daily_quota": None, "ladder": False}
#: The settings for which a date without a time means the end of that day.
_END_OF_DAY_SETTINGS = ("closes", "reveal")
#: The `Phase` field of each other setting whose name differs from the field's.
_RENAMED_FIELDS = {"name": "slug", "schemes": "chosen_schemes"}


def get_phase_defaults(challenge: Challenge) -> dict[str, Any]:
    """Return the default settings of a new phase of `challenge`."""
    return PhaseSettings().model_dump() | (BENCHMARK_DEFAULTS if challenge.benchmark else {})


def get_phase_settings(phase: Phase) -> dict[str, Any]:
    """Return the settings of `phase`, with times as text in the challenge's time zone."""
    return {name: _get_setting(phase, name) for name in PhaseSettings.model_fields}


def build_phase(challenge: Challenge, values: Mapping[str, Any]) -> Phase:
    """Return an unsaved phase with the settings `values`, and defaults for the other settings."""
    phase = Phase(challenge=challenge)
    apply_phase_settings(phase, get_phase_defaults(challenge) | dict(values))
    return phase


def apply_phase_settings(phase: Phase, values: Mapping[str, Any]) -> None:
    """Set the settings `values` on `phase` and validate it. The phase is not saved."""
    for name, value in values.items():
        if name in DATETIME_FIELDS:
            parsed = parse_datetime_setting(phase.challenge, name, value)
            setattr(phase, DATETIME_FIELDS[name], parsed)
        else:
            setattr(phase, _RENAMED_FIELDS.get(name, name), value)
    validate_phase(phase)


def parse_datetime_setting(challenge: Challenge, name: str, text: str) -> datetime | None:
    """Parse `text` as the setting `name`. An InputError starts with the setting's label."""
    try:
        return parse_local_datetime(text, challenge.zone, end_of_day=name in _END_OF_DAY_SETTINGS)
    except InputError as error:
        message = f"{get_label(PhaseSettings, name)}: {error}"
        raise InputError.from_message(message, code=error.problems[0].code) from None


def _get_setting(phase: Phase, name: str) -> Any:
    if name not in DATETIME_FIELDS:
        return getattr(phase, _RENAMED_FIELDS.get(name, name))
    value = getattr(phase, DATETIME_FIELDS[name])
    return serialize_local_datetime(
        value, phase.challenge.zone, end_of_day=name in _END_OF_DAY_SETTINGS
    )
