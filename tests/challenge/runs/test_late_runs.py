"""Runs that a phase accepts after the deadline: scored and marked, but not ranked."""

import pytest
from django.test import Client

from irmaboard.challenge.leaderboards.models import Listing, Standing
from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_upload_form, get_leaderboard, list_standings


def edit_phase(organizer_client, **settings):
    organizer_client.post_action("shapes", "edit-phase", "validation", **settings)


def list_board_entries():
    columns = ("board", "final", "run", "value", "scores")
    return [
        list(model.objects.order_by(*columns[:3]).values(*columns)) for model in (Standing, Listing)
    ]


@pytest.fixture
def late_phase(closed_phase, organizer_client):
    edit_phase(organizer_client, late_runs=True)


@pytest.fixture
def late_run(late_phase, shapes, alice):
    return alice.submit_and_score("shapes", shapes.build_run(public=1, private=2), late=True)


def test_late_runs_are_off_by_default(closed_phase, shapes, alice):
    response = alice.submit_run("shapes", shapes.build_run(1), late=True)
    assert_error_response(response, 403, "phase_closed")


def test_late_run_requires_confirmation(late_phase, shapes, alice):
    response = alice.submit_run("shapes", shapes.build_run(1))
    assert_error_response(response, 403, "late_run_not_confirmed")


def test_repeated_late_run_requires_confirmation(late_run, shapes, alice):
    response = alice.submit_run("shapes", shapes.build_run(public=1, private=2))
    assert_error_response(response, 403, "late_run_not_confirmed")


def test_page_asks_for_confirmation(late_phase, shapes, alice):
    alice.browser.force_login(alice.user)  # The session expired before 2040.
    url, run_file = "/challenges/shapes/submit/", shapes.build_run(1)
    question = alice.browser.post(url, build_upload_form(run_file))
    assert (question.status_code, 'name="late"' in question.text) == (403, True)
    run_page = alice.browser.post(url, build_upload_form(run_file, late="on"), follow=True)
    assert run_page.context["run"].is_late


def test_confirmed_run_before_the_deadline_is_ranked(shapes, organizer_client, alice):
    edit_phase(organizer_client, late_runs=True)
    assert not alice.submit_and_score("shapes", shapes.build_run(1), late=True)["late"]
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_late_run_has_only_public_scores_before_the_reveal(late_run):
    assert (late_run["late"], late_run["scores"]["total"]) == (True, 1)
    assert late_run["private_scores"] == {}


def test_late_run_has_its_final_score_after_the_reveal(late_phase, shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "reveal", "validation")
    run = alice.submit_and_score("shapes", shapes.build_run(public=1, private=2), late=True)
    assert run["private_scores"]["total"] == 2
    assert list_standings("shapes") == [(1, "alice", 5)]


def test_late_run_is_in_no_ranking(late_run, organizer_client):
    assert list_standings("shapes", runs="all") == [(1, "alice", 5)]
    organizer_client.post_action("shapes", "reveal", "validation")
    assert list_standings("shapes") == [(1, "alice", 5)]


def test_late_run_cannot_be_final(late_run, alice):
    response = alice.post_action_expecting_error("shapes", "choose-final", run=late_run["id"])
    assert_error_response(response, 403, "phase_closed")


def test_late_runs_use_the_same_quota(late_run, shapes, organizer_client, alice):
    edit_phase(organizer_client, daily_quota=2)
    response = alice.submit_run("shapes", shapes.build_run(0), late=True)
    assert_error_response(response, 429, "quota_exceeded")


def test_unscored_late_run_does_not_delay_the_reveal(late_phase, shapes, organizer_client, alice):
    assert alice.submit_run("shapes", shapes.build_run(1), late=True).json()["late"]
    organizer_client.post_action("shapes", "reveal", "validation")
    assert get_leaderboard("shapes")["final"]


def test_late_runs_can_be_enabled_after_the_reveal(closed_phase, shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "reveal", "validation")
    edit_phase(organizer_client, late_runs=True)
    assert alice.submit_and_score("shapes", shapes.build_run(1), late=True)["late"]


def test_unlisted_late_run_is_hidden_from_other_teams(late_run, bob):
    assert_error_response(bob.get(f"/runs/{late_run['id']}"), 404, "run_not_found")
    assert get_leaderboard("shapes")["late_rows"] is None


def test_listed_late_run_is_apart_from_the_ranking(late_run, organizer_client, bob):
    edit_phase(organizer_client, list_late_runs=True)
    board = get_leaderboard("shapes")
    (row,) = board["late_rows"]
    assert (board["count"], row["run"], row["rank"]) == (1, late_run["id"], None)
    assert row["scores"]["total"] == 1
    assert bob.get(f"/runs/{late_run['id']}").json()["late"]
    assert f"/runs/{late_run['id']}/" in Client().get("/challenges/shapes/leaderboard/").text


def test_listed_late_run_has_the_scores_of_the_selected_ranking(late_run, organizer_client):
    edit_phase(organizer_client, list_late_runs=True)
    organizer_client.post_action("shapes", "reveal", "validation")
    boards = [get_leaderboard("shapes", ranking=ranking) for ranking in ("public", "final")]
    assert [board["late_rows"][0]["scores"]["total"] for board in boards] == [1, 2]


def test_results_mark_late_runs(late_run, organizer_client):
    rows = organizer_client.get("/challenges/shapes/results.json").json()
    assert [(row["late"], bool(row["final_rank"])) for row in rows] == [
        (False, True),
        (True, False),
    ]


def test_reopening_ranks_late_runs(late_run, organizer_client, alice):
    edit_phase(organizer_client, closes="2040-02-01")
    assert not alice.get(f"/runs/{late_run['id']}").json()["late"]
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_extension_ranks_only_the_teams_late_runs_before_its_end(
    late_run, shapes, organizer_client, alice, bob, set_clock
):
    bob.submit_and_score("shapes", shapes.build_run(3), late=True)
    set_clock("2040-01-10 15:00")
    alice.submit_and_score("shapes", shapes.build_run(0), late=True)
    organizer_client.post_action(
        "shapes", "grant-extension", "validation", team="alice", closes="2040-01-10 14:00+00:00"
    )
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_late_runs_continue_the_ladder_without_changing_the_board(shapes, organizer_client, alice):
    edit_phase(organizer_client, ladder=True, late_runs=True)
    ranked_run = alice.submit_and_score("shapes", shapes.build_run(7))
    organizer_client.post_action("shapes", "close-phase", "validation")
    expected_entries = list_board_entries()
    worse_run, better_run = (
        alice.submit_and_score("shapes", shapes.build_run(count), late=True) for count in (8, 0)
    )
    assert worse_run["scores"] == ranked_run["scores"]
    assert better_run["scores"]["total"] == 0
    assert list_board_entries() == expected_entries


def test_late_run_changes_no_mean_rank(shapes, organizer_client, alice, bob):
    organizer_client.post_action("shapes", "edit-scoring", method="mean_rank")
    edit_phase(organizer_client, late_runs=True)
    alice.submit_and_score("shapes", shapes.build_run(5))
    organizer_client.post_action("shapes", "close-phase", "validation")
    late_run = bob.submit_and_score("shapes", shapes.build_run(0), late=True)
    assert "total" not in late_run["scores"]
    assert list_standings("shapes") == [(1, "alice", 1)]
