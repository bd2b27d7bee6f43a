"""Organizers' extensions of a phase's deadline for one team. The caller holds the challenge lock.

`Phase.extended_deadlines` is cached, so each function reloads the phase after writing.
"""

from datetime import datetime

from django.urls import reverse

from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.tasks.datetimes import format_deadline
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.phase_secrecy import require_scorable
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.workflows.late_runs import promote_late_runs
from irmaboard.challenge.workflows.team_merge import apply_team_merges
from irmaboard.evaluation.problems import InputError


def grant_extension(team: Team, phase: Phase, *, closes_at: datetime, now: datetime) -> str | None:
    """Set the deadline of `team` in `phase` to `closes_at`, email it, and describe the effect.

    Returns None if that is already its extension. A `closes_at` in the past only ranks the late
    runs before it.
    """
    if phase.extended_deadlines.get(team.pk) == closes_at:
        return None
    _validate_extension(team, phase, closes_at, now)
    was_closed = phase.has_closed(now, team.pk)
    if was_closed and phase.test_set_id:
        require_scorable(phase, is_extension=True)
    team.extensions.update_or_create(phase=phase, defaults={"closes_at": closes_at})
    Phase.objects.filter(pk=phase.pk).update(has_extensions=True)
    phase = _reload_phase(phase)
    if was_closed and closes_at > now:
        apply_team_merges(phase, successor=team)
    message = _notify_team(team, phase, "Your deadline is extended")
    if promoted_count := promote_late_runs(phase):
        message += f" Late runs that now count: {promoted_count}."
    if phase.reveal_job and closes_at > max(now, phase.reveal_at or now):
        message += " The scheduled reveal waits until then."
    return message


def revoke_extension(team: Team, phase: Phase, *, now: datetime) -> str:
    """End the extension of `team` at `now`, email it, and describe the effect.

    The runs that it has already sent stay ranked.
    """
    if team.pk not in phase.extended_deadlines or phase.has_closed(now, team.pk):
        raise InputError.from_message(
            f"{team.name} has no open extension in the phase {phase.slug}.",
            code="no_open_extension",
        )
    extensions = team.extensions.filter(phase=phase)
    if phase.has_closed(now):
        # The row stays, so that an upload or a baseline from before `now` is still on time.
        extensions.update(closes_at=now)
    else:
        extensions.delete()
    message = _notify_team(team, _reload_phase(phase), "Your extension is revoked")
    return f"The extension is revoked. {message}"


def _validate_extension(team: Team, phase: Phase, closes_at: datetime, now: datetime) -> None:
    if phase.is_finalized:
        raise InputError.from_message(
            f"The phase {phase.slug} cannot be extended after its reveal or the release of its "
            "labels. It can still accept late runs.",
            code="phase_finalized",
        )
    if phase.closes_at is None:
        raise InputError.from_message(
            f"The phase {phase.slug} has no deadline to extend.", code="phase_has_no_deadline"
        )
    if not team.memberships.exists():
        raise InputError.from_message(
            f"{team.name} has no members who could use an extension.", code="team_has_no_members"
        )
    if closes_at <= phase.closes_at:
        deadline = format_deadline(phase.closes_at, phase.challenge.zone)
        raise InputError.from_message(
            f"Closes: enter a time after the phase's deadline, {deadline}.",
            code="extension_not_after_deadline",
        )
    if closes_at <= now and not phase.has_closed(closes_at, team.pk):
        raise InputError.from_message(
            f"Closes: that time has passed, and is before the current deadline of {team.name}. "
            "Enter a later time, or revoke the extension.",
            code="closing_time_in_past",
        )


def _reload_phase(phase: Phase) -> Phase:
    return phase.challenge.phases.get(pk=phase.pk)


def _notify_team(team: Team, phase: Phase, subject: str) -> str:
    """Email `team` its deadline in `phase`, and return the text."""
    challenge, deadline = phase.challenge, phase.get_deadline(team.pk)
    assert deadline is not None
    deadline_text = format_deadline(deadline, challenge.zone)
    text = f"In the phase {phase.slug}, the deadline of {team.name} is {deadline_text}."
    path = f"{reverse('runs', args=[challenge.slug])}?phase={phase.slug}"
    enqueue_email(challenge, list_team_members(team), subject, text, path)
    return text
