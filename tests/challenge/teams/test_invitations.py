"""Organizers' invitations to a challenge."""

import re

import pytest
from django.test import Client

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.teams.models import Invitation, Team
from tests.challenge.accounts.account_helpers import add_address
from tests.challenge.teams.team_helpers import form_team
from tests.helpers.errors import assert_error_response
from tests.helpers.site import UserClient, drain_queues

ADDRESS = "carol@example.org"


@pytest.fixture
def invitation_only(blind, organizer_client):
    organizer_client.post_action("blind", "edit-settings", registration="invitation")


def test_invited_user_can_join_an_invitation_only_challenge(
    invitation_only, organizer_client, alice
):
    assert_error_response(alice.join_challenge("blind"), 403, "invitation_required")
    organizer_client.post_action("blind", "invite", people=f"alice\r\n{ADDRESS}")
    assert alice.join_challenge("blind").json()["approved"]
    invitations = organizer_client.get("/challenges/blind/teams").json()["invitations"]
    assert [invitation["to"] for invitation in invitations] == [ADDRESS]


def test_emailed_link_admits_one_person(
    invitation_only, organizer_client, bob, outsider, mailoutbox
):
    organizer_client.post_action("blind", "invite", people=ADDRESS)
    drain_queues()
    (message,) = mailoutbox
    code = re.search(r"invitation=(\w+)", message.body)[1]
    add_address(outsider.user, ADDRESS, is_verified=False)
    assert code in outsider.browser.get(f"/challenges/blind/data/?invitation={code}").text
    body = {"accept_terms": True, "invitation": code}
    assert outsider.post("/challenges/blind/join", **body).json()["approved"]
    assert_error_response(bob.post("/challenges/blind/join", **body), 403, "invitation_required")
    assert organizer_client.get("/challenges/blind/teams").json()["invitations"] == []


def test_unknown_username_rejects_the_whole_list(blind, organizer_client, alice):
    response = organizer_client.post_action_expecting_error(
        "blind", "invite", people="alice\nnobody"
    )
    assert_error_response(response, 422, "user_not_found")
    assert "nobody" in response.json()["detail"]
    assert not Invitation.objects.exists()


def test_address_does_not_invite_an_account_that_has_it_as_username(
    blind, organizer_client, mailoutbox
):
    impostor = UserClient(User.objects.create_user(ADDRESS))
    organizer_client.post_action("blind", "invite", people=[ADDRESS])
    drain_queues()
    assert [message.to for message in mailoutbox] == [[ADDRESS]]
    assert not impostor.join_challenge("blind").json()["approved"]


@pytest.mark.parametrize("is_verified", [True, False])
@pytest.mark.parametrize("is_invited_first", [True, False])
def test_address_invites_its_account_only_if_verified(
    blind, organizer_client, outsider, is_verified, is_invited_first
):
    if is_invited_first:
        organizer_client.post_action("blind", "invite", people=[ADDRESS.upper()])
    add_address(outsider.user, ADDRESS, is_verified=is_verified)
    if not is_invited_first:
        organizer_client.post_action("blind", "invite", people=[ADDRESS.upper()])
    assert outsider.join_challenge("blind").json()["approved"] is is_verified


def test_prefix_invites_a_username_with_address_syntax(blind, organizer_client):
    invitee = UserClient(User.objects.create_user(ADDRESS))
    organizer_client.post_action("blind", "invite", people=[f"user:{ADDRESS}"])
    assert invitee.join_challenge("blind").json()["approved"]


def test_inviting_a_requester_approves_the_request(blind, organizer_client, outsider):
    outsider.join_challenge("blind")
    assert "approved" in organizer_client.post_action("blind", "invite", people=["outsider"])
    assert outsider.get("/challenges/blind/data").status_code == 200
    assert organizer_client.post_action("blind", "invite", people=["outsider"]).startswith(
        "Already"
    )
    assert not Invitation.objects.exists()


def test_inviting_one_member_does_not_approve_their_teammates(shapes, organizer_client, alice, bob):
    form_team(alice, bob)
    organizer_client.post_action("shapes", "revoke-approval", team="alice")
    response = organizer_client.post("/challenges/shapes/invite", people=["bob"])
    assert_error_response(response, 422, "invitee_in_unapproved_team")
    assert not bob.join_challenge("shapes").json()["approved"]


def test_requester_can_redeem_a_link(blind, organizer_client, outsider):
    outsider.join_challenge("blind")
    organizer_client.post_action("blind", "invite", people=[ADDRESS])
    add_address(outsider.user, ADDRESS, is_verified=False)
    code = Invitation.objects.get().code
    page = outsider.browser.get(f"/challenges/blind/data/?invitation={code}").text
    assert f'name="invitation" value="{code}"' in page
    outsider.browser.post("/challenges/blind/join/", {"accept_terms": "true", "invitation": code})
    assert Team.objects.get().is_approved
    assert not Invitation.objects.exists()


def test_invalid_link_is_reported(blind, outsider):
    page = outsider.browser.get("/challenges/blind/data/?invitation=abc%00").text
    assert "used or revoked" in page


def test_link_code_survives_navigation_and_sign_in(invitation_only, organizer_client, outsider):
    organizer_client.post_action("blind", "invite", people=[ADDRESS])
    code, visitor = Invitation.objects.get().code, Client()
    visitor.get(f"/challenges/blind/data/?invitation={code}")
    assert f"--invitation {code}" in visitor.get("/challenges/blind/").text
    visitor.force_login(outsider.user)
    assert f'name="invitation" value="{code}"' in visitor.get("/challenges/blind/data/").text
