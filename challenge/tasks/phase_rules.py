"""Validation of the settings of a phase."""

from datetime import datetime

from irmaboard.challenge.imports.models import TRAINING
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.problems import InputError, quote_value


def validate_phase(phase: Phase) -> None:
    """Raise InputError if the settings of `phase` are inconsistent, or its slug is reserved."""
    opens_at, closes_at = phase.opens_at, phase.closes_at
    # Each rule is an error code, whether the rule is violated, and the end of the message.
    rules = (
        (
            "closes_before_opening",
            opens_at and closes_at and closes_at <= opens_at,
            "must open before it closes",
        ),
        (
            "opens_before_data_release",
            phase.data_at and not (opens_at and phase.data_at <= opens_at),
            "must open at or after its data release",
        ),
        (
            "reveal_before_closing",
            phase.reveal_at and not (closes_at and closes_at <= phase.reveal_at),
            "must close at or before its reveal",
        ),
        (
            "benchmark_public_share",
            not phase.is_blind and phase.public_share < 1,
            "belongs to a benchmark, so its public share must be 1",
        ),
        (
            "benchmark_has_no_reveal",
            not phase.is_blind and phase.reveal_at,
            "belongs to a benchmark, which has no private scores to reveal",
        ),
        (
            "ladder_requires_public_scores",
            phase.ladder and not (phase.is_blind and phase.public_share),
            "must be blind and have a public share above 0 to use the Ladder",
        ),
        (
            "reserved_phase_name",
            phase.slug == TRAINING,
            "needs another name: that one is reserved for the training set",
        ),
    )
    for code, is_violated, requirement in rules:
        if is_violated:
            raise InputError.from_message(f"The phase {phase.slug} {requirement}.", code=code)


def require_unique_slug(phase: Phase, phases: list[Phase]) -> None:
    """Raise InputError if another of `phases` has the slug of `phase`, ignoring case."""
    if any(other.pk != phase.pk and other.slug.lower() == phase.slug.lower() for other in phases):
        raise InputError.from_message(
            f"There is already a phase {quote_value(phase.slug)}. Choose another name.",
            code="duplicate_phase_name",
        )


def reject_past_times(phase: Phase, *, previous: Phase | None, now: datetime) -> None:
    """Raise InputError if a changed time of `phase` would open, close or reveal it at once.

    This catches a mistyped year before it has an irreversible effect. `previous` is the phase as
    stored, or None for a new one. Unchanged times are not checked.
    """
    if _has_passed(phase.reveal_at, now) and _is_changed(phase, previous, "reveal_at"):
        raise InputError.from_message(
            "Reveal: that time has passed. Correct it or, to show the final scores now, close the "
            "phase and choose Reveal.",
            code="reveal_time_in_past",
        )
    if phase.challenge.is_published:
        _check_published_phase(phase, previous, now)
    elif not phase.has_closed(now):
        _check_draft_phase(phase, previous, now)


def _check_published_phase(phase: Phase, previous: Phase | None, now: datetime) -> None:
    # Only the times count: the images of a phase without data are released when imported.
    was_open = previous is not None and _is_due_to_open(previous, now)
    was_released = was_open or (previous is not None and _has_passed(previous.data_at, now))
    if _is_due_to_open(phase, now) and not was_open:
        cause = "that time has passed" if phase.opens_at else "it is empty"
        raise InputError.from_message(
            f"Opens: {cause}, so the phase would open and release its test images at once. Enter "
            "a future time, or choose Open now.",
            code="opening_time_in_past",
        )
    if _has_passed(phase.data_at, now) and not was_released:
        raise InputError.from_message(
            "Data release: that time has passed, so the test images would be released at once. "
            "Enter a future time, or choose Release the images now.",
            code="data_release_in_past",
        )
    if phase.has_closed(now) and not (previous and previous.has_closed(now)):
        raise InputError.from_message(
            "Closes: that time has passed, so the phase would end at once. Enter a future time, "
            "or choose Close now.",
            code="closing_time_in_past",
        )


def _check_draft_phase(phase: Phase, previous: Phase | None, now: datetime) -> None:
    """Reject an opening or data release before today. Today's date, that is midnight, is
    allowed."""
    start_of_today, _ = phase.challenge.get_day_bounds(now)
    for label, name in (("Opens", "opens_at"), ("Data release", "data_at")):
        value = getattr(phase, name)
        if value and value < start_of_today and _is_changed(phase, previous, name):
            raise InputError.from_message(
                f"{label}: that day has passed, so publishing would release the test images at "
                "once. If you intend that, enter today's date.",
                code="date_in_past",
            )


def _is_due_to_open(phase: Phase, now: datetime) -> bool:
    return phase.opens_at is None or phase.opens_at <= now


def _has_passed(value: datetime | None, now: datetime) -> bool:
    return value is not None and value <= now


def _is_changed(phase: Phase, previous: Phase | None, name: str) -> bool:
    return previous is None or getattr(phase, name) != getattr(previous, name)
