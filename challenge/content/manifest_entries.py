"""The `[[extra_files]]` and `[[page_images]]` of `challenge.toml`: their import and export."""

import io
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any
from unicodedata import normalize

from django.conf import settings
from django.core.files.storage import default_storage

from irmaboard.challenge.content.disclosure import PhaseSecrets, check_disclosure
from irmaboard.challenge.content.forms import ManifestExtraFile
from irmaboard.challenge.content.image_encoding import encode_page_image, get_stored_image_name
from irmaboard.challenge.content.models import ExtraFile, PageImage
from irmaboard.challenge.content.selectors import find_by_name, get_extra_file_settings
from irmaboard.challenge.content.services import (
    apply_settings,
    generate_storage_name,
    validate_extra_file,
)
from irmaboard.challenge.core.storage.files import save_stream
from irmaboard.challenge.datasets.downloads import Download
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.evaluation.file_names import validate_file_name
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.dataset import Dataset
from irmaboard.evaluation.readers.datasets.manifest import MANIFEST_FILE_NAME, FileSection
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.files.paths import normalize_path
from irmaboard.evaluation.validation import validate_model

_WITHHELD_BY_MANIFEST = f"{MANIFEST_FILE_NAME} has withheld = true."


def store_extra_files(
    challenge: Challenge,
    dataset: Dataset,
    phases: list[Phase],
    secrets: Sequence[PhaseSecrets],
    rollback: ExitStack,
) -> list[ExtraFile]:
    """Store the extra files of `dataset`, and return their unsaved rows.

    `rollback` receives a callback that deletes each stored file.
    """
    rows: list[ExtraFile] = []
    for section in dataset.manifest.extra_files:
        path, name = _resolve_file(dataset, section)
        validate_extra_file(name, path.stat().st_size)
        _require_new_name(find_by_name(rows, name))
        location = f"{MANIFEST_FILE_NAME}, extra file {quote_value(name)}"
        form = validate_model(ManifestExtraFile, section.model_extra or {}, location)
        row = ExtraFile(challenge=challenge, name=name)
        apply_settings(row, form.get_submitted_fields(), phases)
        with path.open("rb") as stream:
            reason = check_disclosure(stream, section.path, secrets)
            row.file = _store_stream(stream, rollback)
        if form.withheld is not False:
            row.withheld_reason = reason or (_WITHHELD_BY_MANIFEST if form.withheld else "")
        rows.append(row)
    return rows


def store_page_images(
    challenge: Challenge, dataset: Dataset, rollback: ExitStack
) -> list[PageImage]:
    """Like `store_extra_files`, for the page images."""
    rows: list[PageImage] = []
    for section in dataset.manifest.page_images:
        path, name = _resolve_file(dataset, section)
        validate_file_name(stored_name := get_stored_image_name(name))
        _require_new_name(find_by_name(rows, stored_name))
        data = encode_page_image(InputFile.from_path(path, settings.LIMITS).data, name)
        file = _store_stream(io.BytesIO(data), rollback)
        rows.append(PageImage(challenge=challenge, name=stored_name, file=file))
    return rows


def export_content(challenge: Challenge) -> tuple[dict[str, Download], dict[str, Any]]:
    """Return the extra files and page images by relative path, and their manifest entries."""
    files, entries = {}, dict[str, Any]()
    for row in challenge.extra_files.select_related("phase").order_by("name"):
        # The export omits a phase without a test set, so the file cannot name it.
        is_unassigned = row.phase is not None and row.phase.test_set_id is None
        values = get_extra_file_settings(row)
        values |= {"audience": "participants", "with_phase": ""} if is_unassigned else {}
        files[path := f"extra-files/{row.name}"] = Download("", row.file)
        entries.setdefault("extra_files", []).append(
            {"path": path, **{key: value for key, value in values.items() if value}}
            | {"withheld": is_unassigned or bool(row.withheld_reason)}
        )
    for image in challenge.page_images.order_by("name"):
        files[path := f"page-images/{image.name}"] = Download("", image.file)
        entries.setdefault("page_images", []).append({"path": path})
    return files, entries


def _resolve_file(dataset: Dataset, section: FileSection) -> tuple[Path, str]:
    """Return the path and the name of the file of `section`, inside the dataset's directory."""
    relative_path = Path(normalize_path(section.path))
    path = dataset.directory / relative_path
    if relative_path.anchor or ".." in relative_path.parts or not path.is_file():
        raise InputError.from_message(
            f"there is no file {quote_value(section.path)} in the directory. Add it, or correct "
            "its path.",
            MANIFEST_FILE_NAME,
            code="manifest_path_not_found",
        )
    name = normalize("NFC", section.name or path.name)
    validate_file_name(name)
    return path, name


def _require_new_name(existing_row: ExtraFile | PageImage | None) -> None:
    if existing_row:
        raise InputError.from_message(
            f"two files have the name {quote_value(existing_row.name)}. Set name for one of them.",
            MANIFEST_FILE_NAME,
            code="duplicate_file_name",
        )


def _store_stream(stream: IO[bytes], rollback: ExitStack) -> dict[str, Any]:
    storage_name = generate_storage_name()
    rollback.callback(default_storage.delete, storage_name)
    return save_stream(storage_name, stream)
