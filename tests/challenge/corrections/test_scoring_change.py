"""Changing the metrics of a challenge that has runs."""

import io
import zipfile

import pytest
from django.core import mail

import irmaboard
from irmaboard.challenge.corrections.models import ReparsedRun
from irmaboard.challenge.datasets.models import Truth
from irmaboard.challenge.jobs.models import Queue
from irmaboard.challenge.runs.models import Score
from irmaboard.workers.handlers import drain_queue
from tests.helpers.errors import assert_error_response
from tests.helpers.jobs import make_jobs_due
from tests.helpers.site import build_upload_form, drain_queues, list_standings, publish_directory

ACCURACIES = {"shape": ["accuracy"], "style": ["accuracy"]}
STATE_PATH = "/challenges/shapes/scoring"


@pytest.fixture(autouse=True)
def scored_runs(shapes, alice, bob):
    """Alice has three public errors in `style`, and Bob none."""
    alice.submit_and_score("shapes", shapes.build_run(3))
    bob.submit_and_score("shapes", shapes.build_run(0))


@pytest.fixture
def proposal(scored_runs, organizer_client):
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES)
    drain_queues()
    return organizer_client.get(STATE_PATH).json()["proposal"]


def apply_scoring(organizer_client):
    organizer_client.post_action("shapes", "apply-scoring")
    drain_queues()


def list_phase_metrics(client):
    phases = client.get("/challenges/shapes").json()["phases"]
    return {phase["name"]: phase["scoring"]["metrics"]["style"] for phase in phases}


def post_label_correction(shapes, organizer_client):
    row = shapes.get_truth_rows()[0]
    style = "filled" if row["style"] == "outline" else "outline"
    form = build_upload_form(f"image_id,style\n{row['image_id']},{style}".encode())
    return organizer_client.api.post("/api/v1/challenges/shapes/correction?phase=validation", form)


def test_preview_lists_the_new_values_and_changes_no_board(proposal, alice):
    (preview,) = proposal["phases"]
    move = next(move for move in preview["moves"] if move["ranking"] == "public")
    assert (move["board"], move["team"], move["old"], move["new"]) == ("total", "bob", 0, 2)
    assert list_standings("shapes") == [(1, "bob", 0), (2, "alice", 3)]
    assert list_phase_metrics(alice) == {"validation": ["error"], "final": ["error"]}


def test_applying_switches_every_phase_and_ranks_in_the_new_direction(proposal, organizer_client):
    apply_scoring(organizer_client)
    (_, leader, best_total), (_, _, other_total) = list_standings("shapes")
    assert (leader, best_total) == ("bob", 2)
    assert other_total < 2
    assert list(list_phase_metrics(organizer_client).values()) == [["accuracy"]] * 2
    assert organizer_client.get(STATE_PATH).json()["proposal"] is None


def test_applying_uses_no_quota(proposal, organizer_client, alice):
    quota = alice.get("/challenges/shapes").json()["phases"][0]["quota"]
    apply_scoring(organizer_client)
    assert alice.get("/challenges/shapes").json()["phases"][0]["quota"] == quota


def test_applying_is_audited_and_emailed(proposal, organizer_client):
    apply_scoring(organizer_client)
    entries = organizer_client.get("/challenges/shapes/audit").json()
    actions = [entry["action"] for entry in entries[-3:]]
    assert actions == ["edit-scoring", "apply-scoring", "switch-scoring"]
    recipients = [email.to for email in mail.outbox if "Scoring" in email.subject]
    assert recipients == [["alice@example.org"], ["bob@example.org"]]


def test_discarding_deletes_all_that_the_preview_stored(proposal, organizer_client):
    organizer_client.post_action("shapes", "discard-scoring")
    assert (Truth.objects.count(), Score.objects.count(), ReparsedRun.objects.count()) == (2, 2, 0)


def test_proposing_the_current_rules_discards_the_proposal(proposal, organizer_client):
    organizer_client.post_action("shapes", "edit-scoring", metrics={})
    assert organizer_client.get(STATE_PATH).json()["proposal"] is None


def test_replaced_proposal_cannot_be_applied(proposal, organizer_client):
    organizer_client.post_action("shapes", "edit-scoring", method="mean")
    response = organizer_client.post("/challenges/shapes/apply-scoring", change=proposal["id"])
    assert_error_response(response, 409, "scoring_change_replaced")


def test_metrics_cannot_be_edited_while_a_change_is_applied(proposal, organizer_client):
    organizer_client.post_action("shapes", "apply-scoring")
    response = organizer_client.post("/challenges/shapes/edit-scoring", method="mean")
    assert_error_response(response, 409, "scoring_change_pending")


def test_pending_change_blocks_a_label_correction(proposal, shapes, organizer_client):
    response = post_label_correction(shapes, organizer_client)
    assert_error_response(response, 409, "scoring_change_pending")


def test_pending_label_correction_blocks_a_change(shapes, organizer_client):
    post_label_correction(shapes, organizer_client)
    response = organizer_client.post("/challenges/shapes/edit-scoring", metrics=ACCURACIES)
    assert_error_response(response, 409, "correction_pending")


def test_label_correction_keeps_the_metrics(proposal, shapes, organizer_client):
    apply_scoring(organizer_client)
    post_label_correction(shapes, organizer_client)
    organizer_client.post_action("shapes", "apply-correction", "validation")
    drain_queues()
    assert list_phase_metrics(organizer_client)["validation"] == ["accuracy"]


def test_pending_change_blocks_a_ladder_that_it_does_not_support(organizer_client):
    metrics = {"shape": ["f1"], "style": ["f1"]}
    organizer_client.post_action("shapes", "edit-scoring", metrics=metrics)
    path = "/challenges/shapes/add-phase"
    response = organizer_client.post(path, name="extra", opens="2099-01-01", ladder=True)
    assert_error_response(response, 422, "ladder_unsupported")


def test_run_that_is_queued_at_the_switch_is_scored_under_the_new_rules(
    proposal, shapes, organizer_client, bob
):
    run_id = bob.submit_run("shapes", shapes.build_run(0, 1)).json()["id"]
    organizer_client.post_action("shapes", "apply-scoring")
    drain_queue(Queue.BACKGROUND)
    drain_queues()
    assert bob.get(f"/runs/{run_id}").json()["scores"]["total"] == 2


def test_revealed_phase_keeps_its_rules_and_scores(proposal, organizer_client):
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("shapes", action, "validation")
    standings = list_standings("shapes", phase="validation", ranking="final")
    apply_scoring(organizer_client)
    assert list_phase_metrics(organizer_client) == {"validation": ["error"], "final": ["accuracy"]}
    assert list_standings("shapes", phase="validation", ranking="final") == standings


@pytest.fixture
def mixed_rules_export(proposal, organizer_client, tmp_path):
    """An export after the validation phase was revealed under `error`, and the metrics changed."""
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("shapes", action, "validation")
    apply_scoring(organizer_client)
    content = organizer_client.get("/challenges/shapes/export").getvalue()
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "export")
    return tmp_path / "export"


def test_published_export_keeps_the_rules_of_each_phase(mixed_rules_export, organizer_client):
    publish_directory(mixed_rules_export, "copy", owner=organizer_client.user, draft=True)
    phases = organizer_client.get("/challenges/copy").json()["phases"]
    metrics = {phase["name"]: phase["scoring"]["metrics"] for phase in phases}
    assert (metrics["validation"].get("style", ["error"]), metrics["final"]) == (
        ["error"],
        ACCURACIES,
    )


def test_export_scores_each_phase_offline_under_its_rules(mixed_rules_export):
    for phase, expected in (("validation", {"error": 0}), ("final", {"accuracy": 1})):
        truth_path = mixed_rules_export / "phases" / phase / "labels.csv"
        result = irmaboard.score(truth_path, truth_path, challenge=mixed_rules_export)
        assert result.metrics["style"] == expected


def test_reveal_waits_for_a_change_that_is_being_applied(proposal, organizer_client):
    organizer_client.post_action("shapes", "apply-scoring")
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("shapes", action, "validation")
    drain_queues()
    make_jobs_due()
    drain_queues()
    phase = organizer_client.get("/challenges/shapes").json()["phases"][0]
    assert (phase["state"], phase["scoring"]["metrics"]) == ("revealed", ACCURACIES)


def test_mean_rank_is_previewed_and_applied(organizer_client):
    metrics = {"shape": ["error"], "style": ["accuracy"]}
    organizer_client.post_action("shapes", "edit-scoring", metrics=metrics, method="mean_rank")
    drain_queues()
    page = organizer_client.browser.get("/challenges/shapes/manage/scoring/").text
    assert "3.00 → 1.50" in page
    apply_scoring(organizer_client)
    assert list_standings("shapes") == [(1, "bob", 1), (2, "alice", 1.5)]


def test_apply_page_submits_the_id_without_showing_it(proposal, organizer_client):
    url = f"/challenges/shapes/do/apply-scoring/?change={proposal['id']}"
    page = organizer_client.browser.get(url).text
    assert f'name="change" value="{proposal["id"]}"' in page
    assert "Change:" not in page


def test_edit_conflict_lists_the_metrics_without_json(proposal, organizer_client):
    response = organizer_client.post_action_expecting_error(
        "shapes",
        "edit-scoring",
        metrics={"shape": ["f1"], "style": ["f1"]},
        expected={"metrics": {}},
    )
    assert_error_response(response, 409, "edit_conflict")
    assert "shape: accuracy; style: accuracy" in response.text
