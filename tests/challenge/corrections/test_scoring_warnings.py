"""What organizers are told about the consequences of their metrics."""

import pytest

from tests.helpers.findings import build_score_run, format_score_run, generate_scores
from tests.helpers.site import drain_queues

METRICS = {"findings": ["roc_auc", "log_loss"]}
STEP_WARNING = "rounds log_loss of findings to a multiple of 0.2"


def get_preview_page(organizer_client, slug, metrics):
    organizer_client.post_action(slug, "edit-scoring", metrics=metrics)
    drain_queues()
    return organizer_client.browser.get(f"/challenges/{slug}/manage/scoring/").text


def test_saved_metrics_and_data_report_name_a_coarse_step(findings, organizer_client):
    response = organizer_client.post_action("findings", "edit-scoring", metrics=METRICS)
    assert STEP_WARNING in str(response)
    for path in ("manage/files/", "do/publish/"):
        assert STEP_WARNING in organizer_client.browser.get(f"/challenges/findings/{path}").text


def test_preview_names_a_coarse_step_and_refused_scores(findings, organizer_client, alice):
    alice.submit_and_score("findings", build_score_run())
    page = get_preview_page(organizer_client, "findings", METRICS)
    assert STEP_WARNING in page
    assert "New uploads with scores outside 0 to 1 for findings will be refused" in page
    organizer_client.post_action("findings", "apply-scoring")
    drain_queues()
    assert alice.submit_run("findings", format_score_run(generate_scores() * 5)).status_code == 422


@pytest.mark.parametrize(("metric", "is_refused"), [("roc_auc", True), ("accuracy", False)])
def test_preview_says_whether_labels_will_be_refused(
    shapes, organizer_client, alice, metric, is_refused
):
    alice.submit_and_score("shapes", shapes.build_run(0))
    page = get_preview_page(organizer_client, "shapes", {"shape": [metric], "style": ["accuracy"]})
    assert ("New uploads with only labels for shape will be refused" in page) == is_refused
    organizer_client.post_action("shapes", "apply-scoring")
    drain_queues()
    assert (alice.submit_run("shapes", shapes.build_run(1)).status_code == 422) == is_refused
