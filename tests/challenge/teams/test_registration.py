"""Joining a challenge and accepting its terms."""

from irmaboard.challenge.teams.models import Acceptance, Team
from tests.helpers.errors import assert_error_response


def test_join_requires_accepting_the_terms(benchmark, alice):
    response = alice.post("/challenges/open/join", accept_terms=False)
    assert_error_response(response, 422, "terms_not_accepted")
    assert alice.browser.post("/challenges/open/join/").status_code == 422
    assert not Team.objects.exists()


def test_join_is_idempotent_and_records_the_terms(benchmark, alice):
    for _ in range(2):
        assert alice.join_challenge("open").json() == {"team": "alice", "approved": True}
    assert Acceptance.objects.get().terms == benchmark.challenge.terms


def test_benchmark_needs_no_approval(benchmark, outsider):
    assert outsider.join_challenge("open").json()["approved"]


def test_blind_challenge_needs_approval_unless_the_operator_added_the_user(blind, alice, outsider):
    assert alice.join_challenge("blind").json()["approved"]
    assert not outsider.join_challenge("blind").json()["approved"]
    response = outsider.submit_run("blind", alice.build_constant_run("blind"))
    assert_error_response(response, 403, "team_not_approved")
    assert outsider.browser.get("/challenges/blind/data/test-ids.csv").status_code == 403


def test_join_unknown_challenge_returns_404(alice):
    response = alice.join_challenge("nothing%00")
    assert_error_response(response, 404, "challenge_not_found")
    assert "nothing" in response.json()["detail"]


def test_only_a_change_of_terms_suspends_access(shapes, alice, organizer_client):
    organizer_client.post_action("shapes", "edit-settings", title="Shapes 2")
    assert alice.get("/challenges/shapes/data").status_code == 200
    organizer_client.post_action("shapes", "edit-settings", terms="No sharing.")
    assert_error_response(alice.get("/challenges/shapes/data"), 403, "terms_not_accepted")


def test_accepting_an_outdated_terms_version_is_rejected(shapes, alice, organizer_client):
    organizer_client.post_action("shapes", "edit-settings", terms="No sharing.")
    response = alice.post("/challenges/shapes/join", accept_terms=True, terms_version=1)
    assert_error_response(response, 422, "terms_version_outdated")


def test_accepting_changed_terms_restores_access_and_records_both_versions(
    shapes, alice, organizer_client
):
    organizer_client.post_action("shapes", "edit-settings", terms="No sharing.")
    alice.join_challenge("shapes")
    assert alice.submit_and_score("shapes", shapes.build_run())["status"] == "scored"
    acceptances = organizer_client.get("/challenges/shapes/teams").json()["acceptances"]
    versions = [(acceptance["username"], acceptance["version"]) for acceptance in acceptances]
    assert versions == [("alice", 1), ("bob", 1), ("alice", 2)]
    assert acceptances[0]["terms"] != acceptances[2]["terms"] == "No sharing."
