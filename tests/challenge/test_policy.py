"""Which scores, runs and files each role may see."""

import pytest
from django.test import Client

from irmaboard.challenge.runs.models import Score
from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_run_csv, corrupt_labels, get_leaderboard


@pytest.fixture
def blind_run(blind, alice):
    """Alice's scored run in the blind challenge, as the API returns it to her."""
    alice.join_challenge("blind")
    return alice.submit_and_score("blind", alice.build_constant_run("blind"))


@pytest.fixture
def run_ids(benchmark, alice, bob, truth):
    """The ids of Alice's best and second-best runs. Bob has joined the challenge."""
    bob.join_challenge("open")
    runs = [build_run_csv(corrupt_labels(truth, error_count)) for error_count in (1, 2)]
    return [alice.submit_and_score("open", run)["id"] for run in runs]


def test_participant_sees_only_public_scores_rounded_to_two_decimals(blind_run):
    exact_scores = Score.objects.get().public["scores"]
    assert blind_run["scores"] == {board: round(value, 2) for board, value in exact_scores.items()}
    assert blind_run["scores"] != exact_scores
    assert (blind_run["private_scores"], blind_run["error_rates"]) == ({}, {})
    assert get_leaderboard("blind")["rows"][0]["scores"] == blind_run["scores"]


def test_organizer_sees_private_scores_before_the_reveal(blind_run, organizer_client):
    private_scores = organizer_client.get(f"/runs/{blind_run['id']}").json()["private_scores"]
    assert private_scores == Score.objects.get().private["scores"]
    assert private_scores["total"] > blind_run["scores"]["total"]


def test_run_that_is_not_on_a_board_is_hidden_from_other_teams(run_ids, bob):
    _, hidden_id = run_ids
    for client in (Client(), bob.api):
        assert_error_response(client.get(f"/api/v1/runs/{hidden_id}"), 404, "run_not_found")
    assert bob.browser.get(f"/runs/{hidden_id}/").status_code == 404
    assert f"/runs/{hidden_id}/" not in bob.browser.get("/challenges/open/runs/").text


def test_run_files_are_visible_only_to_the_team_and_organizers(
    run_ids, alice, bob, organizer_client
):
    best_id, _ = run_ids
    for client in (Client(), bob.api):
        assert client.get(f"/api/v1/runs/{best_id}").json()["readings"] == []
    browsers = (Client(), bob.browser, alice.browser, organizer_client.browser)
    status_codes = [browser.get(f"/runs/{best_id}/files/0").status_code for browser in browsers]
    assert status_codes == [302, 404, 200, 200]
