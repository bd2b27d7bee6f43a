"""How withdrawn, hidden and disqualified runs affect the leaderboard."""

import pytest
from django.test import Client

from tests.helpers.errors import assert_error_response
from tests.helpers.site import get_leaderboard, list_standings


@pytest.fixture
def run_ids(shapes, alice, bob):
    """Alice's runs with 1 and 5 errors. Bob has a run with 4."""
    bob.submit_and_score("shapes", shapes.build_run(4))
    return [alice.submit_and_score("shapes", shapes.build_run(count))["id"] for count in (1, 5)]


def get_board_page():
    return Client().get("/challenges/shapes/leaderboard/").text


def disqualify_run(organizer_client, run_id):
    organizer_client.post_action(
        "shapes", "exclude-run", run=run_id, exclusion="disqualified", reason="Manual labels"
    )


def test_next_best_run_replaces_a_withdrawn_run(run_ids, alice):
    alice.post_action("shapes", "withdraw-run", run=run_ids[0])
    assert list_standings("shapes") == [(1, "bob", 4), (2, "alice", 5)]


def test_next_best_run_replaces_a_disqualified_run(run_ids, organizer_client):
    disqualify_run(organizer_client, run_ids[0])
    assert list_standings("shapes") == [(1, "bob", 4), (2, "alice", 5)]


def test_team_without_eligible_runs_leaves_the_board(run_ids, organizer_client):
    for run_id in run_ids:
        organizer_client.post_action("shapes", "exclude-run", run=run_id, reason="Under review")
    assert list_standings("shapes") == [(1, "bob", 4)]


def test_reentered_run_returns_to_the_board(run_ids, alice):
    for action in ("withdraw-run", "reenter-run"):
        alice.post_action("shapes", action, run=run_ids[0])
    assert get_leaderboard("shapes", scheme="style")["rows"][0]["run"] == run_ids[0]


def test_team_cannot_reenter_a_disqualified_run(run_ids, alice, organizer_client):
    disqualify_run(organizer_client, run_ids[0])
    response = alice.post_action_expecting_error("shapes", "reenter-run", run=run_ids[0])
    assert_error_response(response, 422, "run_not_withdrawn")


def test_disqualification_reason_is_public(run_ids, organizer_client):
    disqualify_run(organizer_client, run_ids[0])
    assert f'Run {run_ids[0]} of alice: <span class="muted">Manual labels' in get_board_page()


def test_reason_for_hiding_is_visible_only_to_the_team(run_ids, alice, organizer_client):
    organizer_client.post_action("shapes", "exclude-run", run=run_ids[0], reason="Under review")
    assert "Under review" not in get_board_page()
    assert alice.get(f"/runs/{run_ids[0]}").json()["reason"] == "Under review"
