"""What happens to runs and quota when a participant changes teams."""

from irmaboard.challenge.accounts.services import add_user
from tests.challenge.teams.team_helpers import form_team, get_remaining_quota
from tests.helpers.errors import assert_error_response
from tests.helpers.site import UserClient, drain_queues, list_standings


def test_changing_teams_never_refunds_quota(shapes, alice, bob):
    for error_count in (4, 5):
        alice.submit_and_score("shapes", shapes.build_run(error_count))
    bob.submit_and_score("shapes", shapes.build_run(1))
    form_team(alice, bob)
    assert (get_remaining_quota(alice), get_remaining_quota(bob)) == (2, 2)
    alice.submit_and_score("shapes", shapes.build_run(6))
    bob.post_action("shapes", "leave-team")
    assert (get_remaining_quota(alice), get_remaining_quota(bob)) == (1, 1)
    carol = UserClient(add_user("carol"))
    carol.join_challenge("shapes")
    form_team(carol, bob)
    assert get_remaining_quota(carol) == 1


def test_merged_run_stays_with_the_team_when_its_submitter_leaves(shapes, alice, bob):
    alice.submit_and_score("shapes", shapes.build_run(4))
    run_id = bob.submit_and_score("shapes", shapes.build_run(1))["id"]
    form_team(alice, bob)
    assert list_standings("shapes") == [(1, "alice", 1)]
    bob.post_action("shapes", "leave-team")
    assert list_standings("shapes") == [(1, "alice", 1)]
    assert bob.get(f"/runs/{run_id}/files/0").status_code == 200


def test_merge_does_not_change_the_ranking_of_a_closed_phase(shapes, alice, bob, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(2))
    bob.submit_run("shapes", shapes.build_run(1))
    organizer_client.post_action("shapes", "close-phase", "validation")
    form_team(alice, bob)
    drain_queues()
    assert list_standings("shapes") == [(1, "bob", 1), (2, "alice", 2)]
    assert bob.get("/challenges/shapes/runs", phase="validation").json()["count"] == 2


def test_runs_move_to_the_merged_team_when_their_phase_reopens(
    shapes, alice, bob, organizer_client
):
    alice.submit_and_score("shapes", shapes.build_run(2))
    bob.submit_and_score("shapes", shapes.build_run(1))
    organizer_client.post_action("shapes", "close-phase", "validation")
    form_team(alice, bob)
    organizer_client.post_action("shapes", "edit-phase", "validation", closes="")
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_merge_must_fit_the_total_quota_and_final_run_limit(shapes, alice, bob, organizer_client):
    organizer_client.post_action("shapes", "edit-phase", "validation", total_quota=2, final_runs=1)
    run_ids = [
        submitter.submit_and_score("shapes", shapes.build_run(error_count, error_count))["id"]
        for error_count, submitter in enumerate((alice, bob, bob))
    ]
    alice.post_action("shapes", "choose-final", run=run_ids[0])
    bob.post_action("shapes", "choose-final", run=run_ids[2])
    alice.post_action("shapes", "invite-teammate", username="bob")
    response = bob.post_action_expecting_error("shapes", "join-team", team="alice")
    assert_error_response(response, 422, "merge_exceeds_total_quota")
    assert "3 runs" in response.json()["detail"]

    organizer_client.post_action("shapes", "set-extra-quota", "validation", team="bob", total=2)
    response = bob.post_action_expecting_error("shapes", "join-team", team="alice")
    assert_error_response(response, 422, "merge_exceeds_final_runs")
    assert "2 final runs" in response.json()["detail"]

    alice.post_action("shapes", "choose-final", run=run_ids[0], final=False)
    bob.post_action("shapes", "join-team", team="alice")
    assert get_remaining_quota(alice) == 1
    assert alice.get(f"/runs/{run_ids[2]}").json()["final"] is True


def test_pending_baseline_counts_against_its_requester_after_leaving(
    shapes, alice, bob, organizer_client
):
    organizer_client.post_action("shapes", "edit-settings", baseline_allowance=1)
    form_team(alice, bob)
    assert bob.post("/challenges/shapes/baselines", preset="majority").status_code == 202
    bob.post_action("shapes", "leave-team")
    response = bob.post("/challenges/shapes/baselines", preset="dont-know")
    assert_error_response(response, 429, "baseline_allowance_exceeded")
    assert (get_remaining_quota(alice), get_remaining_quota(bob)) == (4, 4)
    drain_queues()
    assert (get_remaining_quota(alice), get_remaining_quota(bob)) == (4, 4)
    assert len(list_standings("shapes")) == 1
