"""Removal of a run from the leaderboards, by its team or by an organizer, and its restoration.

Each operation rebuilds the team's standings and returns a description of its effect, including
the effect on the team's final runs. The caller holds the challenge lock.
"""

from datetime import datetime

from django.urls import reverse

from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.leaderboards.services import rebuild_standings
from irmaboard.challenge.runs.deadlines import require_open_phase
from irmaboard.challenge.runs.final_runs import list_other_final_run_ids
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.evaluation.problems import InputError, join_words


def withdraw_run(run: Run, *, now: datetime) -> str:
    """Withdraw `run` on behalf of its team. The phase must be open and must not use the Ladder."""
    require_open_phase(run.phase, team_id=run.team_id, now=now)
    if run.phase.ladder:
        raise InputError.from_message(
            "Under the Ladder a run cannot be withdrawn. Choose other final runs.",
            code="withdrawal_under_ladder",
        )
    if run.exclusion:
        raise InputError.from_message(
            f"Run {run.pk} is already {run.exclusion}.", code="run_already_excluded"
        )
    return f"Run {run.pk} is withdrawn.{_set_exclusion(run, Run.Exclusion.WITHDRAWN)}"


def reenter_run(run: Run, *, now: datetime) -> str:
    """Undo the withdrawal of `run`. The phase must be open."""
    require_open_phase(run.phase, team_id=run.team_id, now=now)
    if run.exclusion != Run.Exclusion.WITHDRAWN:
        raise InputError.from_message(
            f"Your team did not withdraw run {run.pk}.", code="run_not_withdrawn"
        )
    return f"Run {run.pk} is entered again.{_set_exclusion(run, '')}"


def exclude_run(run: Run, *, exclusion: str, reason: str) -> str | None:
    """Hide or disqualify `run`, and notify its team.

    Returns None if `run` already has this `exclusion` and `reason`.
    """
    if run.exclusion == Run.Exclusion.WITHDRAWN:
        raise InputError.from_message(
            f"Run {run.pk} was withdrawn by its team.", code="run_already_excluded"
        )
    if (run.exclusion, run.exclusion_reason) == (exclusion, reason):
        return None
    effect = _set_exclusion(run, exclusion, reason)
    message = f"Run {run.pk} of {run.team.name} is {exclusion}.{effect}"
    _notify_team(run, f"{message} The reason: {reason}")
    return message


def restore_run(run: Run) -> str:
    """Return the hidden or disqualified `run` to the boards, and notify its team."""
    if run.exclusion in ("", Run.Exclusion.WITHDRAWN):
        raise InputError.from_message(
            f"Run {run.pk} is neither hidden nor disqualified.", code="run_not_excluded"
        )
    message = f"Run {run.pk} of {run.team.name} is restored.{_set_exclusion(run, '')}"
    _notify_team(run, message)
    return message


def list_exclusion_warnings(run: Run) -> list[str]:
    """Return a warning if removing `run` from the boards would change its team's final runs."""
    if not run.is_final or run.exclusion:
        return []
    remaining_choice = _describe_final_runs(run.phase, list_other_final_run_ids(run))
    return [f"Run {run.pk} is a final run, and will stop counting as one. {remaining_choice}"]


def _set_exclusion(run: Run, exclusion: str, reason: str = "") -> str:
    """Set the exclusion of `run`, and return a message suffix with the effect on its final runs.

    An excluded run keeps `is_final`, so clearing the exclusion restores the team's choice, unless
    the team has meanwhile chosen `phase.final_runs` other runs.
    """
    other_ids = list_other_final_run_ids(run)
    is_final = run.is_final and bool(exclusion or len(other_ids) < run.phase.final_runs)
    Run.objects.filter(pk=run.pk).update(
        exclusion=exclusion, exclusion_reason=reason, is_final=is_final
    )
    rebuild_standings(run.phase, [run.team_id])
    if not run.is_final or (run.exclusion and exclusion):
        return ""
    if is_final and not exclusion:
        return " It is a final run again."
    cause = (
        "It was a final run" if exclusion else "It is no longer a final run: the limit is reached"
    )
    return f" {cause}. {_describe_final_runs(run.phase, other_ids)}"


def _describe_final_runs(phase: Phase, run_ids: list[int]) -> str:
    if run_ids:
        return f"The team has also chosen {join_words([f'run {run_id}' for run_id in run_ids])}."
    default = "best run on the public images" if phase.public_share else "latest run"
    return f"The team has chosen no other, so its {default} counts."


def _notify_team(run: Run, text: str) -> None:
    """Send `text` to the team of `run`, replacing any earlier notice about that run."""
    challenge, subject = run.phase.challenge, f"Run {run.pk}"
    challenge.notices.filter(subject=subject).delete()
    send_notice(
        challenge, list_team_members(run.team), subject, text, reverse("run", args=[run.pk])
    )
