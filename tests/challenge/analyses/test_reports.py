"""Run reports and comparisons, and who may view them."""

import pytest
from django.test import Client

from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues


@pytest.fixture
def run_ids(shapes, alice, bob):
    """Alice's run with 5 errors, and Bob's with 6."""
    return [
        client.submit_and_score("shapes", shapes.build_run(public_errors, 5))["id"]
        for public_errors, client in enumerate((alice, bob))
    ]


def compute_report(client, run_id, **query):
    """Request a report, assert that it is queued, run its job and return its result."""
    expected = {"status": "queued", "reason": "", "result": None}
    assert client.get(f"/runs/{run_id}/report", **query).json() == expected
    drain_queues()
    return client.get(f"/runs/{run_id}/report", **query).json()["result"]


def test_report_has_the_error_on_all_images(run_ids, organizer_client):
    assert compute_report(organizer_client, run_ids[0])["scores"][-1]["score"] == 5
    assert "The worst images" in organizer_client.browser.get(f"/runs/{run_ids[0]}/report/").text


def test_comparison_has_the_difference_between_two_runs(run_ids, organizer_client):
    run_id, other_id = run_ids
    assert (
        compute_report(organizer_client, run_id, other=other_id)["boards"][-1]["difference"] == -1
    )
    page = organizer_client.browser.get(f"/runs/{run_id}/report/?other={other_id}").text
    assert "errors differ on 1 image" in page


def test_participant_views_only_own_report_and_only_after_label_release(
    run_ids, alice, organizer_client
):
    alice_run_id, bob_run_id = run_ids
    requests = [(alice_run_id, ""), (bob_run_id, ""), (alice_run_id, f"?other={bob_run_id}")]

    def assert_status_codes(expected):
        for (run_id, query), status_code in zip(requests, expected, strict=True):
            assert alice.browser.get(f"/runs/{run_id}/report/{query}").status_code == status_code
            assert alice.api.get(f"/api/v1/runs/{run_id}/report{query}").status_code == status_code
        assert Client().get(f"/api/v1/runs/{alice_run_id}/report").status_code == 401

    compute_report(organizer_client, alice_run_id)
    for action in ("close-phase", "reveal", "release-labels"):
        assert_status_codes([403, 403, 403])
        organizer_client.post_action("shapes", action, "validation")
    assert_status_codes([200, 403, 403])
    assert "The worst images" in alice.browser.get(f"/runs/{alice_run_id}/report/").text
    assert_error_response(alice.get(f"/runs/{bob_run_id}/report"), 403, "report_not_available")


def test_non_numeric_other_run_returns_422(run_ids, organizer_client):
    response = organizer_client.browser.get(f"/runs/{run_ids[0]}/report/?other=abc")
    assert response.status_code == 422
    assert "abc" in response.text
