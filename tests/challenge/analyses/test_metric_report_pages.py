"""Reports of a multi-label challenge with scores: on the site, in the API and for the paper."""

import csv

import pytest
from sklearn.metrics import roc_auc_score

from irmaboard.challenge.analyses.models import Report
from irmaboard.challenge.analyses.report_files import generate_report_files
from irmaboard.challenge.runs.selectors import load_ranking_mask
from tests.helpers.errors import get_problem_codes
from tests.helpers.findings import (
    FINDINGS,
    TRUTH,
    build_score_run,
    format_score_run,
    generate_scores,
)
from tests.helpers.reference_runs import add_reference_run
from tests.helpers.site import drain_queues

PERFECT_RUN = format_score_run(TRUTH.astype(int))


@pytest.fixture
def run_id(findings, alice, monkeypatch):
    monkeypatch.setattr("irmaboard.evaluation.reports.charts.render_svg", lambda *_, **__: "")
    return alice.submit_and_score("findings", build_score_run())["id"]


def fetch_report(client, run_id, **query):
    client.get(f"/runs/{run_id}/report", **query)
    drain_queues()
    state = client.get(f"/runs/{run_id}/report", **query).json()
    assert state["status"] == "done"
    return state["result"]


def test_report_covers_the_whole_test_set(run_id, organizer_client):
    report = fetch_report(organizer_client, run_id)
    assert report["scores"][0]["score"] == pytest.approx(roc_auc_score(TRUTH, generate_scores()))


def test_page_has_classes_curves_and_subgroups(run_id, organizer_client):
    fetch_report(organizer_client, run_id)
    html = organizer_client.browser.get(f"/runs/{run_id}/report/").text
    for expected in ("True negatives", "The ROC curve of edema.", "By site", "north"):
        assert expected in html


def test_participant_sees_no_report_before_labels_are_released(run_id, organizer_client, alice):
    fetch_report(organizer_client, run_id)
    assert get_problem_codes(alice.get(f"/runs/{run_id}/report")) == ["report_not_available"]


def test_comparison_page_lists_every_metric(run_id, organizer_client, bob):
    other_id = bob.submit_and_score("findings", build_score_run(quality=1))["id"]
    fetch_report(organizer_client, run_id, other=other_id)
    html = organizer_client.browser.get(f"/runs/{run_id}/report/?other={other_id}").text
    assert all(f"findings/{metric}" in html for metric in ("roc_auc", "average_precision", "f1"))


def test_stored_report_follows_changes_of_the_reference_runs(run_id, organizer_client):
    def list_point_names():
        plot = fetch_report(organizer_client, run_id)["schemes"][0]["curves"][0]
        return [point["name"] for point in plot["reference_points"]]

    assert list_point_names() == []
    reader_id = add_reference_run(organizer_client, "findings", PERFECT_RUN, "Reader")
    assert list_point_names() == ["Reader"]
    organizer_client.post_action("findings", "rename-reference-run", run=reader_id, name="Panel")
    assert list_point_names() == ["Panel"]
    organizer_client.post_action("findings", "remove-reference-run", run=reader_id)
    assert list_point_names() == []


def test_stored_report_in_an_older_format_is_recomputed(run_id, organizer_client):
    expected = fetch_report(organizer_client, run_id)
    Report.objects.update(result={"scores": []})
    assert fetch_report(organizer_client, run_id) == expected


def test_paper_tables_cover_the_private_images(findings, run_id):
    text = dict(generate_report_files(findings, {"alice": run_id}))["reports/findings/classes.csv"]
    mask = load_ranking_mask(findings, final=True)
    expected = roc_auc_score(TRUTH[mask], generate_scores()[mask], average=None)
    areas = [float(row["roc_auc"]) for row in csv.DictReader(text.splitlines())]
    assert areas == pytest.approx(expected)


def test_paper_files_have_a_reference_point_for_each_class(findings, run_id, organizer_client):
    add_reference_run(organizer_client, "findings", PERFECT_RUN, "Reader")
    files = dict(generate_report_files(findings, {"alice": run_id}))
    rows = csv.DictReader(
        files["reports/findings/reference-points.csv"].lstrip("\ufeff").splitlines()
    )
    assert [(row["class"], float(row["recall"])) for row in rows] == [
        (name, 1) for name in (*FINDINGS, "")
    ]
    assert "reports/findings/roc-1-edema.svg" in files
