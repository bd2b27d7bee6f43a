"""Requests for a static archive, its download, and its export to a directory."""

import shutil
import tempfile
from pathlib import Path

from django.conf import settings

from irmaboard.challenge import policy
from irmaboard.challenge.archives.builder import ProgressCallback, build_archive
from irmaboard.challenge.archives.models import StaticArchive
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.directories import require_empty_directory
from irmaboard.challenge.core.exceptions import ConflictError, NotFoundError
from irmaboard.challenge.core.storage.files import delete_on_commit
from irmaboard.challenge.datasets.downloads import Download
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job
from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.tasks.selectors import ChallengeContext, resolve_context
from irmaboard.evaluation.problems import InputError


def export_archive(slug: str, output_directory: Path, on_page: ProgressCallback) -> int:
    """Write the archive of `slug` to `output_directory`, and return its number of pages.

    The directory must be empty or absent, and stays so if the build fails. Everyone can read the
    files, so that a web server can serve them.
    """
    challenge = resolve_context(OPERATOR, slug).challenge
    _require_published(challenge)
    require_empty_directory(output_directory)
    with tempfile.TemporaryDirectory(dir=settings.HOME) as temporary_directory:
        build_directory = Path(temporary_directory, "archive")
        build_directory.mkdir()
        page_count = build_archive(slug, build_directory, on_page)
        for path in (build_directory, *build_directory.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        require_empty_directory(output_directory)
        shutil.copytree(build_directory, output_directory, dirs_exist_ok=True)
    create_audit_entry(challenge, OPERATOR, "export-static", "The public pages are exported.")
    return page_count


def get_archive(challenge: Challenge) -> StaticArchive | None:
    return StaticArchive.objects.filter(challenge=challenge).select_related("job").first()


def request_archive(challenge: Challenge) -> bool:
    """Enqueue a job that replaces the archive. Return False if one has yet to start.

    The caller holds the challenge lock.
    """
    _require_published(challenge)
    if (archive := get_archive(challenge)) and archive.job.state == Job.State.QUEUED:
        return False
    discard_archive(challenge)
    StaticArchive.objects.create(challenge=challenge, job=enqueue_job(Job.Kind.ARCHIVE))
    return True


def discard_archive(challenge: Challenge) -> None:
    """Cancel the job of the archive of `challenge`, if any, and delete its row and file."""
    if archive := get_archive(challenge):
        cancel_job(archive.job)
        delete_on_commit([archive.file["name"]] if archive.file else [])
        archive.delete()


def get_archive_download(context: ChallengeContext) -> Download:
    """Return the zip for an organizer. Raise NotFoundError or ConflictError if there is none."""
    policy.require_organizer(context.role)
    archive = get_archive(context.challenge)
    if archive and archive.job.state == Job.State.FAILED:
        raise ConflictError.from_message(
            f"The archive failed. {archive.job.failure_message} Retry with make-archive.",
            code="archive_failed",
        )
    if not (archive and archive.file):
        detail = f"Its job is {archive.job.state}." if archive else "Request it with make-archive."
        raise NotFoundError.from_message(
            f"The archive is not ready. {detail}", code="archive_not_ready"
        )
    return Download("", archive.file)


def _require_published(challenge: Challenge) -> None:
    if not challenge.is_published:
        raise InputError.from_message(
            "The challenge is a draft, so it has no public pages. Publish it first.",
            code="challenge_not_published",
        )
