"""Boards for participants only, and pseudonymous boards."""

import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from irmaboard.challenge import policy
from irmaboard.challenge.tasks.models import Challenge
from tests.helpers.errors import assert_error_response
from tests.helpers.site import get_leaderboard

BOARD_PATH = "/challenges/shapes/leaderboard"


def set_visibility(organizer_client, visibility):
    organizer_client.post_action("shapes", "edit-settings", board_visibility=visibility)


def list_names(client, **query):
    return [
        (row["team"], row["run_name"]) for row in client.get(BOARD_PATH, **query).json()["rows"]
    ]


@pytest.fixture
def run_id(shapes, alice, bob):
    """The id of Alice's run, which leads Bob's."""
    bob.submit_and_score("shapes", shapes.build_run(2), name="Forest")
    description = {"name": "Network", "method": "By Alice", "link": "https://example.org/alice"}
    return alice.submit_and_score("shapes", shapes.build_run(1), **description)["id"]


@pytest.fixture
def pseudonym(run_id, organizer_client, alice):
    """Alice's pseudonym on a pseudonymous board."""
    set_visibility(organizer_client, "pseudonymous")
    return alice.get(BOARD_PATH).json()["pseudonym"]


def test_public_board_takes_one_query_even_with_a_token(run_id, alice):
    alice.get(BOARD_PATH)
    with CaptureQueriesContext(connection) as queries:
        assert list_names(alice) == [("alice", "Network"), ("bob", "Forest")]
    assert len(queries) == 1


def test_participants_board_is_refused_to_others_although_cached(
    run_id, organizer_client, bob, outsider
):
    set_visibility(organizer_client, "participants")
    outsider.join_challenge("shapes")  # The team is not approved.
    for client in (bob, organizer_client):
        assert list_names(client) == [("alice", "Network"), ("bob", "Forest")]
        assert client.browser.get(f"{BOARD_PATH}/").status_code == 200
    for response in (outsider.get(BOARD_PATH), Client().get(f"/api/v1{BOARD_PATH}")):
        assert_error_response(response, 403, "board_for_participants")
    for browser in (outsider.browser, Client()):
        assert browser.get(f"{BOARD_PATH}/").status_code == 403


def test_run_on_a_participants_board_is_hidden_from_others(run_id, organizer_client, bob, outsider):
    set_visibility(organizer_client, "participants")
    assert bob.get(f"/runs/{run_id}").json()["team"] == "alice"
    assert_error_response(outsider.get(f"/runs/{run_id}"), 404, "run_not_found")


def test_each_viewer_sees_only_the_names_that_they_may(pseudonym, organizer_client, alice, bob):
    bob_pseudonym = bob.get(BOARD_PATH).json()["pseudonym"]
    assert list_names(organizer_client) == [("alice", "Network"), ("bob", "Forest")]
    assert list_names(alice) == [("alice", "Network"), (bob_pseudonym, "")]
    assert list_names(bob) == [(pseudonym, ""), ("bob", "Forest")]
    assert [row["team"] for row in get_leaderboard("shapes")["rows"]] == [pseudonym, bob_pseudonym]


def test_page_marks_the_teams_own_row(pseudonym, bob):
    viewer_row = re.search(r'<tr class="own".*?</tr>', bob.browser.get(f"{BOARD_PATH}/").text, re.S)
    assert "Forest" in viewer_row[0]


def test_search_matches_only_visible_names(pseudonym, organizer_client, bob):
    assert list_names(bob, search="alice") == list_names(bob, search="Network") == []
    assert list_names(bob, search=pseudonym.lower()) == [(pseudonym, "")]
    assert list_names(bob, search="Forest") == [("bob", "Forest")]
    assert list_names(organizer_client, search="Network") == [("alice", "Network")]


def test_run_of_another_team_has_no_description(pseudonym, run_id, bob):
    run = bob.get(f"/runs/{run_id}").json()
    assert [run[key] for key in ("team", "name", "method", "link")] == [pseudonym, "", "", ""]


def test_pseudonym_is_stable_across_a_renaming(pseudonym, alice):
    alice.post_action("shapes", "rename-team", name="Renamed")
    assert get_leaderboard("shapes")["rows"][0]["team"] == pseudonym


def test_pseudonym_of_one_team_id_differs_between_challenges():
    assert policy.get_pseudonym(Challenge(), 1) != policy.get_pseudonym(Challenge(), 1)


def test_disclosing_the_names_requires_confirmation(pseudonym, organizer_client):
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-settings", board_visibility="public"
    )
    assert response.status_code == 409
    assert get_leaderboard("shapes")["visibility"] == "pseudonymous"
