"""Reference runs: named runs that organizers upload for comparison, and which take no rank.

Each belongs to a team without members that has its name, and has at most one run in a phase.
"""

from datetime import datetime

from django.db.models import Q

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.rate_limits import consume_upload_slot
from irmaboard.challenge.analyses.models import Report
from irmaboard.challenge.analyses.selectors import list_reference_runs
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.corrections.models import Correction, ScoringChange
from irmaboard.challenge.jobs.services import cancel_job
from irmaboard.challenge.leaderboards.services import rebuild_standings
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.services import create_run, store_run_files
from irmaboard.challenge.runs.uploads import RunUpload, parse_upload
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import ChallengeContext, resolve_context
from irmaboard.evaluation.prediction_columns import pack_predictions
from irmaboard.evaluation.problems import InputError, quote_value

#: A chart has a distinct marker for this many.
MAX_REFERENCE_RUNS = 20


def add_reference_run(
    *, user: User, context: ChallengeContext, upload: RunUpload, now: datetime
) -> tuple[Run, bool]:
    """Parse and store `upload` under the name in its description, and enqueue its score job.

    Returns the run and whether it is new: the same predictions under the same name are one run.
    """
    policy.require_organizer(context.role)
    name, phase = upload.description.name, context.phase
    _require_ready_phase(phase)
    consume_upload_slot(user, now=now)
    parsed_labels = parse_upload(phase, upload, user=user)
    predictions = pack_predictions(parsed_labels.predictions)
    # Check before storing the files, so that a rejected run stores nothing.
    if duplicate := _find_duplicate_run(phase, name, predictions):
        return duplicate, False
    # The team has the name. A board would show a run's name a second time.
    run_fields = store_run_files(upload, parsed_labels, predictions) | {"name": ""}
    with lock_challenge(context.challenge):
        context = resolve_context(user, context.challenge.slug, phase.slug)
        policy.require_organizer(context.role)
        _require_ready_phase(context.phase)
        if context.phase.truth_id != phase.truth_id:
            raise ConflictError.from_message(
                "The phase's labels or metrics changed during the upload. Send the run again.",
                code="truth_changed",
            )
        if duplicate := _find_duplicate_run(phase, name, predictions):
            return duplicate, False
        team, _ = context.challenge.teams.get_or_create(
            name=name, is_baseline=True, is_reference=True, is_approved=True
        )
        run, _ = create_run(team, context.phase, run_fields, submitted_by=None, received_at=now)
        message = f"The reference run “{name}” is added to the phase {phase.slug}, as run {run.pk}."
        create_audit_entry(context.challenge, user, "add-reference-run", message)
    return run, True


def rename_reference_run(challenge: Challenge, run: Run, name: str) -> bool:
    """Rename `run`, and its namesakes in other phases. Return whether `name` differed.

    The caller holds the challenge lock.
    """
    if run.team.name == name:
        return False
    teams = challenge.teams.filter(is_reference=True)
    if teams.filter(name=name).exists():
        raise _build_name_error(name)
    teams.filter(pk=run.team_id).update(name=name)
    return True


def remove_reference_run(run: Run) -> None:
    """Delete `run` with its scores and reports. The caller holds the challenge lock."""
    phase, team = run.phase, run.team
    _require_no_rescoring(phase)
    for report in Report.objects.filter(Q(run=run) | Q(other=run)):
        cancel_job(report.job)
    cancel_job(run.job)
    run.delete()
    rebuild_standings(phase, [team.pk])
    if not team.runs.exists():
        team.delete()


def _require_no_rescoring(phase: Phase) -> None:
    """Raise ConflictError while a job rescores the runs of `phase`, which assumes they all stay."""
    proposals = (
        *Correction.objects.filter(phase=phase),
        *ScoringChange.objects.filter(challenge=phase.challenge_id),
    )
    if any(proposal.job.is_open for proposal in proposals):
        raise ConflictError.from_message(
            "The runs are being scored against a correction or new metrics. Remove the reference "
            "run when that has finished.",
            code="rescoring_in_progress",
        )


def _require_ready_phase(phase: Phase) -> None:
    if not (phase.challenge.is_published and phase.truth_id):
        raise InputError.from_message(
            f"A reference run needs a published challenge, and test labels in the phase "
            f"{phase.slug}. Add them and publish first.",
            code="phase_not_ready",
        )


def _find_duplicate_run(phase: Phase, name: str, predictions: bytes) -> Run | None:
    """Return the reference run `name` if it has `predictions`, or None if it may be added."""
    runs = list_reference_runs(phase)
    if run := runs.filter(team__name=name).first():
        if bytes(run.predictions) != predictions:
            raise _build_name_error(name)
        return run
    if runs.count() >= MAX_REFERENCE_RUNS:
        raise InputError.from_message(
            f"A phase can have {MAX_REFERENCE_RUNS} reference runs. Remove one first.",
            code="too_many_reference_runs",
        )
    return None


def _build_name_error(name: str) -> InputError:
    return InputError.from_message(
        f"There is already a reference run named {quote_value(name)}. Choose another name, or "
        "remove that run.",
        code="reference_name_taken",
    )
