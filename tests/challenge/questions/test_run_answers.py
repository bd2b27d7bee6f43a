"""Answers that are sent with a run: validation, visibility and correction."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from irmaboard.challenge.runs.models import Run
from tests.helpers.archives import read_archive
from tests.helpers.errors import assert_error_response, get_problem_codes
from tests.helpers.questions import submit_answered_run
from tests.helpers.site import build_upload_form

ANSWERS = {"external": "yes", "paper": "https://example.org/paper"}


def get_answers(client, run_id):
    return client.get(f"/runs/{run_id}").json()["answers"]


@pytest.mark.parametrize(
    ("answers", "code", "key"),
    [
        ({}, "answer_required", "external"),
        ({"external": " "}, "answer_required", "external"),
        ({"external": "maybe"}, "invalid_answer", "external"),
        ({"external": False, "paper": "javascript:alert(1)"}, "invalid_answer", "paper"),
        ({"external": False, "country": "Peru"}, "unknown_question", "country"),
    ],
)
def test_rejected_answers_create_no_run(questions, shapes, alice, answers, code, key):
    response = alice.submit_run("shapes", shapes.build_run(), answers=json.dumps(answers))
    assert_error_response(response, 422, code)
    assert key in response.json()["detail"]
    assert not Run.objects.exists()


@pytest.mark.parametrize("answers", [{}, {"external": "no"}])
def test_duplicate_upload_keeps_the_first_answers(run_id, shapes, alice, answers):
    run = submit_answered_run(alice, shapes.build_run(), **answers)
    assert (run["id"], run["answers"]) == (run_id, ANSWERS)


def test_upload_without_questions_does_not_query_answers(shapes, alice):
    run_file = shapes.build_run()
    with CaptureQueriesContext(connection) as queries:
        assert alice.submit_run("shapes", run_file).status_code == 202
    assert not any("questions_answer" in query["sql"] for query in queries)


def test_other_teams_see_only_public_answers(run_id, bob, organizer_client):
    assert get_answers(organizer_client, run_id) == ANSWERS
    assert get_answers(bob, run_id) == {"paper": ANSWERS["paper"]}
    for html in (
        bob.browser.get(f"/runs/{run_id}/").content,
        read_archive("shapes")[f"run-{run_id}.html"],
    ):
        assert ANSWERS["paper"].encode() in html
        assert b"External data</dt>" not in html


def test_pseudonymous_board_hides_public_answers(run_id, bob, organizer_client):
    organizer_client.post_action("shapes", "edit-settings", board_visibility="pseudonymous")
    assert get_answers(bob, run_id) == {}


def test_submit_page_stores_answers(questions, shapes, alice):
    form = build_upload_form(shapes.build_run(), **{"answer.external": "no", "answer.paper": ""})
    assert alice.browser.post("/challenges/shapes/submit/", form).status_code == 302
    assert get_answers(alice, Run.objects.get().pk) == {"external": "no"}


def test_stale_submit_page_gets_the_input_of_a_new_question(questions, shapes, alice):
    response = alice.browser.post(
        "/challenges/shapes/submit/",
        build_upload_form(shapes.build_run(), **{"answer.paper": ""}),
        headers={"X-Requested-With": "fetch"},
    )
    assert get_problem_codes(response.context["error"]) == ["answer_required"]
    assert 'name="added_question" value="external"' in response.text


def test_correction_changes_only_the_given_answers(run_id, alice):
    alice.post_action("shapes", "answer-run", run=run_id, answers={"paper": None})
    assert get_answers(alice, run_id) == {"external": "yes"}


def test_required_answer_cannot_be_removed(run_id, alice):
    response = alice.post("/challenges/shapes/answer-run", run=run_id, answers={"external": ""})
    assert_error_response(response, 422, "answer_required")


def test_stale_page_does_not_overwrite_a_newer_answer(run_id, alice):
    newer_url = "https://example.org/newer"
    alice.post_action("shapes", "answer-run", run=run_id, answers={"paper": newer_url})
    form = {"expected.paper": ANSWERS["paper"], "answer.paper": "https://example.org/stale"}
    response = alice.browser.post(f"/challenges/shapes/answers/{run_id}/", form)
    assert get_problem_codes(response.context["form_error"]) == ["edit_conflict"]
    assert get_answers(alice, run_id)["paper"] == newer_url
