"""The reveal of a phase's final scores, and the release of its test labels.

Except for `run_reveal_job`, which takes it, the caller must hold the challenge's lock.
"""

from datetime import datetime

from django.urls import reverse
from django.utils import timezone

from irmaboard.challenge.accounts.selectors import list_participants
from irmaboard.challenge.audit.services import SITE_ACTOR, create_audit_entry
from irmaboard.challenge.corrections.scoring_changes import exclude_phase, require_no_running_switch
from irmaboard.challenge.corrections.selectors import get_pending_scoring_change
from irmaboard.challenge.jobs.leases import Lease, LeaseLostError
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job
from irmaboard.challenge.leaderboards.services import rebuild_standings
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.tasks.datetimes import format_deadline
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.phase_secrecy import require_releasable, require_revealable
from irmaboard.evaluation.problems import InputError

#: The retry delay of a reveal job that waits for its own phase to close or to be scored.
_NOT_READY_DELAY_SECONDS = 1
#: The retry delay of a reveal job that waits for an extension, or for a phase with the same images.
_BLOCKED_DELAY_SECONDS = 20


def reveal_phase(phase: Phase, *, now: datetime) -> str:
    """Reveal the final scores of a closed `phase`, and return a confirmation message.

    If the phase has unscored runs, enqueue a job that reveals it once they are scored.
    """
    _validate_reveal(phase, now)
    if _has_unscored_runs(phase):
        schedule_reveal(phase, due_at=now)
        return f"The phase {phase.slug} will be revealed as soon as its last runs are scored."
    if phase.reveal_job:
        cancel_job(phase.reveal_job)
    return _apply_reveal(phase, now)


def schedule_reveal(phase: Phase, *, due_at: datetime | None = None) -> None:
    """Replace the reveal job of `phase` by one due at `due_at`, by default `phase.reveal_at`.

    A phase without a reveal time, or of a draft, is left without a job.
    """
    if phase.reveal_job:
        cancel_job(phase.reveal_job)
    due_at = (due_at or phase.reveal_at) if phase.challenge.is_published else None
    phase.reveal_job = enqueue_job(Job.Kind.REVEAL, due_at=due_at) if due_at else None
    phase.save(update_fields=["reveal_job"])


def release_labels(phase: Phase, *, now: datetime) -> str:
    """Let participants download the test labels of `phase`, and return a confirmation message."""
    if phase.labels_released_at:
        raise InputError.from_message(
            f"The labels of the phase {phase.slug} are already released.",
            code="labels_already_released",
        )
    if phase.is_blind and not phase.revealed_at:
        raise InputError.from_message(
            "Reveal the final scores first: the labels would disclose them.",
            code="phase_not_revealed",
        )
    if not (phase.has_closed(now) and phase.challenge.is_published):
        raise InputError.from_message(
            "Close the phase first: with the labels, any run could be perfect.",
            code="phase_not_closed",
        )
    _require_no_open_extension(phase, now)
    require_releasable(phase, now)
    if not phase.is_finalized:
        require_no_running_switch(phase.challenge)
        exclude_phase(phase)
    phase.labels_released_at = now
    phase.save()
    message = f"The labels of the phase {phase.slug} are released."
    _notify_participants(phase, "Labels released", message, url_name="data")
    return message


def _validate_reveal(phase: Phase, now: datetime) -> None:
    if not phase.is_blind:
        raise InputError.from_message(
            "A benchmark has no private scores to reveal.", code="benchmark_has_no_reveal"
        )
    if phase.revealed_at:
        raise InputError.from_message(
            f"The phase {phase.slug} is already revealed.", code="phase_already_revealed"
        )
    if not (phase.has_closed(now) and phase.challenge.is_published):
        raise InputError.from_message(
            f"The phase {phase.slug} has not closed. Close it first.", code="phase_not_closed"
        )
    _require_no_open_extension(phase, now)
    require_revealable(phase, now)


def _require_no_open_extension(phase: Phase, now: datetime) -> None:
    if phase.last_deadline and not phase.has_closed_for_all(now):
        deadline = format_deadline(phase.last_deadline, phase.challenge.zone)
        raise InputError.from_message(
            f"A team can submit to the phase {phase.slug} until {deadline}. Wait until then, or "
            "revoke its extension under Teams.",
            code="extension_open",
        )


def _has_unscored_runs(phase: Phase) -> bool:
    """Return whether a run, or a baseline that a team requested before the deadline, is pending.

    So are all runs while a change of the metrics is being applied. Late runs do not count.
    """
    if (change := get_pending_scoring_change(phase.challenge)) and change.is_being_applied:
        return True
    pending_runs = phase.runs.filter(job__due_at__isnull=False, is_late=False)
    pending_baselines = phase.baselines.filter(team__is_baseline=False, job__due_at__isnull=False)
    return pending_runs.exists() or pending_baselines.exists()


def _apply_reveal(phase: Phase, now: datetime) -> str:
    exclude_phase(phase)
    phase.revealed_at = now
    phase.save()
    rebuild_standings(phase)
    message = f"The final scores of the phase {phase.slug} are revealed."
    _notify_participants(phase, "Final results", message, url_name="leaderboard")
    return message


def _notify_participants(phase: Phase, subject: str, text: str, *, url_name: str) -> None:
    path = f"{reverse(url_name, args=[phase.challenge.slug])}?phase={phase.slug}"
    enqueue_email(phase.challenge, list_participants(phase.challenge), subject, text, path)


def run_reveal_job(lease: Lease) -> None:
    """Reveal the phase of `lease.job`, or requeue the job if the phase is not ready."""
    challenge = Challenge.objects.filter(phases__reveal_job=lease.job).first()
    if challenge is None:
        raise LeaseLostError
    with lock_challenge(challenge):
        lease.require_held()
        phase, now = challenge.phases.get(reveal_job=lease.job), timezone.now()
        # The database's clock, which made the job due, may be ahead of this machine's.
        if _has_unscored_runs(phase) or not phase.has_closed(now):
            lease.release_job(delay=_NOT_READY_DELAY_SECONDS)
            return
        try:
            _require_no_open_extension(phase, now)
            require_revealable(phase, now)
        except InputError:
            lease.release_job(delay=_BLOCKED_DELAY_SECONDS)
            return
        with lease.complete_job():
            message = _apply_reveal(phase, now)
            create_audit_entry(challenge, SITE_ACTOR, "reveal", f"{message} It was scheduled.")
