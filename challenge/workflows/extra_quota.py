"""Organizers' grants of extra quota to one team."""

from datetime import datetime

from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.runs.quota import get_quota
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.teams.models import Team
from irmaboard.evaluation.problems import InputError


def grant_extra_quota(
    team: Team, phase: Phase, *, daily: int, total: int, now: datetime
) -> str | None:
    """Replace the extra quota of `team` in `phase`. The caller holds the challenge lock.

    Returns the description of the new quota that is emailed to the team, or None if `daily` and
    `total` are the current values.
    """
    _validate_extra_quota(phase, daily=daily, total=total)
    extra_quotas = team.extra_quotas.filter(phase=phase)
    if (extra_quotas.values_list("daily", "total").first() or (0, 0)) == (daily, total):
        return None
    extra_quotas.delete()
    message = f"In {phase.slug}, {team.name} has no extra quota."
    if daily or total:
        extra_quota = team.extra_quotas.create(phase=phase, daily=daily, total=total)
        message = f"In {phase.slug}, {team.name} has an extra quota of {extra_quota.description}."
    if phase.get_state(now, team.pk) != "open" and not phase.accepts_late_run(now, team.pk):
        message += " The phase is not open now."
    elif quota := get_quota(team, phase, now=now):
        message += f" Runs that it can submit now: {quota.remaining}."
    enqueue_email(phase.challenge, list_team_members(team), "Your quota", message)
    return message


def _validate_extra_quota(phase: Phase, *, daily: int, total: int) -> None:
    if phase.revealed_at and not phase.late_runs:
        raise InputError.from_message(
            f"The phase {phase.slug} is revealed, and accepts no more runs.",
            code="phase_already_revealed",
        )
    for label, extra_count, limit in (
        ("daily", daily, phase.daily_quota),
        ("total", total, phase.total_quota),
    ):
        if extra_count and limit is None:
            raise InputError.from_message(
                f"The phase {phase.slug} has no {label} quota, so an extra {label} quota of "
                f"{extra_count} has no effect. Set it to 0.",
                code="extra_quota_without_limit",
            )
