"""The total by mean rank, which depends on the other teams' runs."""

import pytest

from irmaboard.challenge.jobs.leases import claim_job
from irmaboard.challenge.workflows import scoring
from tests.helpers.metric_boards import MIXED_METRICS, build_graded_run, publish_findings
from tests.helpers.site import drain_queues, get_leaderboard, list_standings

TERMS = {"findings/hamming_accuracy": 1, "findings/brier_score": 3}


@pytest.fixture
def publish(organizer, tmp_path):
    """A function that publishes `findings` with a total by mean rank."""
    return lambda **options: publish_findings(
        tmp_path / "data", organizer, MIXED_METRICS, method="mean_rank", terms=TERMS, **options
    )


def test_new_run_changes_the_other_teams_totals(publish, alice, bob):
    publish(benchmark=True)
    run_id = alice.submit_and_score("findings", build_graded_run(0, 0.6))["id"]
    assert list_standings("findings") == [(1, "alice", 1)]
    bob.submit_and_score("findings", build_graded_run(8, 0.9))
    expected = [(1, "bob", 1.25), (2, "alice", 1.75)]
    assert list_standings("findings") == list_standings("findings", runs="all") == expected
    assert list_standings("findings", metric="brier_score") == expected
    assert alice.get(f"/runs/{run_id}").json()["scores"]["total"] == 1.75


def test_withdrawal_restores_the_other_teams_totals(publish, alice, bob):
    publish(benchmark=True)
    alice.submit_and_score("findings", build_graded_run(0, 0.6))
    run_id = bob.submit_and_score("findings", build_graded_run(8, 0.9))["id"]
    bob.post_action("findings", "withdraw-run", run=run_id)
    assert list_standings("findings") == [(1, "alice", 1)]


@pytest.mark.parametrize("scores_last_first", [False, True])
def test_ranked_run_is_independent_of_the_scoring_order(
    publish, alice, bob, monkeypatch, scores_last_first
):
    publish(benchmark=True)
    monkeypatch.setattr(scoring, "_MAX_BATCH_IMAGES", 0)
    run_ids = []
    for submitter, *quality in ((alice, 0, 0.6), (bob, 4, 0.8), (alice, 8, 0.9)):
        submitter.join_challenge("findings")
        run_ids.append(submitter.submit_run("findings", build_graded_run(*quality)).json()["id"])
    leases = [claim_job("scoring") for _ in run_ids]
    for lease in reversed(leases) if scores_last_first else leases:
        scoring.score_run(lease)
    rows = get_leaderboard("findings")["rows"]
    assert [(row["run"], row["scores"]["total"]) for row in rows] == [
        (run_ids[2], 1.25),
        (run_ids[1], 1.75),
    ]


def test_blind_ranks_come_from_displayed_values_until_the_reveal(
    publish, organizer_client, alice, bob
):
    publish()
    alice.submit_and_score("findings", build_graded_run(0, 0.8))
    bob.submit_and_score("findings", build_graded_run(0, 0.801))
    assert list_standings("findings") == [(1, "alice", 1), (1, "bob", 1)]
    organizer_client.post_action("findings", "close-phase")
    organizer_client.post_action("findings", "reveal")
    drain_queues()
    assert list_standings("findings") == [(1, "bob", 1), (2, "alice", 1.75)]


def test_results_have_the_final_mean_rank_before_the_reveal(publish, organizer_client, alice, bob):
    publish()
    alice.submit_and_score("findings", build_graded_run(0, 0.6))
    bob.submit_and_score("findings", build_graded_run(0, 0.9))
    results = organizer_client.get("/challenges/findings/results.json").json()
    assert [row["private"]["total"] for row in results] == [1.75, 1]
