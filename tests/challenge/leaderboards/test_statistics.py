"""Intervals, rank ranges, ties and gains on a board."""

import numpy as np
import pytest

from benchmarks.statistics import compute_stock_interval
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.runs.selectors import derive_resampling_seed
from irmaboard.challenge.tasks.models import Phase
from tests.helpers.site import drain_queues_with_statistics, get_leaderboard


@pytest.fixture
def scored_board(shapes, alice, bob, organizer_client):
    """Alice leads on the public images and Bob on the private ones. A baseline is last."""
    alice.submit_and_score("shapes", shapes.build_run(2, 60))
    bob.submit_and_score("shapes", shapes.build_run(3, 0))
    organizer_client.post("/challenges/shapes/baselines", preset="dont-know")
    drain_queues_with_statistics()


def test_public_statistics_use_only_the_public_images(scored_board, bob):
    rows = get_leaderboard("shapes")["rows"]
    seed = derive_resampling_seed(Phase.objects.get(slug="validation"))
    expected_interval = compute_stock_interval(np.r_[np.ones(2), np.zeros(28)], seed)
    assert rows[0]["interval"] == [round(bound, 2) for bound in expected_interval]
    assert [row["tied_with_leader"] for row in rows] == [True, True, False]
    assert [row["rank_range"] for row in rows] == [[1, 1], [1, 2], [3, 3]]
    assert [row["gain"] for row in rows] == [28, 27, 0]
    page = bob.browser.get("/challenges/shapes/leaderboard/").text
    for expected_text in ("≈ leader", "ranked 2", "data:image/svg+xml"):
        assert expected_text in page


def test_final_statistics_use_the_private_images(scored_board, organizer_client):
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("shapes", action, "validation")
    drain_queues_with_statistics()
    ties = [(row["team"], row["tied_with_leader"]) for row in get_leaderboard("shapes")["rows"]]
    assert ties[:2] == [("bob", True), ("alice", False)]


def test_burst_of_runs_enqueues_one_statistics_job(shapes, alice, bob):
    for error_count in range(5):
        for submitter in (alice, bob):
            submitter.submit_and_score("shapes", shapes.build_run(error_count))
        Job.objects.filter(kind="statistics").update(due_at="2099-01-01T00:00Z")
    assert Job.objects.filter(kind="statistics").count() == 1
