"""One team's extension of a phase's deadline."""

import pytest

from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.workflows.account_deletion import delete_account
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, get_leaderboard, list_standings

EXTENDED_DEADLINE = "2040-01-12 12:00+00:00"


def grant_extension(organizer_client, team="alice", closes=EXTENDED_DEADLINE):
    return organizer_client.post_action(
        "shapes", "grant-extension", "validation", team=team, closes=closes
    )


def get_phase_detail(client):
    return client.get("/challenges/shapes").json()["phases"][0]


def assert_rejected(client, action, code, **fields):
    response = client.post_action_expecting_error("shapes", action, "validation", **fields)
    assert_error_response(response, 422, code)


@pytest.fixture
def extension(closed_phase, organizer_client):
    grant_extension(organizer_client)


def test_run_within_the_extension_is_ranked(extension, shapes, alice):
    assert not alice.submit_and_score("shapes", shapes.build_run(1))["late"]
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_other_teams_stay_closed(extension, shapes, bob):
    assert_error_response(bob.submit_run("shapes", shapes.build_run(1)), 403, "phase_closed")


def test_end_of_the_extension_is_exclusive(extension, shapes, alice, set_clock):
    set_clock("2040-01-12 12:00")
    assert_error_response(alice.submit_run("shapes", shapes.build_run(1)), 403, "phase_closed")


def test_team_can_choose_and_withdraw_runs(extension, shapes, alice):
    run_id = alice.submit_and_score("shapes", shapes.build_run(1))["id"]
    alice.post_action("shapes", "choose-final", run=run_id)
    alice.post_action("shapes", "withdraw-run", run=run_id)
    assert list_standings("shapes") == [(1, "alice", 5)]


def test_only_the_team_sees_its_deadline(extension, alice, bob):
    details = [get_phase_detail(client) for client in (alice, bob)]
    assert [(detail["state"], detail["deadline"]) for detail in details] == [
        ("open", "2040-01-12T12:00:00Z"),
        ("closed", "2040-01-10T12:00:00Z"),
    ]
    for page in ("", "submit/", "runs/", "leaderboard/"):
        texts = []
        for client in (alice, bob):
            client.browser.force_login(client.user)  # The session expired before 2040.
            texts.append(client.browser.get(f"/challenges/shapes/{page}").text)
        assert ["2040-01-12T12:00" in text for text in texts] == [True, False], page


def test_only_the_team_is_emailed(closed_phase, organizer_client, mailoutbox):
    drain_queues()
    mailoutbox.clear()
    grant_extension(organizer_client)
    drain_queues()
    assert [email.to for email in mailoutbox] == [["alice@example.org"]]
    assert "2040-01-12 13:00" in mailoutbox[0].body  # in the challenge's time zone


def test_daily_quota_renews_during_the_extension(
    extension, shapes, organizer_client, alice, set_clock
):
    organizer_client.post_action("shapes", "edit-phase", "validation", daily_quota=1)
    assert_error_response(alice.submit_run("shapes", shapes.build_run(1)), 429, "quota_exceeded")
    assert get_phase_detail(alice)["quota"]["renews_at"] is not None
    set_clock("2040-01-11 11:00")
    assert alice.submit_run("shapes", shapes.build_run(1)).status_code == 202


def test_phase_is_required_if_another_one_is_open(extension, shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "open-phase", "final")
    assert_error_response(alice.submit_run("shapes", shapes.build_run(1)), 422, "phase_required")


def test_revocation_closes_the_phase_and_keeps_the_runs(extension, shapes, organizer_client, alice):
    alice.submit_and_score("shapes", shapes.build_run(1))
    organizer_client.post_action("shapes", "revoke-extension", "validation", team="alice")
    assert_error_response(alice.submit_run("shapes", shapes.build_run(0)), 403, "phase_closed")
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_organizers_list_extensions(extension, organizer_client):
    assert organizer_client.get("/challenges/shapes/extensions").json() == [
        {"phase": "validation", "team": "alice", "closes_at": "2040-01-12T12:00:00Z"}
    ]


def test_later_phase_deadline_supersedes_the_extension(extension, organizer_client, alice):
    closes = "2040-01-20 12:00+00:00"
    organizer_client.post_action("shapes", "edit-phase", "validation", closes=closes)
    assert get_phase_detail(alice)["deadline"] == "2040-01-20T12:00:00Z"


@pytest.mark.parametrize(
    ("closes", "code"),
    [
        ("2040-01-10 12:00+00:00", "extension_not_after_deadline"),
        ("2040-01-10 12:30+00:00", "closing_time_in_past"),
    ],
)
def test_invalid_deadline_is_rejected(extension, organizer_client, closes, code):
    assert_rejected(organizer_client, "grant-extension", code, team="alice", closes=closes)


def test_revealed_phase_cannot_be_extended(closed_phase, organizer_client):
    organizer_client.post_action("shapes", "reveal", "validation")
    fields = {"team": "alice", "closes": EXTENDED_DEADLINE}
    assert_rejected(organizer_client, "grant-extension", "phase_finalized", **fields)


def test_manual_reveal_is_refused_until_the_extension_ends(extension, organizer_client, set_clock):
    assert_rejected(organizer_client, "reveal", "extension_open")
    set_clock("2040-01-12 12:00")
    organizer_client.post_action("shapes", "reveal", "validation")


def test_scheduled_reveal_waits_for_the_extension(extension, organizer_client, set_clock):
    organizer_client.post_action("shapes", "edit-phase", "validation", reveal="2040-01-11 00:00")
    for now, is_revealed in (("2040-01-12 11:59", False), ("2040-01-12 12:00", True)):
        set_clock(now)
        assert Job.objects.filter(kind="reveal", state="queued").update(due_at="2020-01-01T00:00Z")
        drain_queues()
        assert get_leaderboard("shapes", phase="validation")["final"] == is_revealed


def test_labels_of_a_benchmark_are_not_released_during_an_extension(
    benchmark, organizer_client, alice
):
    alice.join_challenge("open")
    organizer_client.post_action("open", "close-phase")
    organizer_client.post_action("open", "grant-extension", team="alice", closes="2099-01-01")
    response = organizer_client.post_action_expecting_error("open", "release-labels")
    assert_error_response(response, 422, "extension_open")


def test_extension_of_a_deleted_account_does_not_delay_the_reveal(
    extension, organizer_client, alice
):
    delete_account(alice.user, confirmed_username="alice")
    organizer_client.post_action("shapes", "reveal", "validation")
    assert get_leaderboard("shapes", phase="validation")["final"]


@pytest.mark.parametrize("extended_team", ["alice", "bob"])
def test_teams_with_different_deadlines_cannot_merge(
    closed_phase, organizer_client, alice, bob, extended_team
):
    grant_extension(organizer_client, extended_team)
    alice.post_action("shapes", "invite-teammate", username="bob")
    assert_rejected(bob, "join-team", "teams_have_different_deadlines", team="alice")


def test_teams_with_equal_extensions_merge_their_runs(extension, organizer_client, alice, bob):
    grant_extension(organizer_client, "bob")
    bob.post_action("shapes", "invite-teammate", username="alice")
    alice.post_action("shapes", "join-team", team="bob")
    assert list_standings("shapes") == [(1, "bob", 5)]


def test_extension_moves_the_runs_of_a_team_that_merged_after_the_deadline(
    closed_phase, organizer_client, alice, bob
):
    bob.post_action("shapes", "invite-teammate", username="alice")
    alice.post_action("shapes", "join-team", team="bob")
    assert list_standings("shapes") == [(1, "alice", 5)]
    grant_extension(organizer_client, "bob")
    assert list_standings("shapes") == [(1, "bob", 5)]


def test_member_who_leaves_loses_the_extension(closed_phase, shapes, organizer_client, alice, bob):
    alice.post_action("shapes", "invite-teammate", username="bob")
    bob.post_action("shapes", "join-team", team="alice")
    grant_extension(organizer_client)
    bob.post_action("shapes", "leave-team")
    assert [get_phase_detail(client)["state"] for client in (alice, bob)] == ["open", "closed"]
