"""The job that builds a static archive as a zip."""

import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from irmaboard.challenge.archives.builder import build_archive
from irmaboard.challenge.archives.models import StaticArchive
from irmaboard.challenge.core.storage.files import save_stream
from irmaboard.challenge.jobs.leases import Lease, LeaseLostError
from irmaboard.challenge.tasks.locks import lock_challenge


def run_archive_job(lease: Lease, report_progress: Callable[[str, float], None]) -> None:
    """Build and store the job's archive. Raise LeaseLostError if it was discarded."""
    archive = StaticArchive.objects.filter(job=lease.job).select_related("challenge").first()
    if archive is None:
        raise LeaseLostError
    slug, storage_name = archive.challenge.slug, f"archives/{lease.job.lease}.zip"

    def report_page(page_count: int, known_count: int) -> None:
        report_progress(f"Writing page {page_count:,}", page_count / known_count)

    with (
        tempfile.TemporaryDirectory(dir=settings.HOME) as directory,
        tempfile.TemporaryFile(dir=settings.HOME) as stream,
    ):
        build_archive(slug, Path(directory), report_page)
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as zip_file:
            for path in sorted(filter(Path.is_file, Path(directory).rglob("*"))):
                zip_file.write(path, path.relative_to(directory))
                zip_file.filelist[-1].external_attr = 0o100644 << 16  # readable by a web server
        archive.file = save_stream(storage_name, stream)
    try:
        with lock_challenge(archive.challenge), lease.complete_job():
            archive.save()
    except LeaseLostError:
        default_storage.delete(storage_name)
        raise
