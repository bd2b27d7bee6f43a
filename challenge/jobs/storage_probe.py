"""Checks that each storage directory can be written, read, listed and deleted from."""

import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor, wait

from django.conf import settings
from django.core.files.base import ContentFile

from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.core.storage.paths import STORAGE_DIRECTORIES, TEMP_FILE_PREFIX
from irmaboard.challenge.core.transient_errors import describe_error
from irmaboard.evaluation.problems import join_words

PROBE_TIMEOUT_SECONDS = 8
_CONTENT = b"probe"
#: Shared, so that unresponsive storage blocks a bounded number of threads.
_executor = ThreadPoolExecutor(len(STORAGE_DIRECTORIES), "storage-probe")


def probe_storage() -> list[str]:
    """Return one problem for each distinct error, naming the directories that have it."""
    futures = {name: _executor.submit(_probe_directory, name) for name in STORAGE_DIRECTORIES}
    completed, _ = wait(futures.values(), PROBE_TIMEOUT_SECONDS)
    directories_by_error: dict[str, list[str]] = {}
    for directory, future in futures.items():
        future.cancel()
        error = future.result() if future in completed else "does not respond in time"
        if error:
            directories_by_error.setdefault(error, []).append(f"{directory}/")
    remedy = (
        f"Check the bucket {settings.BUCKET} and its permissions."
        if settings.BUCKET
        else f"Check the free space, owner and permissions of {settings.MEDIA_ROOT}."
    )
    return _probe_temp_directory() + [
        f"Storage {error}, in {join_words(directories)}. {remedy}"
        for error, directories in directories_by_error.items()
    ]


def _probe_directory(directory: str) -> str:
    """Return a description of the first operation that fails in `directory`, or ""."""
    name = f"{directory}/{TEMP_FILE_PREFIX}{uuid.uuid4().hex}"
    operation = "delete"
    try:
        file_storage.delete(name)  # first, so that undeletable probe files do not accumulate
        operation = "write"
        file_storage.save(name, ContentFile(_CONTENT))
        try:
            operation = "read"
            if file_storage.read_range(name, 0, len(_CONTENT)) != _CONTENT:
                return "returns different bytes than were written"
            operation = "list"
            file_storage.check_directory(directory)
            operation = "delete"
        finally:
            file_storage.delete(name)
    except OSError as error:
        return f"cannot {operation} files ({describe_error(error)})"
    return ""


def _probe_temp_directory() -> list[str]:
    """Django spools large uploads to the temporary directory before they reach storage."""
    try:
        with tempfile.TemporaryFile(buffering=0, dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            file.write(_CONTENT)
    except OSError as error:
        return [
            f"The temporary directory is not writable ({describe_error(error)}), so large uploads "
            "fail. Free space in it, or set TMPDIR."
        ]
    return []
