import re

import pytest

from tests.helpers.errors import assert_error_response
from tests.helpers.site import (
    build_run_with_errors,
    drain_queues_with_statistics,
    get_leaderboard,
    list_standings,
)


@pytest.fixture
def runs(shapes, alice, organizer_client):
    """Alice's runs with 13 and 11 public errors, in a phase with the Ladder.

    The errors are on different images, so the improvement is not significant.
    """
    organizer_client.post_action("shapes", "edit-phase", "validation", ladder=True)
    contents = shapes.build_run(13), build_run_with_errors(shapes.get_truth_rows()[::-1], 11, 0)
    return [alice.submit_and_score("shapes", content) for content in contents]


def test_every_route_shows_only_the_released_score(runs, alice):
    drain_queues_with_statistics()
    assert [(run["scores"]["total"], run["intervals"]) for run in runs] == [(13, {}), (13, {})]
    (row,) = get_leaderboard("shapes")["rows"]
    assert (row["run"], row["interval"], row["rank_range"]) == (runs[0]["id"], None, None)
    page_urls = [
        "/challenges/shapes/runs/",
        "/challenges/shapes/leaderboard/?runs=all",
        f"/runs/{runs[1]['id']}/",
    ]
    api_paths = ["/challenges/shapes/runs", "/challenges/shapes/leaderboard?runs=all"]
    responses = [*map(alice.browser.get, page_urls), *map(alice.get, api_paths)]
    # Remove timestamps, whose seconds could match a score.
    texts = [re.sub(r"\d\d:\d\d:\d\d\.\d+", "", response.text) for response in responses]
    assert [re.findall(r"\b(1[13])\.0", text)[-1] for text in texts] == ["13"] * 5
    assert not re.search(r"\b11\.0", " ".join(texts))


def test_run_cannot_be_withdrawn(runs, alice):
    response = alice.post_action_expecting_error("shapes", "withdraw-run", run=runs[0]["id"])
    assert_error_response(response, 422, "withdrawal_under_ladder")


def test_excluding_a_run_replays_the_ladder(runs, shapes, alice, organizer_client):
    assert alice.submit_and_score("shapes", shapes.build_run(4))["scores"]["total"] == 4
    organizer_client.post_action("shapes", "exclude-run", run=runs[0]["id"], reason="A test")
    assert list_standings("shapes", runs="all") == [(1, "alice", 4), (2, "alice", 11)]
    assert alice.get(f"/runs/{runs[1]['id']}").json()["scores"]["total"] == 11
