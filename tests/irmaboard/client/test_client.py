"""`irmaboard.Client`, against the site in the test process."""

import io
from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

import irmaboard
from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Phase
from tests.helpers.errors import raises_problem


@pytest.fixture
def client(shapes, alice, connect_user):
    return connect_user(alice.user)


@pytest.fixture
def newcomer(shapes, connect_user):
    return connect_user(add_user("carol"))


@pytest.fixture
def frame(shapes):
    """A run with two errors on the public images."""
    return pd.read_csv(io.BytesIO(shapes.build_run(public=2)), dtype=str)


def test_download_without_accepting_the_terms_is_refused(newcomer, tmp_path):
    with raises_problem("terms_not_accepted", match="accept_terms=True"):
        newcomer.download_dataset("shapes", tmp_path / "data")
    assert not (tmp_path / "data").exists()


def test_download_joins_and_returns_a_loadable_directory(newcomer, frame, tmp_path):
    directory = newcomer.download_dataset("shapes", tmp_path / "data", accept_terms=True)
    assert set(irmaboard.load_dataset(directory).test.ids) == set(frame["image_id"])


def test_submission_joins_with_accept_terms(newcomer, frame):
    assert newcomer.submit_run("shapes", frame, accept_terms=True).team == "carol"


def test_submission_waits_for_the_score(client, frame):
    run = client.submit_run("shapes", frame, name="first")
    assert (run.status, run.name, run.scores["total"]) == ("scored", "first", 2)
    assert "Runs left: 4." in repr(run)


def test_data_frame_and_path_are_the_same_run(client, frame, tmp_path):
    frame.to_csv(path := tmp_path / "run.csv", index=False)
    first, second = (client.submit_run("shapes", source) for source in (frame, path))
    assert (first.is_new, second.is_new, second.id) == (True, False, first.id)


def test_check_stores_no_run(client, frame):
    assert client.check_run("shapes", frame).phase == "validation"
    assert not Run.objects.exists()


def test_invalid_run_raises_input_error(client, frame):
    with raises_problem("unknown_class", irmaboard.InputError):
        client.submit_run("shapes", frame.assign(style="dotted"))


def test_partial_run_needs_confirmation(client, frame):
    partial_frame = frame[["image_id", "style"]]
    with raises_problem("partial_run", match="allow_partial=True"):
        client.submit_run("shapes", partial_frame)
    assert client.submit_run("shapes", partial_frame, allow_partial=True).scores == {"style": 2}


def test_waiting_can_resume_after_a_timeout(client, frame):
    with raises_problem("scoring_timeout"):
        client.submit_run("shapes", frame, timeout=0)
    assert client.wait_for_score(Run.objects.get().pk).scores["total"] == 2


def test_run_without_waiting_displays_its_status(client, frame):
    assert "queued" in client.submit_run("shapes", frame, wait=False)._repr_html_()


def test_run_answers_reach_the_site(client, organizer_client, frame):
    organizer_client.post_action(
        "shapes", "add-question", scope="run", key="extra", label="?", kind="yes_no", required=True
    )
    with raises_problem("answer_required"):
        client.submit_run("shapes", frame)
    assert client.submit_run("shapes", frame, answers={"extra": False}).status == "scored"


def test_registration_answers_reach_the_site(newcomer, organizer_client, frame):
    question = {"key": "lab", "label": "Lab", "kind": "text", "required": True}
    organizer_client.post_action("shapes", "add-question", scope="registration", **question)
    with raises_problem("answer_required"):
        newcomer.join_challenge("shapes", accept_terms=True)
    for lab in ("first", "corrected"):
        newcomer.join_challenge("shapes", accept_terms=True, answers={"lab": lab})
    assert newcomer.check_run("shapes", frame).phase == "validation"


def test_late_run_needs_confirmation_and_is_marked(client, frame):
    closes_at = timezone.now() - timedelta(seconds=1)
    phases = Phase.objects.filter(slug="validation")
    phases.update(closes_at=closes_at, late_runs=True, list_late_runs=True)
    with raises_problem("late_run_not_confirmed"):
        client.submit_run("shapes", frame, phase="validation")
    assert "Late run" in repr(client.submit_run("shapes", frame, phase="validation", late=True))
    board = client.get_leaderboard("shapes", phase="validation")
    assert board.rows == []
    assert "alice" in repr(board).partition("Late runs")[2]


def test_leaderboard_shows_a_team_name_as_text(client, alice, frame):
    client.submit_run("shapes", frame)
    alice.post_action("shapes", "rename-team", name="<b>A&B")
    board = client.get_leaderboard("shapes")
    assert [row["team"] for row in board.rows] == ["<b>A&B"]
    assert "&lt;b&gt;A&amp;B" in board._repr_html_()
    assert "<b>A&B" in repr(board)
