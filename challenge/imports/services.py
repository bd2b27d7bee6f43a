"""Upload and removal of dataset files, and the start and cancellation of their import.

Except for `upload_file`, which takes it, the caller must hold the challenge's lock.
"""

import uuid
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import NotFoundError, PayloadTooLargeError
from irmaboard.challenge.core.fields import get_label
from irmaboard.challenge.core.storage.files import delete_on_commit
from irmaboard.challenge.core.storage.upload_stream import UploadStream
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.imports.forms import ATTRIBUTE_OPTIONS, SCHEME_OPTIONS, ImportOptions
from irmaboard.challenge.imports.models import SCHEME_KINDS, TRAINING, Import, Upload
from irmaboard.challenge.imports.selectors import (
    SetState,
    get_latest_import,
    get_latest_options,
    has_other_schemes,
    list_set_states,
    require_changeable,
    require_no_active_import,
    require_no_blocked_uploads,
)
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.tasks.services.splits import detach_test_set
from irmaboard.evaluation.limits import MEGABYTE
from irmaboard.evaluation.normalization import get_base_name
from irmaboard.evaluation.problems import InputError, join_words, quote_value

#: The kinds of which a set can have several files. It has at most one file of each other kind.
_MULTI_FILE_KINDS = (Upload.Kind.IMAGES, *SCHEME_KINDS)
_MAX_NAME_LENGTH = 200

#: Takes a warning about data loss, and raises unless the user has confirmed it.
type ConfirmCallback = Callable[[str], None]


def upload_file(
    *,
    user: User,
    slug: str,
    set_name: str,
    kind: Upload.Kind,
    name: str,
    size: int,
    read: Callable[[int], bytes],
    now: datetime,
) -> Upload:
    """Stream `size` bytes from `read` into storage, as a file of the challenge `slug`.

    `set_name` is "training" or the slug of a phase. The file replaces the set's file of the same
    `kind` or, for a kind that allows several, of the same `name`. All arguments are validated
    before the first byte is read.
    """
    challenge, phase = _resolve_upload_target(user, slug, set_name, now)
    name = get_base_name(name).strip()
    _validate_upload(kind, name, size, phase)
    stream, storage_name = UploadStream(read, size), f"uploads/{uuid.uuid4()}"
    release_connection()
    default_storage.save(storage_name, stream)
    try:
        with lock_challenge(challenge):
            # The challenge may have changed during the transfer, which can take hours.
            challenge, phase = _resolve_upload_target(user, slug, set_name, now)
            replaced_uploads = challenge.uploads.filter(phase=phase, kind=kind)
            if kind in _MULTI_FILE_KINDS:
                replaced_uploads = replaced_uploads.filter(name=name)
            delete_on_commit(replaced_uploads.values_list("stored", flat=True))
            replaced_uploads.delete()
            fields = {"kind": kind, "name": name, "size": size, "sha256": stream.digest.hexdigest()}
            create_audit_entry(
                challenge, user, "upload", f"{name} is uploaded for {set_name}.", fields
            )
            return challenge.uploads.create(phase=phase, stored=storage_name, **fields)
    except BaseException:
        default_storage.delete(storage_name)
        raise


def remove_upload(
    challenge: Challenge, upload_id: int, *, now: datetime, confirm: ConfirmCallback
) -> str:
    """Delete the upload `upload_id`, and return a confirmation message.

    If it is the only source of a phase's test set, call `confirm` and delete the test set too.
    """
    require_no_active_import(challenge)
    upload = challenge.uploads.filter(pk=upload_id).first()
    if upload is None:
        raise NotFoundError.from_message(
            f"There is no uploaded file with id {upload_id}.", code="upload_not_found"
        )
    state = next(state for state in list_set_states(challenge, now) if upload in state.uploads)
    is_imported = upload not in state.new_uploads
    if is_imported and state.blocking_reason:
        raise InputError.from_message(state.blocking_reason, code="image_set_locked")
    delete_on_commit([upload.stored])
    upload.delete()
    is_only_source = len(state.uploads) == 1 and not (state.image_set and state.image_set.base_id)
    if state.phase and is_imported and is_only_source:
        lost_data = "its split and its corrections" if state.is_corrected else "its split"
        confirm(
            f"{upload.name} is the last file of the phase {state.name}. Removing it deletes the "
            f"phase's test set with {lost_data}."
        )
        detach_test_set(state.phase)
        return f"{upload.name} is removed, and the phase {state.name} has no test set."
    suffix = " The imported data are unchanged." if state.image_set else ""
    return f"{upload.name} is removed.{suffix}"


def start_import(
    challenge: Challenge, values: Mapping[str, Any], *, now: datetime, confirm: ConfirmCallback
) -> bool:
    """Enqueue an import job. Return False, without a job, if the imported data are up to date.

    `values` are fields of `ImportOptions`, and override the options of the latest import.
    `confirm` is called if the import can overwrite corrected labels.
    """
    require_no_active_import(challenge)
    previous_options = ImportOptions().model_dump() | get_latest_options(challenge)
    options = previous_options | dict(values)
    states = list_set_states(challenge, now, options)
    changed_names = {name for name in options if options[name] != previous_options[name]}
    _require_applicable_options(challenge, states, options, changed_names)
    pending_states = [state for state in states if state.is_pending]
    if not pending_states:
        require_no_blocked_uploads(states)
        latest_import = get_latest_import(challenge)
        if latest_import and latest_import.job.state != Job.State.DONE:
            latest_import.options = options  # The options that failed would leave a set pending.
            latest_import.save()
        elif not challenge.uploads.exists():
            raise InputError.from_message(
                "There is nothing to import. Upload the files first.", code="no_uploads"
            )
        return False
    corrected_names = [
        state.name for state in pending_states if state.is_corrected and state.has_new_labels
    ]
    if corrected_names:
        confirm(
            f"The labels of {join_words(corrected_names)} were corrected on the site. If the "
            "uploads contain a label table or class directories, those replace them, and the "
            "corrections are lost."
        )
    fields = {"options": options, "job": enqueue_job(Job.Kind.IMPORT)}
    Import.objects.update_or_create(challenge=challenge, defaults=fields)
    return True


def cancel_import(challenge: Challenge) -> None:
    """Cancel the queued or running import of `challenge`. Raises InputError if there is none."""
    latest_import = get_latest_import(challenge)
    if latest_import is None or not latest_import.job.is_open:
        raise InputError.from_message(
            "No import is in progress, so none was cancelled.", code="no_active_import"
        )
    cancel_job(latest_import.job)


def _resolve_upload_target(
    user: User, slug: str, set_name: str, now: datetime
) -> tuple[Challenge, Phase | None]:
    """Return the challenge and the phase, None for the training set, if `user` may upload."""
    context = resolve_organizer_context(user, slug, "" if set_name == TRAINING else set_name)
    phase = None if set_name == TRAINING else context.phase
    require_changeable(context.challenge, phase, now)
    require_no_active_import(context.challenge)
    return context.challenge, phase


def _validate_upload(kind: Upload.Kind, name: str, size: int, phase: Phase | None) -> None:
    limits, is_images = settings.LIMITS, kind == Upload.Kind.IMAGES
    if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
        raise InputError.from_message(
            f"{quote_value(name)} is not a valid file name. Use up to {_MAX_NAME_LENGTH} printable "
            "characters.",
            code="invalid_file_name",
        )
    if size <= 0:
        raise InputError.from_message(
            "it is empty, or was sent without a Content-Length.", name, code="empty_file"
        )
    max_megabytes = 1024 * limits.data_gb if is_images else limits.unpacked_mb
    if size > max_megabytes * MEGABYTE:
        raise PayloadTooLargeError.from_message(
            f"it exceeds the limit of {max_megabytes:,} MB. Split or compress it.",
            name,
            code="file_too_large",
        )
    if is_images and not name.lower().endswith(".zip"):
        raise InputError.from_message(
            "images must be uploaded as zip files. Pack them into one or more.",
            name,
            code="zip_required",
        )
    if phase and kind in SCHEME_KINDS:
        raise InputError.from_message(
            "hierarchies and costs belong to the training set. Upload the file there.",
            name,
            code="costs_in_test_set" if kind == Upload.Kind.COSTS else "hierarchy_in_test_set",
        )


def _require_applicable_options(
    challenge: Challenge,
    states: list[SetState],
    options: Mapping[str, Any],
    changed_names: set[str],
) -> None:
    """Raise InputError if the import could not apply the options in `changed_names`."""
    training_state = states[0]
    if options["test_only"]:
        _require_test_sets_only(challenge, states)
    elif training_state.image_set is None and not training_state.uploads:
        raise InputError.from_message(
            "There is no training set. Upload its files first, or choose No training set.",
            code="no_training_set",
        )
    if training_state.blocking_reason and not changed_names.isdisjoint(SCHEME_OPTIONS):
        involves_one_hot = "one_hot" in changed_names or options["one_hot"]
        if involves_one_hot or has_other_schemes(challenge, options):
            raise InputError.from_message(
                f"{training_state.blocking_reason} So are its label columns and clutter.",
                code="scheme_options_locked",
            )
    states_with_table = [state for state in states if state.has_label_table]
    has_scheme_table = states_with_table if options["test_only"] else training_state.has_label_table
    if "one_hot" in changed_names and options["one_hot"] and not has_scheme_table:
        raise InputError.from_message(
            "One-hot applies to an uploaded training table. Upload it first.",
            code="one_hot_without_table",
        )
    if any(state.is_pending for state in states_with_table):
        return
    for name in ("patient_column", *ATTRIBUTE_OPTIONS):
        if name in changed_names and options[name]:
            raise InputError.from_message(
                f"{get_label(ImportOptions, name)}: this applies only to label tables that can "
                "still be imported.",
                code="patient_column_without_table"
                if name == "patient_column"
                else "attribute_column_without_table",
            )


def _require_test_sets_only(challenge: Challenge, states: list[SetState]) -> None:
    training_state, *test_states = states
    has_stored_images = (
        challenge.dataset_id and not load_training_set(challenge.dataset_id).is_empty
    )
    # Data that were imported from uploads go with those uploads.
    is_from_uploads = training_state.image_set and (
        training_state.image_set.inputs and not training_state.image_set.base_id
    )
    if training_state.has_labeled_uploads or (has_stored_images and not is_from_uploads):
        raise InputError.from_message(
            "The challenge has training data. Remove their files, or clear No training set.",
            code="training_set_present",
        )
    if not any(state.has_labeled_uploads or state.image_set for state in test_states):
        raise InputError.from_message(
            "There is no test set. Upload its labels first.", code="no_test_set"
        )
