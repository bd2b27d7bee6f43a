import pytest

from tests.helpers.questions import add_questions, submit_answered_run


@pytest.fixture
def questions(shapes, organizer_client):
    """Questions that were added after alice and bob joined `shapes`."""
    add_questions(organizer_client)


@pytest.fixture
def run_id(questions, shapes, alice):
    """A run of alice that answers both run questions. She has also given her country."""
    alice.post_action("shapes", "answer-registration", answers={"country": "Peru"})
    answers = {"external": True, "paper": "https://example.org/paper"}
    return submit_answered_run(alice, shapes.build_run(), **answers)["id"]
