"""Claiming jobs, and the rule that only the holder of a lease can end its job."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from irmaboard.challenge.jobs.leases import LeaseLostError, claim_job
from irmaboard.challenge.jobs.models import CRASH_REASON, MAX_ATTEMPTS, Job, Queue
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job
from irmaboard.challenge.runs.models import Run
from tests.helpers.jobs import make_jobs_due
from tests.helpers.site import build_run_csv, corrupt_labels

pytestmark = pytest.mark.usefixtures("site")


def claim_scoring_job():
    return claim_job(Queue.SCORING)


def test_leased_job_is_not_claimed_again():
    job = enqueue_job(Job.Kind.SCORE)
    assert claim_scoring_job().job == job
    assert claim_scoring_job() is None


def test_job_of_another_queue_is_not_claimed():
    enqueue_job(Job.Kind.BASELINE)
    assert claim_scoring_job() is None


@pytest.mark.django_db(transaction=True)
def test_superseded_lease_cannot_renew_complete_or_fail_its_job():
    enqueue_job(Job.Kind.SCORE)
    expired_lease = claim_scoring_job()
    make_jobs_due()
    current_lease = claim_scoring_job()
    assert not expired_lease.renew_lease({})
    with pytest.raises(LeaseLostError), expired_lease.complete_job():
        pytest.fail("The block that writes the result was entered.")
    expired_lease.fail_job("Too late.")
    with current_lease.complete_job():
        pass
    assert Job.objects.get().state == "done"


@pytest.mark.django_db(transaction=True)
def test_error_while_writing_result_leaves_job_open():
    job = enqueue_job(Job.Kind.SCORE)
    with pytest.raises(RuntimeError), claim_scoring_job().complete_job():
        raise RuntimeError
    make_jobs_due()
    assert claim_scoring_job().job == job


def test_job_whose_lease_always_expires_fails_and_is_skipped():
    crashing_job = enqueue_job(Job.Kind.SCORE)
    for _ in range(MAX_ATTEMPTS):
        assert claim_scoring_job().job == crashing_job
        make_jobs_due()
    next_job = enqueue_job(Job.Kind.SCORE)
    assert claim_scoring_job().job == next_job
    crashing_job.refresh_from_db()
    assert (crashing_job.state, crashing_job.reason) == ("failed", CRASH_REASON)


def test_cancelled_job_is_not_claimed():
    cancel_job(enqueue_job(Job.Kind.SCORE))
    assert claim_scoring_job() is None


def test_lease_of_cancelled_job_is_not_renewed():
    job = enqueue_job(Job.Kind.SCORE)
    lease = claim_scoring_job()
    cancel_job(job)
    assert not lease.renew_lease({})
    assert claim_scoring_job() is None


@pytest.mark.django_db(transaction=True)
def test_concurrent_workers_claim_each_job_once():
    job_ids = [enqueue_job(Job.Kind.SCORE).pk for _ in range(40)]

    def claim_all_jobs(_):
        claimed_ids = [lease.job.pk for lease in iter(claim_scoring_job, None)]
        connection.close()
        return claimed_ids

    with ThreadPoolExecutor(6) as pool:
        ids_by_worker = pool.map(claim_all_jobs, range(6))
        assert sorted(job_id for claimed_ids in ids_by_worker for job_id in claimed_ids) == job_ids


def test_jobs_alternate_between_teams_in_submission_order(benchmark, alice, bob, truth):
    for participant, run_count in ((alice, 10), (bob, 2)):
        participant.join_challenge("open")
        for error_count in range(run_count):
            participant.submit_run("open", build_run_csv(corrupt_labels(truth, error_count)))
    runs = [Run.objects.get(job=claim_scoring_job().job) for _ in range(12)]
    assert [run.team.name for run in runs[:5]] == ["alice", "bob", "alice", "bob", "alice"]
    assert [run.pk for run in runs[4:]] == sorted(run.pk for run in runs[4:])
