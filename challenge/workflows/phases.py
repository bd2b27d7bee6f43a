"""The life cycle of a phase: add, update, release images, open, close and delete.

The caller must hold the challenge's lock. A function can raise InputError after writing, and
relies on the lock's transaction to roll back.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import Count

from irmaboard.challenge.accounts.selectors import list_participants, list_team_members
from irmaboard.challenge.core.storage.files import delete_on_commit
from irmaboard.challenge.corrections.selectors import get_pending_scoring_change
from irmaboard.challenge.imports.selectors import require_no_active_import
from irmaboard.challenge.jobs.services import cancel_job
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.tasks.datetimes import format_deadline
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.phase_rules import reject_past_times, require_unique_slug
from irmaboard.challenge.tasks.phase_secrecy import require_scorable
from irmaboard.challenge.tasks.phase_settings import (
    apply_phase_settings,
    build_phase,
    get_phase_settings,
)
from irmaboard.challenge.tasks.scoring_settings import validate_phase_scoring
from irmaboard.challenge.tasks.selectors import ChallengeContext, has_runs
from irmaboard.challenge.tasks.services.splits import (
    create_split,
    delete_image_set,
    update_scored_schemes,
)
from irmaboard.challenge.workflows.late_runs import promote_late_runs
from irmaboard.challenge.workflows.reveal import schedule_reveal
from irmaboard.challenge.workflows.team_merge import apply_team_merges
from irmaboard.evaluation.problems import InputError

#: The fields of `Phase` that determine scores, and so cannot change once it has a run.
_SCORING_FIELDS = ("public_share", "schemes", "ladder")
#: The settings that can change in a finalized phase, because they affect no ranking.
_LATE_RUN_SETTINGS = {"late_runs", "list_late_runs"}


def add_phase(context: ChallengeContext, values: Mapping[str, Any], *, now: datetime) -> Phase:
    """Create a phase from `values`, which are fields of `PhaseSettings`."""
    phase = build_phase(context.challenge, values)
    require_unique_slug(phase, context.phases)
    if context.challenge.is_published and not phase.opens_at:
        raise InputError.from_message(
            "Opens: enter a time. Otherwise the test images would be released when imported.",
            code="opening_time_required",
        )
    reject_past_times(phase, previous=None, now=now)
    _validate_scoring_rules(phase)
    phase.save()
    schedule_reveal(phase)
    return phase


def update_phase(context: ChallengeContext, values: Mapping[str, Any], *, now: datetime) -> bool:
    """Save the settings `values` on `context.phase`, and return whether any of them changed.

    A new public share samples a new split, and a new deadline is emailed to the participants. Late
    runs from before a new deadline become ranked.
    """
    phase, previous = context.phase, Phase.objects.get(pk=context.phase.pk)
    previous_settings = get_phase_settings(previous)
    changed_names = {name for name, value in values.items() if value != previous_settings[name]}
    if phase.is_finalized and not changed_names <= _LATE_RUN_SETTINGS:
        raise InputError.from_message(
            f"The phase {phase.slug} cannot be changed after its reveal or the release of its "
            "labels, except for its late runs. Add another phase.",
            code="phase_finalized",
        )
    apply_phase_settings(phase, values)
    if get_phase_settings(phase) == previous_settings:
        return False
    require_unique_slug(phase, context.phases)
    reject_past_times(phase, previous=previous, now=now)
    _validate_final_run_limit(phase)
    if phase.test_set_id:
        _update_scoring(phase, previous)
        is_reopened = previous.has_closed(now) and not phase.has_closed(now)
        if is_reopened or _admits_late_runs(phase, previous, now):
            require_scorable(phase)
        if is_reopened:
            apply_team_merges(phase)
    if (phase.ladder, phase.chosen_schemes) != (previous.ladder, previous.chosen_schemes):
        _validate_scoring_rules(phase)
    phase.save()
    if phase.reveal_at != previous.reveal_at or not phase.has_closed(now):
        schedule_reveal(phase)
    if phase.closes_at != previous.closes_at:
        # Reloaded, since `extended_deadlines` may be cached for the previous deadline.
        phase = context.challenge.phases.get(pk=phase.pk)
        promote_late_runs(phase)
        _notify_deadline_change(phase)
    return True


def release_images(phase: Phase, *, now: datetime) -> None:
    """Let participants download the test images of an upcoming `phase` from `now` on."""
    _require_upcoming(phase, now)
    if phase.has_released_data(now):
        raise InputError.from_message(
            f"The test images of the phase {phase.slug} are already released.",
            code="images_already_released",
        )
    phase.data_at = now.replace(microsecond=0)
    phase.save()


def open_phase(phase: Phase, *, now: datetime) -> None:
    """Open an upcoming `phase` at `now`, which also releases its test images."""
    _require_upcoming(phase, now)
    phase.opens_at = now.replace(microsecond=0)
    if phase.data_at and phase.data_at > phase.opens_at:
        phase.data_at = phase.opens_at
    phase.save()


def close_phase(phase: Phase, *, now: datetime) -> None:
    """Set the deadline of an open `phase` to `now`, and email the participants."""
    if phase.get_state(now) != "open":
        raise InputError.from_message(f"The phase {phase.slug} is not open.", code="phase_not_open")
    phase.closes_at = now
    phase.save()
    _notify_deadline_change(phase.challenge.phases.get(pk=phase.pk))


def delete_phase(context: ChallengeContext) -> None:
    """Delete `context.phase`. Raises InputError if it has runs or is the only phase."""
    if len(context.phases) == 1:
        raise InputError.from_message(
            "A challenge needs at least one phase. Add another first.", code="last_phase"
        )
    _require_no_runs(context.phase, "it cannot be deleted")
    require_no_active_import(context.challenge)
    delete_phase_and_data(context.phase)


def delete_phase_and_data(phase: Phase) -> None:
    """Delete `phase` with its uploads, extra files and test set. It must have no runs."""
    if phase.reveal_job:
        cancel_job(phase.reveal_job)
    phase.baselines.all().delete()  # Without runs, all of them have failed or were canceled.
    delete_on_commit(phase.uploads.values_list("stored", flat=True))
    delete_on_commit([row.file["name"] for row in phase.extra_files.all()])
    phase.delete()
    delete_image_set(phase.test_set_id)


def _admits_late_runs(phase: Phase, previous: Phase, now: datetime) -> bool:
    """Return whether the closed `phase` starts to accept late runs, or would rank some."""
    if not (phase.closes_at and phase.has_closed(now)):
        return False
    if phase.late_runs and not previous.late_runs:
        return True
    return phase.runs.filter(is_late=True, received_at__lt=phase.closes_at).exists()


def _update_scoring(phase: Phase, previous: Phase) -> None:
    """Bring the schemes and the split of `phase` up to date with its changed settings."""
    update_scored_schemes(phase)
    if any(getattr(phase, name) != getattr(previous, name) for name in _SCORING_FIELDS):
        _require_no_runs(phase, "its public share, schemes and Ladder cannot be changed")
    if phase.public_share != previous.public_share:
        create_split(phase)


def _validate_scoring_rules(phase: Phase) -> None:
    """Raise InputError unless `phase` suits the current metrics, and any proposed ones."""
    validate_phase_scoring(phase, phase.challenge.scoring)
    if change := get_pending_scoring_change(phase.challenge):
        validate_phase_scoring(phase, change.scoring)


def _validate_final_run_limit(phase: Phase) -> None:
    final_runs = phase.runs.filter(is_final=True, exclusion="")
    counts_by_team = final_runs.values("team").annotate(count=Count("pk"))
    if counts_by_team.filter(count__gt=phase.final_runs).exists():
        raise InputError.from_message(
            f"Final runs: a team has already chosen more than {phase.final_runs}. Keep the "
            "current number.",
            code="final_run_limit_too_low",
        )


def _require_no_runs(phase: Phase, consequence: str) -> None:
    if has_runs(phase):
        raise InputError.from_message(
            f"The phase {phase.slug} has runs, so {consequence}.", code="phase_has_runs"
        )


def _require_upcoming(phase: Phase, now: datetime) -> None:
    if not phase.challenge.is_published:
        raise InputError.from_message(
            "The challenge is a draft. Publish it first.", code="challenge_not_published"
        )
    if (state := phase.get_state(now)) != "upcoming":
        raise InputError.from_message(
            f"The phase {phase.slug} is already {state}.", code="phase_not_upcoming"
        )
    if phase.test_set_id is None:
        raise InputError.from_message(
            f"The phase {phase.slug} has no test images. Import them first.", code="no_test_set"
        )


def _notify_deadline_change(phase: Phase) -> None:
    challenge = phase.challenge
    deadline = format_deadline(phase.closes_at, challenge.zone) if phase.closes_at else "removed"
    text = f"The deadline of the phase {phase.slug} is now {deadline}."
    subject, recipients = "A deadline has changed", list_participants(challenge)
    for team in challenge.teams.filter(pk__in=phase.extended_deadlines):
        team_deadline = format_deadline(phase.extended_deadlines[team.pk], challenge.zone)
        team_text = f"{text} Your team's extension until {team_deadline} still applies."
        enqueue_email(challenge, list_team_members(team), subject, team_text)
    recipients = recipients.exclude(membership__team__in=phase.extended_deadlines)
    enqueue_email(challenge, recipients, subject, text)
