"""Participants rename, invite to, join and leave teams."""

from tests.challenge.accounts.account_helpers import add_address
from tests.challenge.teams.team_helpers import form_team, get_team
from tests.helpers.errors import assert_error_response


def test_join_team_requires_an_invitation(shapes, bob):
    response = bob.post_action_expecting_error("shapes", "join-team", team="alice")
    assert_error_response(response, 404, "team_invitation_not_found")


def test_unapproved_user_cannot_be_invited(shapes, alice, outsider):
    outsider.join_challenge("shapes")
    response = alice.post_action_expecting_error("shapes", "invite-teammate", username="outsider")
    assert_error_response(response, 422, "invitee_not_participant")


def test_invitee_cannot_join_a_team_that_has_become_full(
    shapes, alice, bob, outsider, organizer_client
):
    outsider.join_challenge("shapes")
    organizer_client.post_action("shapes", "approve-team", team="outsider")
    organizer_client.post_action("shapes", "edit-settings", team_size=2)
    alice.post_action("shapes", "invite-teammate", username="outsider")
    form_team(alice, bob)
    response = outsider.post_action_expecting_error("shapes", "join-team", team="alice")
    assert_error_response(response, 422, "team_full")
    assert get_team(alice)["members"] == ["alice", "bob"]


def test_team_invitation_is_shown_on_every_page_until_declined(shapes, alice, bob):
    alice.post_action("shapes", "invite-teammate", username="bob")
    for page_name in ("", "submit/", "team/"):
        assert bob.browser.get(f"/challenges/shapes/{page_name}").text.count("invites you") == 1
    assert "alice" in bob.get("/challenges/shapes").json()["notices"][0]
    bob.post_action("shapes", "decline-teammates", team="alice")
    assert "invites you" not in bob.browser.get("/challenges/shapes/").text


def test_repeated_invitation_reports_no_change(shapes, alice):
    alice.post_action("shapes", "invite-teammate", username="bob")
    assert "Nothing changed" in alice.post_action("shapes", "invite-teammate", username="bob")


def test_revoking_a_missing_invitation_returns_404(shapes, alice):
    response = alice.post("/challenges/shapes/uninvite-teammate", username="bob")
    assert_error_response(response, 404, "team_invitation_not_found")


def test_team_actions_do_not_disclose_who_has_an_address(shapes, alice, bob):
    add_address(bob.user, "carol@example.org", is_verified=True)
    for action in ("invite-teammate", "uninvite-teammate"):
        known_response, unknown_response = (
            alice.post_action_expecting_error("shapes", action, username=address).text.replace(
                address, ""
            )
            for address in ("carol@example.org", "nobody@example.org")
        )
        assert known_response == unknown_response


def test_rename_rejects_invalid_names(shapes, alice):
    for name, code in (
        ("Bob", "duplicate_team_name"),
        ("SVM (Baseline)", "reserved_team_name"),
        ("a\N{ZERO WIDTH SPACE}b", "invalid_team_name"),
    ):
        assert_error_response(alice.post("/challenges/shapes/rename-team", name=name), 422, code)


def test_rename_to_the_current_name_reports_no_change(shapes, alice):
    assert "Nothing changed" in alice.post_action("shapes", "rename-team", name="alice")


def test_name_set_by_any_member_is_escaped_on_the_team_page(shapes, alice, bob):
    form_team(alice, bob)
    bob.post_action("shapes", "rename-team", name="<b>We</b>")
    assert "&lt;b&gt;We" in alice.browser.get("/challenges/shapes/team/").text


def test_only_member_cannot_leave(shapes, alice):
    response = alice.post_action_expecting_error("shapes", "leave-team")
    assert_error_response(response, 422, "only_team_member")
