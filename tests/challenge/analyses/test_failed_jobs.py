"""A report, a comparison or a paper pack whose job fails."""

from contextlib import contextmanager
from unittest import mock

import pytest

from irmaboard.challenge.jobs.models import Job
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues

FAILURE_MESSAGE = "The test labels cannot be read."


@contextmanager
def fail_calls(target):
    with mock.patch(
        target, side_effect=InputError.from_message(FAILURE_MESSAGE, code="unreadable_file")
    ):
        yield


@pytest.mark.parametrize("is_comparison", [False, True])
def test_failed_report_is_shown_and_retried_only_on_request(
    run_ids, organizer_client, alice, is_comparison
):
    query = f"?other={run_ids[1]}" * is_comparison
    api_url = f"/api/v1/runs/{run_ids[0]}/report{query}"
    page_url = f"/runs/{run_ids[0]}/report/{query}"
    organizer_client.api.get(api_url)
    for retry_report in (
        lambda: organizer_client.api.post(api_url),
        lambda: organizer_client.browser.post(page_url),
    ):
        with fail_calls("irmaboard.challenge.analyses.runner.load_report_input"):
            drain_queues()
        assert alice.api.post(api_url).status_code == 403
        assert alice.browser.post(page_url).status_code == 403
        page = organizer_client.browser.get(page_url).text
        assert FAILURE_MESSAGE in page
        assert "data-refresh" not in page
        assert organizer_client.api.get(api_url).json() == {
            "status": "failed",
            "reason": FAILURE_MESSAGE,
            "result": None,
        }
        retry_report()
        assert organizer_client.api.get(api_url).json()["status"] == "queued"
    drain_queues()
    assert organizer_client.api.post(api_url).json()["status"] == "done"
    assert Job.objects.filter(kind=Job.Kind.ANALYSIS).count() == 1


def test_failed_paper_pack_is_shown_and_its_job_is_reused(run_ids, organizer_client):
    organizer_client.post_action("shapes", "make-paper-pack")
    with fail_calls("irmaboard.challenge.analyses.runner.generate_paper_files"):
        drain_queues()
    response = organizer_client.get("/challenges/shapes/paper")
    assert_error_response(response, 409, "paper_pack_failed")
    assert FAILURE_MESSAGE in response.json()["detail"]
    assert FAILURE_MESSAGE in organizer_client.browser.get("/challenges/shapes/manage/").text
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()
    assert organizer_client.get("/challenges/shapes/paper").status_code == 200
    assert Job.objects.filter(kind=Job.Kind.ANALYSIS).count() == 1
