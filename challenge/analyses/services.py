"""Operations that enqueue reports and paper packs, which workers compute."""

from datetime import datetime

from django.db.models import QuerySet

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.analyses.models import PaperPack, Report
from irmaboard.challenge.analyses.selectors import (
    compute_report_fingerprint,
    get_paper_pack,
    get_reportable_run,
)
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.exceptions import ConflictError, NotFoundError
from irmaboard.challenge.core.storage.files import delete_on_commit
from irmaboard.challenge.datasets.downloads import Download
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job, requeue_failed_job
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.problems import InputError


class OutdatedPaperError(NotFoundError):
    """The stored paper pack was built from older data, and a new one has been enqueued."""


def get_or_create_report(user: User, run_id: int, other_id: int | None, now: datetime) -> Report:
    """Return the report of `run_id`, or its comparison with `other_id`, in any job state.

    The first request enqueues its job. A failed job stays failed until `retry_report`.
    """
    run = get_reportable_run(user, run_id, now)
    other_run = None if other_id is None else get_reportable_run(user, other_id, now)
    if other_run and other_run.phase_id != run.phase_id:
        raise InputError.from_message(
            f"Runs {run_id} and {other_id} belong to different phases, so they label different "
            "images. Choose two runs of one phase.",
            code="runs_in_different_phases",
        )
    lookup = {"truth_id": run.phase.truth_id, "run": run, "other": other_run}
    reports = Report.objects.select_related("job").filter(**lookup)
    if report := _find_current_report(reports, run.phase):
        return report
    with lock_challenge(run.phase.challenge):
        if report := _find_current_report(reports, run.phase):
            return report
        # A reference run may have been removed before the lock was acquired.
        for locked_id in filter(None, (run_id, other_id)):
            get_reportable_run(user, locked_id, now)
        reports.delete()
        Report.objects.create(**lookup, job=enqueue_job(Job.Kind.ANALYSIS))
        return reports.get()


def _find_current_report(reports: QuerySet[Report], phase: Phase) -> Report | None:
    """Return the latest of `reports`, unless its reference runs or its format are outdated."""
    # A database of release 0.1 has an additional row for each failure.
    report = reports.order_by("pk").last()
    if report is None or report.result is None:
        return report
    return report if report.result.get("fingerprint") == compute_report_fingerprint(phase) else None


def retry_report(user: User, run_id: int, other_id: int | None, now: datetime) -> Report:
    """As `get_or_create_report`, and requeue the report's job if it has failed."""
    report = get_or_create_report(user, run_id, other_id, now)
    if requeue_failed_job(report.job):
        report.job.refresh_from_db()
    return report


def request_paper_pack(challenge: Challenge) -> None:
    """As `enqueue_paper_pack`, but raise InputError if `challenge` has no runs."""
    if not Run.objects.filter(phase__challenge=challenge).exists():
        raise InputError.from_message("The challenge has no runs yet.", code="no_runs")
    enqueue_paper_pack(challenge)


def refresh_paper_pack(challenge: Challenge) -> None:
    """As `enqueue_paper_pack`, but only if `challenge` already has a paper pack."""
    if get_paper_pack(challenge):
        enqueue_paper_pack(challenge)


def enqueue_paper_pack(challenge: Challenge) -> None:
    """Enqueue a job that replaces the paper pack, or requeue its job if that has failed.

    The caller must hold the challenge's lock.
    """
    if (pack := get_paper_pack(challenge)) and requeue_failed_job(pack.job):
        return
    discard_paper_pack(challenge)
    PaperPack.objects.create(challenge=challenge, job=enqueue_job(Job.Kind.ANALYSIS))


def discard_paper_pack(challenge: Challenge) -> None:
    """Cancel the job of the paper pack of `challenge`, if any, and delete its row and file."""
    if pack := get_paper_pack(challenge):
        cancel_job(pack.job)
        delete_on_commit([pack.file["name"]] if pack.file else [])
        pack.delete()


def export_paper_pack(context: ChallengeContext, user: User) -> Download:
    """Return the paper pack for download, and record in the audit log that `user` received it.

    Raises OutdatedPaperError, after enqueueing a new pack, if its inputs have changed. Raises
    ConflictError if its job has failed, and NotFoundError if it is not ready.
    """
    policy.require_organizer(context.role)
    challenge = context.challenge
    pack = get_paper_pack(challenge)
    if pack and pack.is_outdated:
        with lock_challenge(challenge):
            if get_paper_pack(challenge) == pack:
                enqueue_paper_pack(challenge)
        raise OutdatedPaperError.from_message(
            "The download for the paper is not ready. Runs, teams or phases have changed since it "
            "was built, so a new one is being built.",
            code="paper_pack_outdated",
        )
    if pack and pack.job.state == Job.State.FAILED:
        raise ConflictError.from_message(
            f"The download for the paper failed. {pack.job.failure_message} "
            "Retry with make-paper-pack.",
            code="paper_pack_failed",
        )
    if not (pack and pack.file):
        detail = f"Its job is {pack.job.state}." if pack else "Request it with make-paper-pack."
        raise NotFoundError.from_message(
            f"The download for the paper is not ready. {detail}", code="paper_pack_not_ready"
        )
    create_audit_entry(
        challenge, user, "export-paper", "The paper's files are downloaded, with the labels."
    )
    return Download("", pack.file)
