"""`irmaboard score` under a challenge's metrics, and for several runs."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from irmaboard.cli.score import score_run
from tests.helpers.errors import get_problem_codes
from tests.helpers.findings import (
    METRICS,
    ROW_COUNT,
    TRUTH,
    build_score_run,
    generate_scores,
    write_findings_dataset,
)


@pytest.fixture
def invoke_score(tmp_path, monkeypatch):
    """Return a function that scores runs of `qualities` against a directory with `settings`."""
    monkeypatch.chdir(tmp_path)

    def invoke_command(qualities, *options, **settings):
        write_findings_dataset(tmp_path / "findings", **settings)
        names = [f"run-{letter}.csv" for letter in "abc"[: len(qualities)]]
        for name, quality in zip(names, qualities, strict=True):
            (tmp_path / name).write_bytes(build_score_run(quality))
        return CliRunner().invoke(score_run, [*names, "--truth", "findings/truth.csv", *options])

    return invoke_command


def list_ranks(result):
    return [(run["rank"], run["run"]) for run in json.loads(result.stdout)["runs"]]


def test_json_has_the_metrics_of_the_manifest(invoke_score):
    output = json.loads(invoke_score([2], "--json").stdout)
    auc = pytest.approx(roc_auc_score(TRUTH, generate_scores()))
    assert output["scores"] == {"findings": auc, "total": auc}
    assert tuple(output["metrics"]["findings"]) == METRICS


def test_table_has_direction_value_and_interval(invoke_score):
    *_, direction, value, low, _, high = invoke_score([2], "--metric", "roc_auc").stdout.split()
    assert (direction, value) == ("higher", f"{roc_auc_score(TRUTH, generate_scores()):.3f}")
    assert float(low) < float(value) < float(high)


def test_undefined_value_is_null(invoke_score):
    settings = {"columns": {"weight": np.eye(ROW_COUNT)[0]}, "phase": {"weight_column": "weight"}}
    output = json.loads(invoke_score([2], "--json", **settings).stdout)
    assert output["scores"] == {"findings": None, "total": None}


def test_only_option_keeps_the_weights_of_its_side(invoke_score):
    weights, is_public = np.linspace(1, 3, ROW_COUNT), np.arange(ROW_COUNT) % 3 == 0
    columns = {"weight": weights, "public": is_public.astype(int)}
    result = invoke_score(
        [1], "--json", "--only", "public", columns=columns, phase={"weight_column": "weight"}
    )
    expected = roc_auc_score(TRUTH, generate_scores(1), sample_weight=weights * is_public)
    assert json.loads(result.stdout)["scores"]["total"] == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
def test_runs_are_ranked_in_the_direction_of_the_metric(invoke_score, metric):
    result = invoke_score([1, 3, 3], "--json", "--metric", metric)
    assert list_ranks(result) == [(1, "run-b.csv"), (1, "run-c.csv"), (3, "run-a.csv")]


def test_tie_break_earlier_follows_the_order_of_the_arguments(invoke_score):
    result = invoke_score([3, 3], "--json", ranking={"tie_break": "earlier"})
    assert list_ranks(result) == [(1, "run-a.csv"), (2, "run-b.csv")]


def test_mean_rank_is_computed_among_the_runs(invoke_score):
    ranking = {"method": "mean_rank", "terms": {"findings/roc_auc": 1, "findings/f1": 3}}
    runs = json.loads(invoke_score([1, 3, 2], "--json", ranking=ranking).stdout)["runs"]
    totals = {run["run"]: run["scores"]["total"] for run in runs}
    assert totals == {"run-b.csv": 1, "run-c.csv": 2, "run-a.csv": 3}


def test_ranking_table_lists_the_best_run_first(invoke_score):
    lines = invoke_score([1, 3], ranking={"method": "mean_rank"}).stdout.splitlines()
    assert [line.split()[:3] for line in lines[-2:]] == [
        ["1", "run-b.csv", "1.00"],
        ["2", "run-a.csv", "2.00"],
    ]


def test_report_shows_the_metric(invoke_score, tmp_path):
    result = invoke_score([2], "--report", "report.html")
    assert result.exit_code == 0, result.exception
    auc = roc_auc_score(TRUTH, generate_scores())
    assert f"{auc:.3f}" in (tmp_path / "report.html").read_text("utf-8")


def test_report_of_several_runs_is_refused(invoke_score):
    result = invoke_score([1, 2], "--report", "report.html")
    assert get_problem_codes(result.exception) == ["report_requires_one_run"]
