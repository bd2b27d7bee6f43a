"""The offline report of a multi-label run with scores."""

import pytest
from sklearn.metrics import roc_auc_score

import irmaboard
from irmaboard.html_report import render_html_report
from tests.helpers.findings import TRUTH, build_score_run, generate_scores, write_findings_dataset


@pytest.fixture
def html(tmp_path, monkeypatch):
    monkeypatch.setattr("irmaboard.evaluation.reports.charts.render_svg", lambda *_, **__: "")
    directory = write_findings_dataset(tmp_path / "findings")
    (run_path := tmp_path / "run.csv").write_bytes(build_score_run())
    result = irmaboard.score(run_path, directory / "truth.csv", challenge=directory)
    return render_html_report(result, "run.csv", {})


def test_report_has_the_area_and_curve_of_a_class(html):
    assert f"AUC {roc_auc_score(TRUTH[:, 0], generate_scores()[:, 0]):.3f}" in html
    assert 'alt="The ROC curve of edema."' in html


def test_report_has_the_results_of_a_subgroup(html):
    expected = roc_auc_score(TRUTH[::2], generate_scores()[::2])
    assert f"{expected:.3f}" in html.partition("By site")[2]
