"""The reveal of final scores, the resulting ranking, and the release of labels."""

import pytest
from django.test import Client

from irmaboard.challenge.jobs.models import Job
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, get_leaderboard, list_standings


def close_and_reveal(organizer, phase="validation"):
    organizer.post_action("shapes", "close-phase", phase)
    return organizer.post_action("shapes", "reveal", phase)


def list_download_names(client, phase):
    downloads = client.get("/challenges/shapes/data", phase=phase).json()["files"]
    return [download["name"] for download in downloads]


@pytest.fixture
def run_ids(shapes, alice):
    """Alice's runs with the private scores 9, 6, 4 and 0. The middle two are chosen as final."""
    run_ids = [
        alice.submit_and_score("shapes", shapes.build_run(public, private))["id"]
        for public, private in enumerate((9, 6, 4, 0))
    ]
    for run_id in run_ids[1:3]:
        alice.post_action("shapes", "choose-final", run=run_id)
    return run_ids


def test_open_phase_cannot_be_revealed(shapes, organizer_client):
    response = organizer_client.post_action_expecting_error("shapes", "reveal", "validation")
    assert_error_response(response, 422, "phase_not_closed")
    assert Client().get("/api/v1/challenges/shapes/leaderboard?ranking=final").status_code == 404


def test_revealed_phase_cannot_be_edited(shapes, organizer_client):
    close_and_reveal(organizer_client)
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-phase", "validation", closes="2099-01-01"
    )
    assert_error_response(response, 422, "phase_finalized")


def test_best_public_run_is_final_by_default(shapes, alice, bob, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(public=1, private=9))
    alice.submit_and_score("shapes", shapes.build_run(public=2, private=0))
    bob.submit_and_score("shapes", shapes.build_run(public=3, private=5))
    close_and_reveal(organizer_client)
    assert list_standings("shapes") == [(1, "bob", 5), (2, "alice", 9)]
    assert list_standings("shapes", ranking="public") == [(1, "alice", 1), (2, "bob", 3)]


def test_latest_run_is_final_without_public_scores(shapes, alice, organizer_client):
    organizer_client.post_action("shapes", "open-phase", "final")
    for error_count in (2, 7):
        run_file = shapes.build_run(private=error_count, phase="final")
        run = alice.submit_and_score("shapes", run_file, phase="final")
    assert (run["status"], run["scores"]) == ("scored", {})
    assert get_leaderboard("shapes", phase="final")["rows"] == []
    close_and_reveal(organizer_client, "final")
    assert list_standings("shapes", phase="final") == [(1, "alice", 7)]


def test_final_ranking_uses_the_best_chosen_run_that_is_not_excluded(run_ids, organizer_client):
    close_and_reveal(organizer_client)
    assert list_standings("shapes") == [(1, "alice", 4)]
    organizer_client.post_action("shapes", "exclude-run", run=run_ids[2], reason="Late evidence")
    assert list_standings("shapes") == [(1, "alice", 6)]


def test_chosen_runs_never_exceed_the_final_run_limit(run_ids, alice, organizer_client):
    response = alice.post_action_expecting_error("shapes", "choose-final", run=run_ids[3])
    assert_error_response(response, 422, "too_many_final_runs")
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-phase", "validation", final_runs=1
    )
    assert_error_response(response, 422, "final_run_limit_too_low")


def test_run_of_another_team_cannot_be_chosen(shapes, alice, bob):
    run_id = alice.submit_and_score("shapes", shapes.build_run())["id"]
    response = bob.post_action_expecting_error("shapes", "choose-final", run=run_id)
    assert_error_response(response, 404, "run_not_found")


def test_chosen_runs_cannot_change_after_the_reveal(run_ids, alice, organizer_client):
    close_and_reveal(organizer_client)
    for action, values in (("choose-final", {"final": False}), ("withdraw-run", {})):
        response = alice.post_action_expecting_error("shapes", action, run=run_ids[1], **values)
        assert_error_response(response, 403, "phase_closed")


def test_reveal_waits_for_unscored_runs(shapes, alice, organizer_client):
    alice.submit_run("shapes", shapes.build_run(public=1, private=2))
    assert "as soon as" in close_and_reveal(organizer_client)
    assert not get_leaderboard("shapes")["final"]
    drain_queues()
    assert get_leaderboard("shapes")["final"]
    assert list_standings("shapes") == [(1, "alice", 2)]


def test_scheduled_reveal_runs_at_its_latest_time(shapes, alice, organizer_client, mailoutbox):
    alice.submit_and_score("shapes", shapes.build_run(public=1, private=2))
    organizer_client.post_action("shapes", "close-phase", "validation")
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", closes="2020-01-01", reveal="2098-01-01"
    )
    first_job = Job.objects.get(kind="reveal", state="queued")
    organizer_client.post_action("shapes", "edit-phase", "validation", reveal="2099-01-01")
    drain_queues()
    assert not get_leaderboard("shapes")["final"]
    assert Job.objects.get(pk=first_job.pk).state == "cancelled"

    rescheduled_jobs = Job.objects.filter(kind="reveal", state="queued", due_at__year=2099)
    assert rescheduled_jobs.update(due_at="2020-01-02T00:00Z") == 1
    drain_queues()
    assert get_leaderboard("shapes")["final"]
    assert sum("Final results" in email.subject for email in mailoutbox) == 2


def test_reveal_cannot_be_scheduled_in_the_past(shapes, organizer_client):
    organizer_client.post_action("shapes", "close-phase", "validation")
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-phase", "validation", closes="2020-01-01", reveal="2020-01-02"
    )
    assert_error_response(response, 422, "reveal_time_in_past")


def test_labels_cannot_be_released_before_the_reveal(shapes, organizer_client):
    response = organizer_client.post_action_expecting_error(
        "shapes", "release-labels", "validation"
    )
    assert_error_response(response, 422, "phase_not_revealed")


def test_labels_are_downloadable_only_after_their_release(shapes, alice, organizer_client):
    close_and_reveal(organizer_client)
    assert "test-labels.csv" not in list_download_names(alice, "validation")
    organizer_client.post_action("shapes", "release-labels", "validation")
    _, *lines = alice.download_file("shapes", "test-labels.csv", "validation").decode().split()
    columns = ("image_id", "shape", "style", "public")
    assert lines == [",".join(row[name] for name in columns) for row in shapes.get_truth_rows()]
    assert "test-labels.csv" not in list_download_names(alice, "final")
