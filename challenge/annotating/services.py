"""Operations on annotation requests. A worker labels the uploaded images and deletes them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.rate_limits import consume_upload_slot
from irmaboard.challenge.annotating.models import Annotation, KeptModel
from irmaboard.challenge.annotating.selectors import list_models
from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import RateLimitError
from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job, schedule_job_now
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.problems import InputError, join_words, quote_value

#: These two limits bound a job's duration, and one account's share of the queue.
MAX_IMAGES_PER_REQUEST = 16
_MAX_OPEN_REQUESTS = 3
RESULT_RETENTION = timedelta(days=1)
_MAX_FILE_NAME_LENGTH = 200


def request_annotation(
    context: ChallengeContext,
    files: Sequence[UploadedFile[bytes]],
    *,
    model: str,
    user: User,
    now: datetime,
) -> Annotation:
    """Queue a job that labels `files`, which are copied to storage in chunks.

    `model` is a model's id, a preset's name for its best model, or empty for the best of all.
    """
    models = [ranked_model.model for ranked_model in list_models(context)]
    consume_upload_slot(user, now=now)
    selected_model = _select_model(models, model)
    if not 1 <= len(files) <= MAX_IMAGES_PER_REQUEST:
        raise InputError.from_message(
            f"Upload from 1 to {MAX_IMAGES_PER_REQUEST} images, not {len(files)}.",
            code="invalid_image_count",
        )
    file_names = [
        "".join(filter(str.isprintable, file.name or ""))[:_MAX_FILE_NAME_LENGTH] for file in files
    ]
    annotation = _create_annotation(selected_model, file_names, user=user, now=now)
    release_connection()
    try:
        for storage_name, file in zip(annotation.list_upload_names(), files, strict=True):
            file_storage.save(storage_name, file)
    except Exception:
        cancel_job(annotation.job)  # the scheduler then deletes what was stored
        raise
    schedule_job_now(annotation.job)
    return annotation


@transaction.atomic
def _create_annotation(
    model: KeptModel, file_names: list[str], *, user: User, now: datetime
) -> Annotation:
    """Create the row and its job.

    The job is due in ten minutes, since the caller has yet to store the files under its id.
    """
    if not KeptModel.objects.select_for_update().filter(pk=model.pk).first():
        raise InputError.from_message(
            f"The model {model.baseline.name} was just deleted. Choose another.",
            code="model_not_found",
        )
    # Serializes the account's requests, so that parallel ones cannot exceed the limit.
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()
    open_count = Annotation.objects.filter(user=user, job__due_at__isnull=False).count()
    if open_count >= _MAX_OPEN_REQUESTS:
        message = f"You have {_MAX_OPEN_REQUESTS} open requests. Try again when one is done."
        raise RateLimitError(message, retry_at=None, code="too_many_open_annotations")
    job = enqueue_job(Job.Kind.ANNOTATE, due_at=now + timedelta(minutes=10))
    return Annotation.objects.create(model=model, user=user, job=job, files=file_names)


def delete_expired_annotations(now: datetime) -> None:
    """Delete the annotations older than RESULT_RETENTION: file names can identify patients."""
    Annotation.objects.filter(job__ended_at__lt=now - RESULT_RETENTION).delete()


def _select_model(models: list[KeptModel], id_or_preset: str) -> KeptModel:
    if not models:
        raise InputError.from_message(
            "There is no model yet. An organizer can run the baseline fusion.", code="no_models"
        )
    for model in models:
        if id_or_preset in ("", model.preset, str(model.pk)):
            return model
    presets = join_words(list(dict.fromkeys(model.preset for model in models)), "or")
    raise InputError.from_message(
        f"There is no model {quote_value(id_or_preset)}. Choose {presets}, or reload the list.",
        code="model_not_found",
    )
