"""Adding, renaming and removing reference runs, and who may see them."""

import pytest

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.teams.models import Team
from tests.helpers.errors import get_problem_codes
from tests.helpers.findings import build_score_run, format_score_run, generate_scores
from tests.helpers.reference_runs import add_reference_run, post_reference_run
from tests.helpers.site import build_upload_form, drain_queues_with_statistics, get_leaderboard

READER_RUN = format_score_run((generate_scores(quality=4) > 0.5).astype(int))
PAGE_URL = "/challenges/findings/manage/reference-runs/"


@pytest.fixture
def reader_id(findings, organizer_client):
    return add_reference_run(organizer_client, "findings", READER_RUN, "Reader 1")


def list_names(client):
    return [run["name"] for run in client.get("/challenges/findings/reference-runs").json()]


def list_ranks():
    return [(row["team"], row["rank"]) for row in get_leaderboard("findings")["rows"]]


def test_reference_run_takes_no_rank(reader_id, alice):
    alice.submit_and_score("findings", build_score_run(quality=1))
    drain_queues_with_statistics()
    assert list_ranks() == [("Reader 1", None), ("alice", 1)]


def test_reference_run_needs_no_open_phase(findings, organizer_client):
    organizer_client.post_action("findings", "close-phase")
    run_id = add_reference_run(organizer_client, "findings", READER_RUN, "Reader 1")
    assert organizer_client.get(f"/runs/{run_id}").json()["status"] == "scored"


def test_page_adds_a_reference_run_and_audits_it(findings, organizer_client):
    form = build_upload_form(READER_RUN, name="<Reader>")
    response = organizer_client.browser.post(PAGE_URL, form, follow=True)
    assert "&lt;Reader&gt;</a>" in response.text
    assert Entry.objects.latest("pk").action == "add-reference-run"


def test_repeated_upload_returns_the_same_run(reader_id, organizer_client):
    assert add_reference_run(organizer_client, "findings", READER_RUN, "Reader 1") == reader_id


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [("Reader 1", build_score_run(), "reference_name_taken"), ("Other", {}, "no_file")],
    ids=["name", "file"],
)
def test_invalid_upload_stores_nothing(reader_id, organizer_client, name, content, code):
    response = post_reference_run(organizer_client, "findings", content, name)
    assert get_problem_codes(response) == [code]
    assert Team.objects.filter(is_reference=True).count() == 1


def test_name_is_required(findings, organizer_client):
    assert post_reference_run(organizer_client, "findings", READER_RUN, " ").status_code == 422
    assert not Run.objects.exists()


def test_number_of_reference_runs_is_limited(reader_id, organizer_client, monkeypatch):
    monkeypatch.setattr("irmaboard.challenge.workflows.reference_runs.MAX_REFERENCE_RUNS", 1)
    response = post_reference_run(organizer_client, "findings", READER_RUN, "Reader 2")
    assert get_problem_codes(response) == ["too_many_reference_runs"]


def test_several_phases_require_a_choice(shapes, organizer_client):
    response = post_reference_run(organizer_client, "shapes", shapes.build_run(), "Model")
    assert get_problem_codes(response) == ["phase_required"]


def test_renaming_updates_the_board(reader_id, organizer_client):
    assert list_ranks() == [("Reader 1", None)]
    organizer_client.post_action("findings", "rename-reference-run", run=reader_id, name="Reader A")
    assert list_ranks() == [("Reader A", None)]


def test_renaming_refuses_the_name_of_another_reference_run(reader_id, organizer_client):
    add_reference_run(organizer_client, "findings", READER_RUN, "Reader 2")
    response = organizer_client.post_action_expecting_error(
        "findings", "rename-reference-run", run=reader_id, name="Reader 2"
    )
    assert get_problem_codes(response) == ["reference_name_taken"]


def test_removal_deletes_the_run_with_its_pending_report(reader_id, organizer_client):
    organizer_client.get(f"/runs/{reader_id}/report")
    organizer_client.post_action("findings", "remove-reference-run", run=reader_id)
    drain_queues_with_statistics()
    assert (list_names(organizer_client), list_ranks()) == ([], [])
    assert not Team.objects.filter(is_reference=True).exists()


def test_removal_waits_for_a_correction_job(shapes, organizer_client):
    truth = shapes.build_run()
    response = post_reference_run(organizer_client, "shapes", truth, "Model", phase="validation")
    correction = build_upload_form(shapes.build_run(public=1))
    organizer_client.api.post("/api/v1/challenges/shapes/correction?phase=validation", correction)
    fields = {"run": response.json()["id"]}
    error = organizer_client.post_action_expecting_error("shapes", "remove-reference-run", **fields)
    assert get_problem_codes(error) == ["rescoring_in_progress"]
    drain_queues_with_statistics()
    organizer_client.post_action("shapes", "remove-reference-run", **fields)


def test_participants_run_cannot_be_removed(findings, organizer_client, alice):
    run_id = alice.submit_and_score("findings", build_score_run())["id"]
    response = organizer_client.post_action_expecting_error(
        "findings", "remove-reference-run", run=run_id
    )
    assert get_problem_codes(response) == ["reference_run_not_found"]


def test_private_scores_are_hidden_from_participants(reader_id, alice):
    run = alice.get(f"/runs/{reader_id}").json()
    assert (bool(run["scores"]), run["private_scores"]) == (True, {})


@pytest.mark.parametrize("path", ["files/0", "report"])
def test_file_and_report_are_secret_until_labels_are_released(
    reader_id, organizer_client, alice, path
):
    for action in ("close-phase", "reveal", "release-labels"):
        assert alice.get(f"/runs/{reader_id}/{path}").status_code in (403, 404)
        organizer_client.post_action("findings", action)
        drain_queues_with_statistics()
    assert alice.get(f"/runs/{reader_id}/{path}").status_code == 200
