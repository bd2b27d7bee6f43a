"""A board has a column for each metric, and ranks by any of them in its direction."""

import csv
import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from sklearn.metrics import roc_auc_score

from irmaboard.challenge.datasets.ground_truth import load_public_mask
from irmaboard.challenge.leaderboards.selectors import boards
from irmaboard.challenge.teams.models import Team
from irmaboard.client.results import Leaderboard, SubmittedRun
from tests.helpers.chexpert import write_chexpert_dataset
from tests.helpers.findings import (
    FINDINGS,
    TRUTH,
    build_score_run,
    generate_scores,
    write_findings_dataset,
)
from tests.helpers.metric_boards import (
    MIXED_METRICS,
    build_graded_run,
    list_ranks,
    publish_findings,
)
from tests.helpers.site import get_leaderboard, publish_directory


@pytest.fixture
def opposed_runs(organizer, alice, bob, tmp_path):
    """A benchmark where Alice has the better accuracy, and Bob the better Brier score."""
    publish_findings(tmp_path / "data", organizer, MIXED_METRICS, benchmark=True)
    alice.submit_and_score("findings", build_graded_run(0, 0.6))
    return bob.submit_and_score("findings", build_graded_run(8, 0.9))


def test_run_has_each_metric_and_its_interval(organizer_client, alice, findings):
    run_id = alice.submit_and_score("findings", build_score_run())["id"]
    run = organizer_client.get(f"/runs/{run_id}").json()
    is_private = ~load_public_mask(findings.split_id)
    expected = roc_auc_score(TRUTH[is_private], generate_scores()[is_private])
    assert run["private_scores"] == pytest.approx({"findings": expected, "total": expected})
    assert list(run["private_metrics"]["findings"]) == ["roc_auc", "average_precision", "f1"]
    low, high = run["private_intervals"]["findings"]
    assert low < expected < high


def test_each_metric_ranks_in_its_direction(opposed_runs):
    assert list_ranks() == [(1, "alice"), (2, "bob")]
    assert list_ranks(metric="brier_score") == [(1, "bob"), (2, "alice")]


@pytest.mark.parametrize(
    ("query", "board"),
    [
        ({"scheme": "findings"}, "total"),
        ({"metric": "hamming_accuracy"}, "total"),
        ({"scheme": "findings/brier_score"}, "findings/brier_score"),
        ({"scheme": "findings", "metric": "brier_score"}, "findings/brier_score"),
    ],
)
def test_query_selects_the_board(opposed_runs, query, board):
    assert get_leaderboard("findings", **query)["board"] == board


def test_unknown_metric_is_not_found(findings):
    assert get_leaderboard("findings", metric="auc")["problems"][0]["code"] == "board_not_found"


def test_total_replaces_the_column_that_it_equals(opposed_runs):
    columns = get_leaderboard("findings")["columns"]
    assert [(column["name"], column["higher_is_better"]) for column in columns] == [
        ("total", True),
        ("findings/brier_score", False),
    ]
    page = Client().get("/challenges/findings/leaderboard/").text
    assert "Total" not in page
    assert 'aria-sort="descending"' in page


def test_total_is_the_weighted_mean_of_its_terms(organizer, alice, tmp_path):
    terms = {"findings/roc_auc": 3, "findings/f1": 1}
    publish_findings(
        tmp_path / "data", organizer, ["roc_auc", "f1"], benchmark=True, method="mean", terms=terms
    )
    run = alice.submit_and_score("findings", build_score_run())
    values = run["metrics"]["findings"]
    assert run["scores"]["total"] == pytest.approx((3 * values["roc_auc"] + values["f1"]) / 4)


@pytest.mark.parametrize("query", [{}, {"runs": "all"}, {"search": "b"}])
@pytest.mark.parametrize(
    ("tie_break", "expected"),
    [
        ("shared", {"alice": 1, "bob": 1}),
        ("earlier", {"alice": 1, "bob": 2}),
        ("findings/brier_score", {"alice": 2, "bob": 1}),
    ],
)
def test_tie_break_orders_equal_values(organizer, alice, bob, tmp_path, tie_break, expected, query):
    publish_findings(tmp_path / "data", organizer, MIXED_METRICS, tie_break=tie_break)
    alice.submit_and_score("findings", build_graded_run(0, 0.6))
    bob.submit_and_score("findings", build_graded_run(0, 0.9))
    teams = ["bob"] if "search" in query else expected
    assert list_ranks(**query) == sorted((expected[team], team) for team in teams)


@pytest.mark.parametrize("page_size", [1, 2, 50])
def test_reference_run_takes_no_rank_on_any_page(
    organizer, alice, bob, tmp_path, monkeypatch, page_size
):
    publish_findings(tmp_path / "data", organizer, MIXED_METRICS, benchmark=True)
    bob.join_challenge("findings")
    Team.objects.filter(name="bob").update(is_reference=True)
    for submitter, error_count, confidence in (
        (alice, 0, 0.9),
        (bob, 1, 0.9),
        (alice, 1, 0.8),
        (alice, 1, 0.7),
        (alice, 2, 0.9),
    ):
        submitter.submit_and_score("findings", build_graded_run(error_count, confidence))
    monkeypatch.setattr(boards, "PAGE_SIZE", page_size)
    ranks = [rank for page in range(1, 6) for rank, _ in list_ranks(runs="all", page=page)]
    assert ranks == [1, None, 2, 2, 4]


def test_undefined_value_is_shown_and_not_ranked(organizer, alice, tmp_path):
    metrics = ["roc_auc", "roc_auc:positive=fracture"]
    directory = write_findings_dataset(
        tmp_path / "data",
        scheme={"metrics": metrics},
        phase={"weight_column": "weight"},
        columns={"weight": 1 - TRUTH[:, FINDINGS.index("fracture")]},
    )
    publish_directory(directory, "findings", owner=organizer, benchmark=True)
    run = alice.submit_and_score("findings", build_score_run())
    assert run["metrics"]["findings"][metrics[1]] is None
    assert list_ranks(metric=metrics[1]) == []
    for path in ("/challenges/findings/leaderboard/", f"/runs/{run['id']}/"):
        assert "undefined<" in alice.browser.get(path).text


def test_final_ranking_takes_the_chosen_run(organizer_client, alice, bob, findings):
    alice.submit_and_score("findings", build_score_run(4))
    chosen_id = alice.submit_and_score("findings", build_score_run(0.5))["id"]
    alice.post_action("findings", "choose-final", run=chosen_id)
    bob.submit_and_score("findings", build_score_run(2))
    organizer_client.post_action("findings", "close-phase")
    organizer_client.post_action("findings", "reveal")
    assert list_ranks(ranking="public") == [(1, "alice"), (2, "bob")]
    assert list_ranks(metric="f1") == [(1, "bob"), (2, "alice")]


def test_results_file_has_each_metric(opposed_runs, organizer_client):
    content = organizer_client.get("/challenges/findings/results.csv").content.decode("utf-8-sig")
    row = list(csv.DictReader(content.splitlines()))[-1]
    assert float(row["metrics public findings hamming_accuracy"]) == pytest.approx(0.99)
    assert row["public_rank findings/brier_score"] == "1"


def test_client_prints_labels_directions_and_precision(opposed_runs):
    text = str(Leaderboard(get_leaderboard("findings")))
    assert "Higher is better" in text
    assert "Brier score (lower)" in text
    assert " 0.990 " in text
    assert "0.018  Brier score, lower is better" in str(SubmittedRun(opposed_runs, ""))


def test_query_count_is_independent_of_the_row_count(findings, alice, bob):
    query_counts = []
    for seed, submitter in enumerate((alice, alice, bob)):
        submitter.submit_and_score("findings", build_score_run(seed=seed))
        with CaptureQueriesContext(connection) as queries:
            get_leaderboard("findings", metric="f1", runs="all")
        query_counts.append(len(queries))
    assert query_counts[1] == query_counts[2]


def test_submit_page_names_the_score_columns(findings, alice):
    page = alice.browser.get("/challenges/findings/submit/").text
    assert "image_id,edema,effusion,nodule,fracture" in page
    assert "a score for each class" in page


def test_chexpert_board_shows_the_official_values(real_data, organizer, alice, tmp_path):
    directory = write_chexpert_dataset(real_data, tmp_path / "chexpert")
    publish_directory(directory, "chexpert", owner=organizer, benchmark=True)
    for name in ("uestc", "drnet", "ihil", "sensexdr"):
        data = (real_data / f"chexpert/runs/{name}_predictions.csv").read_bytes()
        alice.submit_and_score("chexpert", data, name=name)
    page = Client().get("/challenges/chexpert/leaderboard/?runs=all").text
    assert re.findall(r'(?s)Run \d+: (\w+)</td>.*?ranked">([\d.]+)', page) == [
        ("sensexdr", "0.927"),
        ("ihil", "0.927"),
        ("drnet", "0.926"),
        ("uestc", "0.924"),
    ]
