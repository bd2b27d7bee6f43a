"""How the outcome of a handler changes its job's row."""

import errno
import time

import pytest

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.jobs.leases import LeaseLostError, claim_job
from irmaboard.challenge.jobs.models import CRASH_REASON, MAX_ATTEMPTS, Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_child_jobs, enqueue_job
from irmaboard.evaluation.problems import InputError
from irmaboard.workers.attempt import Attempt, WorkerShutdownError
from tests.helpers.jobs import make_jobs_due
from tests.helpers.site import drain_queues

pytestmark = pytest.mark.django_db(transaction=True)


def run_failing_job(error, attempt_count):
    """Enqueue a job, run a handler that raises `error` `attempt_count` times, and return the
    job."""

    def raise_error(attempt):
        raise error

    enqueue_job(Job.Kind.SCORE)
    for _ in range(attempt_count):
        make_jobs_due()
        Attempt(claim_job("scoring")).run_handler(raise_error)
    return Job.objects.get()


def test_job_fails_after_max_attempts_without_storing_exception_text(site):
    job = run_failing_job(KeyError("a true label"), MAX_ATTEMPTS)
    assert (job.state, job.reason) == ("failed", CRASH_REASON)


def test_application_error_fails_job_on_first_attempt(site):
    job = run_failing_job(
        InputError.from_message("it is damaged.", "image 7", code="invalid_image"), 1
    )
    assert (job.state, job.reason) == ("failed", "image 7: it is damaged.")


@pytest.mark.parametrize(
    "error", [OSError(errno.ENOSPC, "No space left on device"), WorkerShutdownError()]
)
def test_transient_error_or_shutdown_does_not_count_as_attempt(site, error):
    job = run_failing_job(error, MAX_ATTEMPTS + 2)
    assert (job.state, job.attempts) == ("queued", 0)


@pytest.mark.parametrize("error", [PermissionError(errno.EACCES, "Denied"), OSError("Bad image")])
def test_permanent_os_error_counts_as_crash_and_logs_traceback(site, caplog, error):
    job = run_failing_job(error, MAX_ATTEMPTS)
    assert (job.state, job.reason) == ("failed", CRASH_REASON)
    assert [record.exc_info[1] for record in caplog.records] == [error] * MAX_ATTEMPTS


@pytest.mark.parametrize(
    ("kind", "expected_delays"),
    [(Job.Kind.IMPORT, [2, 4, 8, 16, 32, 60, 60]), (Job.Kind.SCORE, [2] * 7)],
)
def test_backoff_doubles_except_for_scoring(site, kind, expected_delays):
    job, delays = enqueue_job(kind), []
    for _ in expected_delays:
        make_jobs_due()
        claim_job(job.queue).postpone_job(TimeoutError())
        job.refresh_from_db()
        delays.append(round((job.due_at - job.outage_at).total_seconds()))
    assert (delays, job.attempts) == (expected_delays, 0)


def test_job_whose_subject_was_deleted_is_cancelled(site):
    enqueue_job(Job.Kind.ANALYSIS)
    drain_queues()
    assert Job.objects.get().state == "cancelled"


def test_child_job_is_requeued_when_only_parent_lease_is_lost(site):
    def raise_lease_lost(attempt):
        raise LeaseLostError

    parent = enqueue_job(Job.Kind.BASELINE)
    enqueue_child_jobs(parent, Job.Kind.FEATURES, [{}])
    Attempt(claim_job("baselines", parent)).run_handler(raise_lease_lost)
    assert parent.parts.values_list("state", "attempts").get() == ("queued", 0)


def test_job_postponed_by_handler_is_logged_as_queued(site, caplog):
    job = enqueue_job(Job.Kind.MAIL)
    Attempt(claim_job("chores")).run_handler(
        lambda attempt: attempt.lease.postpone_job(TimeoutError())
    )
    assert caplog.messages[-1].startswith(f"mail job {job.pk} queued")


def test_lease_renewal_stores_progress_and_detects_cancellation(site):
    site.LEASE_SECONDS = 1
    job, stored_progress = enqueue_job(Job.Kind.SCORE), []

    def wait_until_cancelled(attempt):
        attempt.get_progress = lambda: {"stage": "training"}
        initial_expiry = Job.objects.get().due_at
        while Job.objects.get().due_at == initial_expiry:
            time.sleep(0.02)
        stored_progress.append(Job.objects.get().progress)
        cancel_job(job)
        while True:
            attempt.check()
            time.sleep(0.02)

    Attempt(claim_job("scoring")).run_handler(wait_until_cancelled)
    assert (stored_progress, Job.objects.get().state) == ([{"stage": "training"}], "cancelled")


def test_failed_score_job_emails_team(shapes, alice, mailoutbox):
    User.objects.filter(username="alice").update(email="alice@example.org")
    run_id = alice.submit_run("shapes", shapes.build_run()).json()["id"]
    claim_job("scoring").fail_job(CRASH_REASON)
    drain_queues()
    (mail,) = [mail for mail in mailoutbox if "not scored" in mail.subject]
    assert mail.to == ["alice@example.org"]
    assert f"/runs/{run_id}/" in mail.body
