"""Upload, change and removal of extra files and page images.

The upload functions take the challenge's lock. For the others, the caller must hold it.
"""

import io
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from django.conf import settings
from django.core.files.storage import default_storage

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.content.disclosure import (
    PhaseSecrets,
    check_disclosure,
    load_phase_secrets,
)
from irmaboard.challenge.content.image_encoding import encode_page_image, get_stored_image_name
from irmaboard.challenge.content.models import ExtraFile, PageImage
from irmaboard.challenge.content.selectors import find_by_name, get_extra_file_settings
from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import ConflictError, PayloadTooLargeError
from irmaboard.challenge.core.storage.files import delete_on_commit, save_stream
from irmaboard.challenge.core.storage.range_reader import open_seekable
from irmaboard.challenge.core.storage.upload_stream import UploadStream
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.evaluation.file_names import is_generated_file_name, validate_file_name
from irmaboard.evaluation.limits import MEGABYTE
from irmaboard.evaluation.problems import InputError, join_words, quote_value

#: The value of `UploadRequest.replaces` that requires the name to be unused.
NO_FILE = "none"


@dataclass(frozen=True)
class UploadRequest:
    """A request by `user` to store `size` bytes from `read` as `name` in the challenge `slug`."""

    user: User
    slug: str
    name: str
    size: int
    read: Callable[[int], bytes]
    #: The SHA-256 of the file that the user saw under `name`, or NO_FILE. Empty is not checked.
    replaces: str

    def resolve_challenge(self) -> Challenge:
        """Return the challenge as currently stored. Raises unless `user` organizes it."""
        return resolve_organizer_context(self.user, self.slug).challenge


def upload_extra_file(request: UploadRequest, values: Mapping[str, str]) -> ExtraFile:
    """Stream the file into storage, and add it or replace the extra file of its name.

    `values` are fields of `ExtraFileSettings`. A replaced file keeps the others. All arguments are
    validated before the first byte is read.
    """
    challenge, name = request.resolve_challenge(), normalize("NFC", request.name)
    validate_extra_file(name, request.size)
    _prepare_extra_file(challenge, name, request, values)
    stream = UploadStream(request.read, request.size)
    release_connection()
    with _reserve_storage_name() as storage_name:
        default_storage.save(storage_name, stream)
        file = {"name": storage_name, "size": request.size, "sha256": stream.digest.hexdigest()}
        # The challenge may have changed during the transfer, which can take hours.
        challenge = request.resolve_challenge()
        truth_ids = set(challenge.phases.values_list("truth", flat=True))
        reason = check_disclosure(open_seekable(file), name, load_phase_secrets(challenge))
        with lock_challenge(challenge):
            challenge = request.resolve_challenge()
            if truth_ids != set(challenge.phases.values_list("truth", flat=True)):
                reason = check_disclosure(open_seekable(file), name, load_phase_secrets(challenge))
            extra_file = _prepare_extra_file(challenge, name, request, values)
            # The same content needs no second review.
            if extra_file.file.get("sha256") != file["sha256"]:
                extra_file.withheld_reason = reason
            _save_upload(extra_file, file, request.user, get_extra_file_settings(extra_file))
    return extra_file


def upload_page_image(request: UploadRequest) -> PageImage:
    """Re-encode the image, and add it or replace the image of its name."""
    challenge, name = request.resolve_challenge(), normalize("NFC", request.name)
    validate_file_name(name)
    validate_file_name(stored_name := get_stored_image_name(name))
    _validate_size(name, request.size, settings.LIMITS.upload_mb)
    release_connection()
    data = encode_page_image(UploadStream(request.read, request.size).read(), name)
    with _reserve_storage_name() as storage_name:
        file = save_stream(storage_name, io.BytesIO(data))
        with lock_challenge(challenge):
            challenge = request.resolve_challenge()
            image = find_by_name(challenge.page_images.all(), stored_name)
            _require_expected_file(image, stored_name, request.replaces)
            image = image or PageImage(challenge=challenge, name=stored_name, file={})
            _save_upload(image, file, request.user, {})
    return image


def validate_extra_file(name: str, size: int) -> None:
    """Raise an ApplicationError unless an extra file can have `name` and `size` bytes."""
    validate_file_name(name)
    if is_generated_file_name(name):
        raise InputError.from_message(
            f"{quote_value(name)} is the name of a download that the site generates. Rename it.",
            code="reserved_file_name",
        )
    _validate_size(name, size, 1024 * settings.LIMITS.data_gb)


def apply_settings(extra_file: ExtraFile, values: Mapping[str, Any], phases: list[Phase]) -> None:
    """Set the `ExtraFileSettings` fields `values` without saving. `phases` are the challenge's.

    A `with_phase` without an `audience` implies the audience "phase".
    """
    extra_file.description = values.get("description", extra_file.description)
    phase_slug = values.get("with_phase", "")
    extra_file.audience = values.get("audience", "phase" if phase_slug else extra_file.audience)
    phases_by_slug = {phase.slug: phase for phase in phases}
    if extra_file.audience != ExtraFile.Audience.PHASE:
        if phase_slug and phase_slug != get_extra_file_settings(extra_file)["with_phase"]:
            raise InputError.from_message(
                f"The phase {quote_value(phase_slug)} applies only to the audience phase. Choose "
                "that audience, or clear the phase.",
                code="phase_without_audience",
            )
        extra_file.phase = None
    elif phase_slug in phases_by_slug:
        extra_file.phase = phases_by_slug[phase_slug]
    elif phase_slug or (len(phases) > 1 and not extra_file.phase):
        raise InputError.from_message(
            f"The audience phase needs a phase. Choose {join_words(list(phases_by_slug), 'or')}.",
            code="phase_required",
        )
    else:
        extra_file.phase = extra_file.phase or phases[0]


def delete_file(row: ExtraFile | PageImage) -> None:
    """Delete `row`, and its stored file once the transaction commits."""
    delete_on_commit([row.file["name"]])
    row.delete()


def review_extra_files(
    challenge: Challenge, secrets: PhaseSecrets, known_reasons: Mapping[str, str]
) -> dict[str, str]:
    """Return the result of `check_disclosure` for each extra file, by its SHA-256.

    It needs no lock. A file in `known_reasons`, an earlier result, is not read again.
    """
    reasons, blind_secrets = dict(known_reasons), [] if challenge.benchmark else [secrets]
    for row in challenge.extra_files.all():
        if row.file["sha256"] not in reasons:
            stream, location = open_seekable(row.file), f"the extra file {row.name}"
            reasons[row.file["sha256"]] = check_disclosure(stream, location, blind_secrets)
    return reasons


def withhold_extra_files(challenge: Challenge, reasons: Mapping[str, str]) -> list[str]:
    """Withhold each file with a reason from `review_extra_files`, and return a note for each."""
    notes = []
    for row in challenge.extra_files.order_by("name"):
        if reason := reasons[row.file["sha256"]]:
            row.withheld_reason = reason
            row.save()
            notes.append(f"This import withheld {row.name}. Review it under Manage, Content.")
    return notes


def generate_storage_name() -> str:
    return f"uploads/{uuid.uuid4()}"


@contextmanager
def _reserve_storage_name() -> Iterator[str]:
    """Yield an unused storage name. If the block raises, delete the file of that name."""
    storage_name = generate_storage_name()
    try:
        yield storage_name
    except BaseException:
        default_storage.delete(storage_name)
        raise


def _prepare_extra_file(
    challenge: Challenge, name: str, request: UploadRequest, values: Mapping[str, str]
) -> ExtraFile:
    """Return the existing or a new row for `name`, with `values` applied but not saved."""
    extra_file = find_by_name(challenge.extra_files.all(), name)
    _require_expected_file(extra_file, name, request.replaces)
    extra_file = extra_file or ExtraFile(challenge=challenge, name=name, file={})
    apply_settings(extra_file, values, list(challenge.phases.order_by("pk")))
    return extra_file


def _save_upload(
    row: ExtraFile | PageImage, file: dict[str, Any], user: User, details: Mapping[str, str]
) -> None:
    """Save `row` with the stored `file`, delete its previous file, and audit the upload."""
    summary = f"{row.name} is {'replaced' if row.file else 'uploaded'}."
    delete_on_commit([row.file["name"]] if row.file else [])
    row.file = file
    row.save()
    action = "upload-extra-file" if isinstance(row, ExtraFile) else "upload-page-image"
    file_details = {"name": row.name, "size": file["size"], "sha256": file["sha256"]}
    create_audit_entry(row.challenge, user, action, summary, {**file_details, **details})


def _require_expected_file(row: ExtraFile | PageImage | None, name: str, replaces: str) -> None:
    if replaces and replaces != (row.file["sha256"] if row else NO_FILE):
        remedy = "Replace it instead" if replaces == NO_FILE else "Reload the page"
        problem = "already exists" if replaces == NO_FILE else "has been replaced or removed"
        raise ConflictError.from_message(
            f"Nothing was saved: {name} {problem}. {remedy}.", code="file_changed"
        )


def _validate_size(name: str, size: int, max_megabytes: int) -> None:
    if size <= 0:
        raise InputError.from_message(
            "it is empty, or was sent without a Content-Length.", name, code="empty_file"
        )
    if size > max_megabytes * MEGABYTE:
        raise PayloadTooLargeError.from_message(
            f"it exceeds the limit of {max_megabytes:,} MB. Reduce its size.",
            name,
            code="file_too_large",
        )
