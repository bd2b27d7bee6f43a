import pytest

from tests.challenge.teams.team_helpers import form_team, get_team
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, get_leaderboard, list_standings


def delete_account(user_client):
    response = user_client.post("/account/delete", username=user_client.user.username)
    assert response.status_code == 204, response.content


def test_wrong_confirmation_username_is_rejected(alice, bob):
    assert_error_response(alice.post("/account/delete", username="bob"), 422, "username_mismatch")


def test_only_organizer_of_a_challenge_cannot_be_deleted(shapes, organizer_client):
    response = organizer_client.post("/account/delete", username="organizer")
    assert_error_response(response, 422, "last_organizer")
    assert "shapes" in response.json()["detail"]


def test_only_anonymized_teams_with_runs_remain(shapes, alice, bob, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(2))
    assert alice.browser.post("/account/delete/", {"username": "alice"}).status_code == 302
    delete_account(bob)
    assert_error_response(alice.get("/account"), 401, "invalid_token")
    assert list_standings("shapes") == [(1, "Former participant", 2)]
    response = organizer_client.get("/challenges/shapes/teams")
    assert [team["members"] for team in response.json()["teams"]] == [[]]
    assert "alice" not in response.text


@pytest.mark.parametrize("team_name", ["Team Alice", "teamalice", "alice_lab"])
def test_username_is_removed_from_team_and_run_names(shapes, alice, team_name):
    alice.post_action("shapes", "rename-team", name=team_name)
    alice.submit_and_score("shapes", shapes.build_run(2), name="Alice's run")
    delete_account(alice)
    (row,) = get_leaderboard("shapes")["rows"]
    assert (row["team"], row["run_name"]) == ("Former participant", "")


@pytest.mark.parametrize("team_name", ["alice", "TeamAlice", "Alice & Bob"])
def test_remaining_teammate_is_notified_of_the_new_name(shapes, alice, bob, mailoutbox, team_name):
    alice.post_action("shapes", "rename-team", name=team_name)
    form_team(alice, bob)
    delete_account(alice)
    drain_queues()
    team = get_team(bob)
    (notice,) = team["notices"]
    assert team["name"].removeprefix("Team ").isdigit()
    assert team["name"] in notice["text"]
    assert [mail.to for mail in mailoutbox if notice["text"] in mail.body] == [[bob.user.email]]
    assert team["name"] in bob.browser.get("/challenges/shapes/").text
    bob.post_action("shapes", "dismiss-notice", notice=notice["id"])
    assert team["name"] not in bob.browser.get("/challenges/shapes/").text


def test_team_with_members_is_not_renamed_for_a_substring_match(shapes, alice, bob):
    alice.post_action("shapes", "rename-team", name="Malice")
    form_team(alice, bob)
    delete_account(alice)
    assert get_team(bob)["name"] == "Malice"


def test_unrelated_team_is_not_renamed(shapes, alice, bob):
    alice.post_action("shapes", "rename-team", name="Bob 42")
    delete_account(bob)
    assert get_team(alice)["name"] == "Bob 42"


def test_team_of_a_declined_participant_is_renamed(shapes, alice, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(2))
    organizer_client.post_action("shapes", "revoke-approval", team="alice")
    organizer_client.post_action("shapes", "decline-team", team="alice")
    delete_account(alice)
    assert get_leaderboard("shapes")["rows"][0]["team"] == "Former participant"
