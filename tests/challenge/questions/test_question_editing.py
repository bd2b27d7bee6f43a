"""Organizers' changes to questions, before and after they have answers."""

import pytest

from irmaboard.challenge.questions.models import Answer
from tests.helpers.errors import assert_error_response
from tests.helpers.questions import COUNTRY, EXTERNAL


def post_confirmed_action(client, action, **body):
    """Assert that `action` needs confirmation, then send it confirmed."""
    response = client.post(f"/challenges/shapes/{action}", **body)
    assert_error_response(response, 409, "confirmation_required")
    url = f"/challenges/shapes/{action}?confirm={response.json()['confirm']}"
    assert client.post(url, **body).status_code == 200


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({}, "duplicate_question_key"),
        ({"key": "Home country"}, "invalid_question_key"),
        ({"key": "other", "choices": ["Peru", "peru"]}, "invalid_question_choices"),
        ({"key": "other", "kind": "text"}, "invalid_question_choices"),
        ({"key": "other", "public": True}, "public_registration_question"),
    ],
)
def test_invalid_question_is_rejected(questions, organizer_client, changes, code):
    response = organizer_client.post("/challenges/shapes/add-question", **COUNTRY | changes)
    assert_error_response(response, 422, code)


@pytest.mark.parametrize(
    "changes",
    [
        {"key": "country", "choices": ["Chile", "Japan"]},
        {"key": "country", "label": "Country of birth"},
        {"key": "external", "public": True},
    ],
)
def test_edit_that_affects_answers_is_confirmed_and_keeps_them(run_id, organizer_client, changes):
    answers = list(Answer.objects.values())
    post_confirmed_action(organizer_client, "edit-question", **changes)
    assert list(Answer.objects.values()) == answers


def test_edit_keeps_the_omitted_fields(run_id, organizer_client):
    organizer_client.post_action("shapes", "edit-question", key="country", required=False)
    question = organizer_client.get("/challenges/shapes/questions").json()[0]
    assert question == COUNTRY | {"scope": "registration", "required": False, "public": False}


def test_scope_of_an_answered_question_is_fixed(run_id, organizer_client):
    response = organizer_client.post("/challenges/shapes/edit-question", key="country", scope="run")
    assert_error_response(response, 422, "question_has_answers")


def test_deleting_answers_needs_confirmation(run_id, organizer_client):
    post_confirmed_action(organizer_client, "delete-question", key="country")
    assert set(Answer.objects.values_list("key", flat=True)) == {"external", "paper"}


def test_members_are_notified_once_a_run_question_is_required(shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "add-question", **EXTERNAL)
    assert alice.get("/challenges/shapes/team").json()["notices"] == []
    organizer_client.post_action("shapes", "edit-question", key="external", required=True)
    (notice,) = alice.get("/challenges/shapes/team").json()["notices"]
    assert "external=" in notice["text"]


def test_expected_choices_may_contain_commas(questions, organizer_client):
    choices, expected = [*COUNTRY["choices"], "Chile"], {"choices": COUNTRY["choices"]}
    organizer_client.post_action(
        "shapes", "edit-question", key="country", choices=choices, expected=expected
    )
    assert organizer_client.get("/challenges/shapes/questions").json()[0]["choices"] == choices
