"""The organizers' analysis of a phase's ranking, on its page and in the API."""

from unittest import mock

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from irmaboard.challenge.datasets.ground_truth import load_public_mask
from irmaboard.challenge.jobs.models import Job
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import assert_error_response
from tests.helpers.findings import SITES, TRUTH, format_score_run, generate_scores
from tests.helpers.site import drain_queues

API_PATH = "/challenges/{}/ranking-analysis"
PAGE_PATH = "/challenges/{}/manage/analysis/"
FIRST_SCORES, SECOND_SCORES = generate_scores(2, 0), generate_scores(1, 1)
#: Three of four columns are those of `FIRST_SCORES`.
COPIED_SCORES = np.column_stack([FIRST_SCORES[:, :3], SECOND_SCORES[:, 3]])


def compute_result(client, slug):
    client.get(API_PATH.format(slug))
    drain_queues()
    return client.get(API_PATH.format(slug)).json()["result"]


@pytest.fixture
def findings_result(findings, alice, bob, organizer_client):
    for client, scores in ((alice, FIRST_SCORES), (bob, COPIED_SCORES)):
        client.submit_and_score("findings", format_score_run(scores))
    return compute_result(organizer_client, "findings")


def test_subgroups_and_ensembles_equal_scikit_learn_on_the_private_rows(findings, findings_result):
    is_private = ~load_public_mask(findings.split_id)
    is_north = is_private & (np.array(SITES) == "north")
    subgroup, ensemble = findings_result["subgroups"][0], findings_result["ensembles"][0]
    assert (subgroup["team"], subgroup["subgroup"]) == ("alice", "north")
    assert subgroup["value"] == pytest.approx(
        roc_auc_score(TRUTH[is_north], FIRST_SCORES[is_north])
    )
    mean_scores = (FIRST_SCORES + COPIED_SCORES) / 2
    assert ensemble["value"] == pytest.approx(
        roc_auc_score(TRUTH[is_private], mean_scores[is_private])
    )


def test_near_copy_is_in_the_api_and_on_the_page(findings_result, organizer_client):
    (pair,) = findings_result["near_copies"]
    assert (pair["earlier_team"], pair["later_team"], pair["shared_count"]) == ("alice", "bob", 3)
    page = organizer_client.browser.get(PAGE_PATH.format("findings")).text
    assert f"bob, run {pair['later_run']}" in page


def test_error_count_challenge_is_analyzed(run_ids, organizer_client):
    result = compute_result(organizer_client, "shapes")
    assert [(team["team"], team["run"]) for team in result["teams"]] == [
        *zip(("alice", "bob"), run_ids, strict=True)
    ]
    assert "image_rank" in result["teams"][0]["ranks"]
    assert result["ensembles"][0]["methods"] == ["vote"]
    assert result["stability"][0]["first_fraction"] > 0.5


def test_phase_without_runs_has_an_empty_result(shapes, organizer_client):
    assert compute_result(organizer_client, "shapes")["stability"] == []
    assert organizer_client.browser.get(PAGE_PATH.format("shapes")).status_code == 200


def test_participant_gets_403(shapes, alice):
    assert_error_response(alice.get(API_PATH.format("shapes")), 403, "organizer_required")


def test_later_run_outdates_the_result_until_it_is_refreshed(
    run_ids, shapes, bob, organizer_client
):
    path = API_PATH.format("shapes")
    compute_result(organizer_client, "shapes")
    bob.submit_and_score("shapes", shapes.build_run(0, 0))
    state = organizer_client.get(path).json()
    assert (state["status"], state["is_outdated"]) == ("done", True)
    assert [organizer_client.post(path).json()["status"] for _ in range(2)] == ["queued"] * 2
    assert Job.objects.filter(kind=Job.Kind.ANALYSIS, state=Job.State.QUEUED).count() == 1
    assert compute_result(organizer_client, "shapes")["stability"][0]["winner"] == "bob"


def test_result_with_a_former_team_name_is_not_served(run_ids, alice, organizer_client):
    compute_result(organizer_client, "shapes")
    alice.post_action("shapes", "rename-team", name="Renamed")
    assert organizer_client.get(API_PATH.format("shapes")).json()["result"] is None


def test_failed_job_is_retried_only_on_request(run_ids, organizer_client):
    error = InputError.from_message("The labels cannot be read.", code="unreadable_file")
    target = "irmaboard.challenge.analyses.ranking_runner.analyze_rankings"
    with mock.patch(target, side_effect=error):
        compute_result(organizer_client, "shapes")
    assert organizer_client.get(API_PATH.format("shapes")).json()["status"] == "failed"
    organizer_client.browser.post(PAGE_PATH.format("shapes"))
    assert compute_result(organizer_client, "shapes")["teams"]
