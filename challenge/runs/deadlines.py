"""Whether a phase accepts a team's run at a given time, and whether that run is late."""

from datetime import datetime

from irmaboard.challenge.core.exceptions import PermissionDeniedError
from irmaboard.challenge.tasks.datetimes import format_datetime, format_deadline
from irmaboard.challenge.tasks.models import Phase


def require_open_phase(phase: Phase, *, team_id: int, now: datetime) -> None:
    """Raise PermissionDeniedError unless `phase` is open for `team_id` at `now`."""
    if phase.has_closed(now, team_id):
        raise PermissionDeniedError.from_message(
            _describe_closing(phase, team_id), code="phase_closed"
        )
    if phase.opens_at and now < phase.opens_at:
        opening_time = format_datetime(phase.opens_at, phase.challenge.zone)
        raise PermissionDeniedError.from_message(
            f"The phase {phase.slug} opens at {opening_time}.", code="phase_not_open"
        )
    if not phase.has_opened(now):
        raise PermissionDeniedError.from_message(
            f"The phase {phase.slug} opens once the organizers have added its images.",
            code="phase_not_open",
        )


def validate_receipt_time(
    phase: Phase, *, team_id: int, received_at: datetime, allow_late: bool
) -> bool:
    """Return whether a run of `team_id` is late, or raise PermissionDeniedError if it is refused.

    `allow_late` is the submitter's confirmation that the run may be late, and so unranked.
    """
    if not phase.accepts_late_run(received_at, team_id):
        require_open_phase(phase, team_id=team_id, now=received_at)
        return False
    if not allow_late:
        raise PermissionDeniedError.from_message(
            f"{_describe_closing(phase, team_id)} A late run is scored and uses quota, but is not "
            "ranked. To send one, confirm it: select “Send it as a late run” on the page, pass "
            "--late to irmaboard submit, or set late=true.",
            code="late_run_not_confirmed",
        )
    return True


def _describe_closing(phase: Phase, team_id: int) -> str:
    deadline = phase.get_deadline(team_id)
    assert deadline is not None
    scope = " for your team" if deadline != phase.closes_at else ""
    closing_time = format_deadline(deadline, phase.challenge.zone)
    return f"The phase {phase.slug} closed{scope} at {closing_time}."
