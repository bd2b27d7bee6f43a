"""Transitions of a challenge between draft and published, and deletion of a draft.

The caller must hold the challenge's lock.
"""

from datetime import datetime

from django.db.models import Q

from irmaboard.challenge.analyses.services import discard_paper_pack
from irmaboard.challenge.archives.services import discard_archive
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.core.storage.files import delete_on_commit
from irmaboard.challenge.corrections.scoring_changes import delete_scoring_change
from irmaboard.challenge.corrections.selectors import (
    get_pending_correction,
    get_pending_scoring_change,
)
from irmaboard.challenge.corrections.services import delete_correction
from irmaboard.challenge.datasets.models import Dataset
from irmaboard.challenge.imports.selectors import list_pending_set_names, require_no_active_import
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job
from irmaboard.challenge.leaderboards.models import Summary
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.scoring_settings import validate_phase_scoring
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.challenge.tasks.services.splits import delete_image_set
from irmaboard.challenge.tasks.site_secrecy import require_publishable
from irmaboard.challenge.workflows.phases import delete_phase_and_data
from irmaboard.challenge.workflows.reveal import schedule_reveal
from irmaboard.evaluation.problems import InputError, join_words


def publish_challenge(context: ChallengeContext, *, now: datetime) -> None:
    """Publish a draft and schedule its reveals. Raises InputError if it is not ready at `now`."""
    challenge = context.challenge
    if challenge.is_published:
        raise InputError.from_message(
            "The challenge is already published.", code="challenge_published"
        )
    require_no_active_import(challenge)
    if pending_names := list_pending_set_names(challenge):
        raise InputError.from_message(
            f"The files of {join_words(pending_names)} have changed. Import them first.",
            code="import_required",
        )
    _require_usable_phases(context.phases, now)
    for phase in context.phases:
        validate_phase_scoring(phase, phase.truth.scoring if phase.truth else challenge.scoring)
    require_publishable(challenge)
    challenge.is_published = True
    challenge.save()
    for phase in context.phases:
        schedule_reveal(phase)


def unpublish_challenge(context: ChallengeContext) -> None:
    """Revert a challenge without participants to a draft.

    Deletes its baselines with their runs, its reference runs, its paper pack and its pending
    corrections and change of metrics.
    """
    challenge = context.challenge
    if not challenge.is_published:
        raise InputError.from_message(
            "The challenge is already a draft.", code="challenge_not_published"
        )
    if challenge.acceptances.exists() or challenge.teams.filter(is_baseline=False).exists():
        raise InputError.from_message(
            "A participant has joined the challenge, so it cannot be unpublished. You can close "
            "its phases.",
            code="challenge_has_participants",
        )
    if change := get_pending_scoring_change(challenge):
        delete_scoring_change(change)
    _delete_baselines(context)
    discard_paper_pack(challenge)
    discard_archive(challenge)
    challenge.is_published = False
    challenge.save()
    for phase in context.phases:
        if correction := get_pending_correction(phase):
            delete_correction(correction)
        phase.revealed_at = phase.labels_released_at = None
        phase.save()
        schedule_reveal(phase)  # For a draft, this only cancels the reveal job.


def delete_draft(context: ChallengeContext) -> None:
    """Delete an unpublished challenge with its phases, uploads and imported data."""
    challenge = context.challenge
    if challenge.is_published:
        raise InputError.from_message(
            "The challenge is published. Make it a draft again first.", code="challenge_published"
        )
    require_no_active_import(challenge)
    for phase in context.phases:
        delete_phase_and_data(phase)
    delete_on_commit(challenge.uploads.values_list("stored", flat=True))
    for rows in (challenge.extra_files, challenge.page_images):
        delete_on_commit([file["name"] for file in rows.values_list("file", flat=True)])
    datasets = Dataset.objects.filter(challenge=challenge)
    training_set_id = datasets.values_list("training_set", flat=True).first()
    challenge.delete()
    delete_image_set(training_set_id)


def _require_usable_phases(phases: list[Phase], now: datetime) -> None:
    if not any(phase.test_set_id for phase in phases):
        raise InputError.from_message("Upload and import a test set first.", code="no_test_set")
    for phase in phases:
        if not (phase.test_set_id or phase.opens_at):
            raise InputError.from_message(
                f"The phase {phase.slug} has no data. Import its test set, or set when it opens.",
                code="opening_time_required",
            )
    if all(phase.has_closed(now) for phase in phases):
        raise InputError.from_message(
            "Every phase has already closed. Correct their dates first.", code="all_phases_closed"
        )


def _delete_baselines(context: ChallengeContext) -> None:
    """Delete all baselines, runs and teams. The challenge must have no participants."""
    baselines = Baseline.objects.filter(phase__in=context.phases)
    runs = Run.objects.filter(phase__in=context.phases)
    is_related = Q(pk__in=baselines.values("job")) | Q(pk__in=runs.values("job"))
    for job in Job.objects.filter(is_related, due_at__isnull=False):
        cancel_job(job)
    delete_on_commit([model.file["name"] for model in context.challenge.kept_models.all()])
    baselines.delete()
    runs.delete()
    Summary.objects.filter(phase__in=context.phases).delete()
    context.challenge.teams.all().delete()
