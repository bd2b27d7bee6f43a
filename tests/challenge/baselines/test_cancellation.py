"""Cancelling one baseline, or all reference baselines of a phase."""

import pytest

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.jobs.models import Job
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, get_leaderboard

BASELINES_PAGE = "/challenges/open/baselines/"


def start_baseline(client, preset, **body):
    response = client.post("/challenges/open/baselines", preset=preset, **body)
    assert response.status_code == 202, response.content
    return response.json()["id"]


def get_message_levels(response):
    return [message.level_tag for message in response.context["messages"]]


def get_job_states():
    return dict(Baseline.objects.values_list("pk", "job__state"))


def test_cancelled_baseline_creates_no_run(benchmark, organizer_client):
    baseline_id = start_baseline(organizer_client, "majority")
    response = organizer_client.post(f"/challenges/open/baselines/{baseline_id}/cancel")
    assert response.json()["status"] == "cancelled"
    drain_queues()
    assert get_leaderboard("open")["count"] == 0


def test_participant_cannot_cancel_a_reference_baseline(benchmark, organizer_client, alice):
    baseline_id = start_baseline(organizer_client, "majority")
    response = alice.post(f"/challenges/open/baselines/{baseline_id}/cancel")
    assert_error_response(response, 403, "organizer_required")


@pytest.mark.parametrize("state", ["done", "failed"])
def test_cancelling_an_ended_baseline_returns_409(benchmark, organizer_client, state):
    baseline_id = start_baseline(organizer_client, "majority")
    if state == "done":
        drain_queues()
    else:
        Job.objects.filter(baseline=baseline_id).update(state="failed", due_at=None)
    response = organizer_client.post(f"/challenges/open/baselines/{baseline_id}/cancel")
    assert_error_response(response, 409, "baseline_already_ended")
    response = organizer_client.browser.post(f"{BASELINES_PAGE}{baseline_id}/cancel/", follow=True)
    assert get_message_levels(response) == ["error"]
    assert get_job_states() == {baseline_id: state}
    assert not Entry.objects.filter(action="cancel-baseline").exists()


def test_cancelling_twice_is_audited_once(benchmark, organizer_client):
    url = f"{BASELINES_PAGE}{start_baseline(organizer_client, 'majority')}/cancel/"
    for expected_level in ("success", "info"):
        assert get_message_levels(organizer_client.browser.post(url, follow=True)) == [
            expected_level
        ]
    assert Entry.objects.filter(action="cancel-baseline").count() == 1


def test_cancel_all_keeps_finished_baselines_and_those_of_teams(benchmark, organizer_client, alice):
    organizer_client.post_action("open", "edit-settings", baseline_allowance=1)
    alice.join_challenge("open")
    finished_id = start_baseline(organizer_client, "dont-know")
    drain_queues()
    assert "cancel-all-baselines" not in organizer_client.browser.get(BASELINES_PAGE).text
    open_ids = [start_baseline(organizer_client, preset) for preset in ("majority", "nearest")]
    team_baseline_id = start_baseline(alice, "majority")
    assert "cancel-all-baselines" in organizer_client.browser.get(BASELINES_PAGE).text
    assert "2 baselines" in organizer_client.post_action("open", "cancel-all-baselines")
    expected = {finished_id: "done", team_baseline_id: "queued"} | dict.fromkeys(
        open_ids, "cancelled"
    )
    assert get_job_states() == expected
    organizer_client.post_action("open", "cancel-all-baselines")
    assert Entry.objects.filter(action="cancel-all-baselines").count() == 1
    drain_queues()
    assert {row["team"] for row in get_leaderboard("open")["rows"]} == {"dont-know", "alice"}


def test_cancel_all_does_not_apply_to_a_baseline_started_after_its_page(
    benchmark, organizer_client
):
    url = "/challenges/open/do/cancel-all-baselines/"
    start_baseline(organizer_client, "majority")
    digest = organizer_client.browser.get(url).context["subject"].digest
    start_baseline(organizer_client, "nearest")
    assert organizer_client.browser.post(url, {"subject_digest": digest}).status_code == 409
    assert set(get_job_states().values()) == {"queued"}
