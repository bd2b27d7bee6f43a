"""Reports and comparisons under metrics other than the unweighted error count."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import RankingConfig, ScoringConfig
from irmaboard.evaluation.prediction_columns import RankedLabels
from irmaboard.evaluation.reports.comparison import compare_runs
from irmaboard.evaluation.reports.run_report import build_run_report
from irmaboard.evaluation.row_attributes import RowAttributes
from tests.evaluation.reports.example_run import REPORT_INPUT, RUN
from tests.evaluation.reports.random_runs import generate_run


@pytest.fixture(autouse=True)
def empty_charts(monkeypatch):
    monkeypatch.setattr("irmaboard.evaluation.reports.charts.render_svg", lambda *_, **__: "")


def test_every_metric_has_its_value_within_its_interval():
    run = generate_run(multilabel=True, metrics=["roc_auc", "average_precision"])
    rows = build_run_report(run.report_input, run.predictions)["scores"]
    auc, average_precision = (
        compute_area(run.is_true, run.scores, sample_weight=run.weights)
        for compute_area in (metrics.roc_auc_score, metrics.average_precision_score)
    )
    expected = {"task": auc, "task/average_precision": average_precision}
    assert {row["name"]: row["score"] for row in rows} == pytest.approx(expected)
    assert all(row["interval"][0] < row["score"] < row["interval"][1] for row in rows)


def test_subgroup_has_the_metric_of_its_rows():
    run = generate_run(multilabel=True)
    (table,) = build_run_report(run.report_input, run.predictions)["subgroups"]
    expected = metrics.roc_auc_score(
        run.is_true[1::2], run.scores[1::2], sample_weight=run.weights[1::2]
    )
    row = table["rows"][1]
    assert (row["value"], row["scores"][0]["value"]) == ("south", pytest.approx(expected))


def test_undefined_metric_is_json_null():
    run = generate_run(class_count=2)
    report_input = replace(run.report_input, row_mask=run.is_true[:, 0])
    report = build_run_report(report_input, run.predictions)
    comparison = compare_runs(report_input, run.predictions, run.predictions)
    json.dumps([report, comparison], allow_nan=False)
    assert (report["scores"][0]["score"], comparison["boards"][0]["p_value"]) == (None, None)


def test_mean_rank_has_no_total():
    run = generate_run()
    config = ScoringConfig(metrics={"task": ["f1"]}, ranking=RankingConfig(method="mean_rank"))
    report = build_run_report(replace(run.report_input, scoring_config=config), run.predictions)
    assert [row["name"] for row in report["scores"]] == ["task"]


def test_ranked_labels_have_a_confusion_matrix_but_no_curves():
    run = generate_run(metrics=["top_k_accuracy:k=2"])
    ranked = RankedLabels(run.classes, np.argsort(-run.scores, kind="stable")[:, :2])
    (scheme,) = build_run_report(run.report_input, {"task": ranked})["schemes"]
    assert (np.sum(scheme["confusion_matrix"]["weights"]), scheme["curves"]) == (
        run.weights.sum(),
        [],
    )


def test_weighted_error_analysis_equals_that_of_repeated_rows():
    weights = [2, 1, 0, 3]
    rows = np.arange(4).repeat(weights)
    truth, predicted = (
        {name: labels[rows] for name, labels in columns.items()}
        for columns in (REPORT_INPUT.truth, RUN)
    )
    repeated = build_run_report(replace(REPORT_INPUT, ids=list("aabddd"), truth=truth), predicted)
    weighted = build_run_report(
        replace(REPORT_INPUT, attributes=RowAttributes(weights=weights)), RUN
    )

    def list_values(report):
        scheme = report["schemes"][1]
        return [
            *(row["score"] for row in report["scores"]),
            *(scheme[key] for key in ("right", "wildcarded", "wrong", "error_rate")),
            *scheme["wildcards"].values(),
            *(axis["error"] for axis in scheme["axes"]),
            *(node["mean"] for axis in scheme["axes"] for node in axis["children"]),
            *(group["mean"] for group in scheme["sizes"]["groups"]),
        ]

    assert list_values(weighted) == pytest.approx(list_values(repeated))


def test_comparison_gives_the_paired_difference_of_a_rank_metric():
    run = generate_run(multilabel=True)
    perfect = replace(run, scores=run.is_true.astype(float))
    row = compare_runs(run.report_input, run.predictions, perfect.predictions)["boards"][0]
    expected = metrics.roc_auc_score(run.is_true, run.scores, sample_weight=run.weights) - 1
    assert row["difference"] == pytest.approx(expected)
    assert row["interval"][0] < expected < row["interval"][1] < 0
    assert row["first_better"] is None


def test_comparison_counts_better_rows_in_the_direction_of_the_metric():
    run = generate_run(metrics=["accuracy"])
    perfect = {"task": Labels(run.classes, run.is_true.argmax(1))}
    comparison = compare_runs(run.report_input, perfect, run.predictions)
    wrong_count = np.sum((run.is_true.argmax(1) != run.scores.argmax(1)) & (run.weights > 0))
    row = comparison["boards"][0]
    assert (row["first_better"], row["second_better"]) == (wrong_count, 0)
    assert comparison["schemes"][0]["count"] == wrong_count
