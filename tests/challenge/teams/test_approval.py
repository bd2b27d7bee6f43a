"""Organizers approve, revoke and decline teams."""

import pytest

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.teams.models import Team
from tests.challenge.teams.team_helpers import get_remaining_quota
from tests.helpers.errors import assert_error_response
from tests.helpers.site import list_standings

OVERVIEW_URL = "/challenges/shapes/"


@pytest.fixture
def revoked_team(shapes, organizer_client, alice):
    """Alice's team, which has a run and has invited Bob, after its approval was revoked."""
    alice.submit_and_score("shapes", shapes.build_run(2))
    alice.post_action("shapes", "invite-teammate", username="bob")
    organizer_client.post_action("shapes", "revoke-approval", team="alice")


def test_only_an_organizer_can_approve_from_the_teams_page(
    shapes, alice, outsider, organizer_client
):
    outsider.join_challenge("shapes")
    action_url = "/challenges/shapes/do/approve-team/"
    assert alice.browser.post(action_url, {"team": "outsider"}).status_code == 403
    assert action_url in organizer_client.browser.get("/challenges/shapes/manage/teams/").text
    organizer_client.browser.post(action_url, {"team": "outsider"})
    assert outsider.submit_run("shapes", shapes.build_run()).status_code == 202


def test_approving_an_approved_team_is_not_audited(shapes, organizer_client):
    assert "Nothing changed" in organizer_client.post_action("shapes", "approve-team", team="alice")
    assert not Entry.objects.filter(action="approve-team").exists()


def test_revoked_team_loses_access_but_stays_on_the_board(revoked_team, shapes, alice, bob):
    assert_error_response(alice.submit_run("shapes", shapes.build_run(1)), 403, "team_not_approved")
    assert_error_response(alice.get("/challenges/shapes/data"), 403, "team_not_approved")
    assert not alice.join_challenge("shapes").json()["approved"]
    response = bob.post("/challenges/shapes/join-team", team="alice")
    assert_error_response(response, 404, "team_invitation_not_found")
    assert list_standings("shapes") == [(1, "alice", 2)]


def test_approval_restores_access_and_deletes_the_revocation_notice(
    revoked_team, shapes, organizer_client, alice
):
    assert "revoked" in alice.browser.get(OVERVIEW_URL).text
    organizer_client.post_action("shapes", "approve-team", team="alice")
    assert alice.submit_run("shapes", shapes.build_run(1)).status_code == 202
    assert "revoked" not in alice.browser.get(OVERVIEW_URL).text


def test_declined_participant_needs_approval_even_with_open_registration(
    revoked_team, organizer_client, alice
):
    organizer_client.post_action("shapes", "edit-settings", registration="open")
    organizer_client.post_action("shapes", "decline-team", team="alice")
    assert not Team.objects.filter(is_approved=False).exists()
    response = alice.join_challenge("shapes").json()
    assert not response["approved"]
    organizer_client.post_action("shapes", "approve-team", team=response["team"])
    assert get_remaining_quota(alice) == 4


def test_declining_a_request_removes_the_team(blind, organizer_client, outsider):
    outsider.join_challenge("blind")
    organizer_client.post_action("blind", "decline-team", team="outsider")
    assert outsider.get("/challenges/blind").json()["team"] is None


def test_declined_request_is_shown_until_the_next_request(
    shapes, organizer_client, outsider, alice
):
    outsider.join_challenge("shapes")
    organizer_client.post_action("shapes", "decline-team", team="outsider")
    for url in (OVERVIEW_URL, "/challenges/shapes/data/"):
        assert "declined your request" in outsider.browser.get(url).text
    assert len(outsider.get("/challenges/shapes").json()["notices"]) == 1
    assert "declined" not in alice.browser.get(OVERVIEW_URL).text
    outsider.join_challenge("shapes")
    assert "declined" not in outsider.browser.get(OVERVIEW_URL).text
