"""Baselines whose labels equal those of an earlier run. `majority` gives them for every seed."""

import pytest

from tests.helpers.site import drain_queues, get_leaderboard

BASELINES_PAGE = "/challenges/open/baselines/"


def compute_baseline(client, seed=0):
    baseline_id = client.post("/challenges/open/baselines", preset="majority", seed=seed).json()[
        "id"
    ]
    drain_queues()
    return client.get(f"/challenges/open/baselines/{baseline_id}").json()


def list_commands(client, run_id):
    records = client.browser.get(f"/runs/{run_id}/").context["baseline_records"]
    return [record.command.partition("run.csv")[2] for record in records]


def list_board_runs():
    return [row["run"] for row in get_leaderboard("open", runs="all")["rows"]]


@pytest.fixture
def participant(benchmark, organizer_client, alice):
    organizer_client.post_action("open", "edit-settings", baseline_allowance=5)
    alice.join_challenge("open")
    return alice


def test_reference_with_another_seed_has_its_own_run_and_record(benchmark, organizer_client):
    first, second = compute_baseline(organizer_client), compute_baseline(organizer_client, seed=1)
    assert list_board_runs() == [first["run"], second["run"]]
    assert list_commands(organizer_client, first["run"]) == [""]
    assert list_commands(organizer_client, second["run"]) == [" --seed 1"]


def test_exact_repetition_of_a_reference_adds_no_run(benchmark, organizer_client):
    first, second = compute_baseline(organizer_client), compute_baseline(organizer_client)
    assert (first["reuses_run"], second["reuses_run"]) == (False, True)
    assert list_board_runs() == [first["run"]] == [second["run"]]


def test_repetition_of_a_hidden_reference_enters_the_board(participant, organizer_client):
    hidden = compute_baseline(organizer_client)
    organizer_client.post_action("open", "exclude-run", run=hidden["run"], reason="A trial")
    repetition = compute_baseline(organizer_client)
    assert list_board_runs() == [repetition["run"]] != [hidden["run"]]
    page = participant.browser.get(BASELINES_PAGE).text
    assert f"/runs/{repetition['run']}/" in page
    assert f"/runs/{hidden['run']}/" not in page


def test_team_has_one_run_with_the_record_of_each_baseline(participant, bob):
    first, second = compute_baseline(participant), compute_baseline(participant, seed=1)
    assert list_board_runs() == [first["run"]] == [second["run"]]
    assert list_commands(participant, first["run"]) == ["", " --seed 1"]
    assert list_commands(bob, first["run"]) == []
    page = participant.browser.get(BASELINES_PAGE).text
    assert f"/runs/{first['run']}/#baseline-{second['id']}" in page


def test_team_baseline_enters_the_board_after_a_withdrawal(participant):
    withdrawn = compute_baseline(participant)
    participant.post_action("open", "withdraw-run", run=withdrawn["run"])
    repetition = compute_baseline(participant)
    assert list_board_runs() == [repetition["run"]]


def test_team_baseline_does_not_undo_a_disqualification(participant, organizer_client):
    run_id = compute_baseline(participant)["run"]
    organizer_client.post_action(
        "open", "exclude-run", run=run_id, exclusion="disqualified", reason="Against the rules"
    )
    assert compute_baseline(participant, seed=1)["run"] == run_id
    assert list_board_runs() == []
    assert "Its run is disqualified" in participant.browser.get(BASELINES_PAGE).text
