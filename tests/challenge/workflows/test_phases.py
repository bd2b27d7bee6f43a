"""Adding, editing and opening a phase, and releasing its images."""

from irmaboard.challenge.tasks.models import Challenge
from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_upload_form, drain_queues


def test_new_phase_of_a_published_challenge_requires_an_opening_time(shapes, organizer_client):
    response = organizer_client.post_action_expecting_error("shapes", "add-phase", name="late")
    assert_error_response(response, 422, "opening_time_required")


def test_pages_of_a_phase_without_a_test_set_render(shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "add-phase", name="late", opens="2099-01-01")
    for path in ("", "data/", "submit/", "runs/", "leaderboard/", "baselines/"):
        assert alice.browser.get(f"/challenges/shapes/{path}?phase=late").status_code == 200


def test_releasing_images_allows_downloads_but_no_submission(shapes, alice, organizer_client):
    run_file = shapes.build_run(phase="final")
    baseline = organizer_client.post("/challenges/shapes/baselines?phase=final", preset="majority")
    drain_queues()
    baseline_path = f"/challenges/shapes/baselines/{baseline.json()['id']}"
    baseline_run_id = organizer_client.get(baseline_path).json()["run"]

    def get_status_codes():
        form = build_upload_form(run_file, phase="final")
        responses = {
            "check": alice.api.post("/api/v1/challenges/shapes/checks", form),
            "test ids": alice.get("/challenges/shapes/data/test-ids.csv", phase="final"),
            "baseline run": alice.get(f"/runs/{baseline_run_id}/files/0"),
            "submit": alice.submit_run("shapes", run_file, phase="final"),
        }
        return {name: response.status_code for name, response in responses.items()}

    downloads = alice.get("/challenges/shapes/data", phase="final").json()["files"]
    expected_names = {"train-images.zip", "train-labels.csv", "challenge.toml"}
    assert {download["name"] for download in downloads} == expected_names
    assert get_status_codes() == {"check": 403, "test ids": 404, "baseline run": 404, "submit": 403}
    organizer_client.post_action("shapes", "release-images", "final")
    assert get_status_codes() == {"check": 200, "test ids": 200, "baseline run": 200, "submit": 403}


def test_opening_overrides_a_later_data_release(shapes, alice, organizer_client):
    organizer_client.post_action("shapes", "edit-phase", "final", data_release="2090-01-01")
    organizer_client.post_action("shapes", "open-phase", "final")
    run_file = shapes.build_run(phase="final")
    assert alice.submit_run("shapes", run_file, phase="final").status_code == 202
    # An edit validates that the data release is not after the opening.
    organizer_client.post_action("shapes", "edit-phase", "final", daily_quota=3)


def test_open_phase_cannot_be_opened_or_released_again(shapes, organizer_client):
    for action in ("open-phase", "release-images"):
        response = organizer_client.post_action_expecting_error("shapes", action, "validation")
        assert_error_response(response, 422, "phase_not_upcoming")


def test_phase_without_a_test_set_cannot_be_opened(shapes, organizer_client):
    organizer_client.post_action("shapes", "add-phase", name="late", opens="2099-01-01")
    response = organizer_client.post_action_expecting_error("shapes", "open-phase", "late")
    assert_error_response(response, 422, "no_test_set")


def test_phase_of_a_draft_cannot_be_opened(shapes, organizer_client):
    Challenge.objects.update(is_published=False)
    response = organizer_client.post_action_expecting_error("shapes", "open-phase", "final")
    assert_error_response(response, 422, "challenge_not_published")


def test_unchanged_public_share_preserves_the_split(shapes, organizer_client):
    expected_rows = shapes.get_truth_rows()
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", daily_quota="", public_share="30%"
    )
    assert shapes.get_truth_rows() == expected_rows


def test_new_public_share_and_schemes_apply_to_scoring(shapes, alice, organizer_client):
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", public_share=0.5, schemes="style"
    )
    assert sum(row["public"] == "1" for row in shapes.get_truth_rows()) == 50
    run = alice.submit_and_score("shapes", shapes.build_run(public=1))
    assert run["scores"] == {"style": 1, "total": 1}


def test_public_share_cannot_change_after_the_first_run(shapes, alice, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(public=1))
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-phase", "validation", public_share=0.4
    )
    assert_error_response(response, 422, "phase_has_runs")
