"""The operator's list of failed jobs, and retrying them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from irmaboard.challenge.jobs.leases import claim_job
from irmaboard.challenge.jobs.models import CRASH_MESSAGE, CRASH_REASON, Job, Queue
from irmaboard.challenge.jobs.selectors import MAX_LISTED_PER_KIND
from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_run_csv, drain_queues


def create_failed_jobs(kind, count, *, minutes_ago):
    ended_at = timezone.now() - timedelta(minutes=minutes_ago)
    fields = {
        "queue": Queue.BACKGROUND,
        "state": "failed",
        "reason": CRASH_REASON,
        "ended_at": ended_at,
    }
    return Job.objects.bulk_create(Job(kind=kind, **fields) for _ in range(count))


def test_failed_jobs_are_limited_per_kind(operator):
    (score_job,) = create_failed_jobs(Job.Kind.SCORE, 1, minutes_ago=9)
    create_failed_jobs(Job.Kind.ANALYSIS, 120, minutes_ago=1)
    status = operator.get("/status").json()
    assert status["failed_counts"] == {"analysis": 120, "score": 1}
    assert len(status["failed"]) == MAX_LISTED_PER_KIND + 1
    page = operator.browser.get("/status/").text
    assert f"/status/jobs/{score_job.pk}/retry/" in page
    assert "Retry all 120" in page


@pytest.mark.parametrize("interface", ["page", "api"])
def test_retry_all_omits_later_failures_and_other_kinds(operator, interface):
    (score_job,) = create_failed_jobs(Job.Kind.SCORE, 1, minutes_ago=9)
    create_failed_jobs(Job.Kind.MAIL, 70, minutes_ago=5)
    (displayed_job,) = create_failed_jobs(Job.Kind.MAIL, 1, minutes_ago=3)
    (later_job,) = create_failed_jobs(Job.Kind.MAIL, 1, minutes_ago=1)
    path = f"/jobs/{displayed_job.pk}/retry"
    if interface == "page":
        operator.browser.post(f"/status{path}/", {"include_earlier": "true"})
    else:
        assert "71 mail jobs" in operator.post(f"{path}?include_earlier=true").json()["detail"]
    assert set(Job.objects.filter(state="failed")) == {score_job, later_job}
    assert Job.objects.filter(state="queued", attempts=0, reason="").count() == 71


def test_only_crashes_of_the_last_hour_are_reported_as_problems(operator):
    create_failed_jobs(Job.Kind.SCORE, 1, minutes_ago=61)
    create_failed_jobs(Job.Kind.REVEAL, 1, minutes_ago=59)
    create_failed_jobs(Job.Kind.ANNOTATE, 1, minutes_ago=1)
    Job.objects.filter(kind=Job.Kind.ANNOTATE).update(reason="The image is damaged.")
    problems = operator.get("/status").json()["problems"]
    assert [problem.split()[0] for problem in problems if "failed" in problem] == ["Reveal"]


def test_stored_crash_reason_of_release_0_1_is_recognized(operator):
    create_failed_jobs(Job.Kind.IMPORT, 1, minutes_ago=1)
    Job.objects.update(
        reason="The worker crashed on this job 3 times. The site's operator can find the cause in "
        "the worker's log."
    )
    status = operator.get("/status").json()
    assert [job["reason"] for job in status["failed"]] == [CRASH_MESSAGE]
    assert any(problem.startswith("Import jobs") for problem in status["problems"])
    assert Job.objects.get().failure_message == CRASH_MESSAGE


def test_failed_run_is_scored_after_retry(benchmark, alice, operator, truth):
    alice.join_challenge("open")
    run_id = alice.submit_run("open", build_run_csv(truth)).json()["id"]
    claim_job("scoring").fail_job("Scoring failed.")
    (failed_job,) = operator.get("/status").json()["failed"]
    assert (failed_job["run"], failed_job["can_retry"]) == (run_id, True)
    assert operator.post(f"/jobs/{failed_job['id']}/retry").status_code == 200
    drain_queues()
    run = alice.get(f"/runs/{run_id}").json()
    assert (run["status"], run["reason"], run["scores"]["total"]) == ("scored", "", 0)


def test_second_retry_returns_404(operator):
    (job,) = create_failed_jobs(Job.Kind.SCORE, 1, minutes_ago=1)
    assert operator.post(f"/jobs/{job.pk}/retry").status_code == 200
    assert_error_response(operator.post(f"/jobs/{job.pk}/retry"), 404, "failed_job_not_found")
