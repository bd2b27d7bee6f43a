"""Extensions and late runs where another phase or challenge has the same test images."""

import shutil
from dataclasses import dataclass

import pytest

from tests.helpers.errors import assert_error_response
from tests.helpers.site import RunFactory, get_leaderboard, publish_directory


@dataclass(frozen=True)
class OtherPhase:
    """The phase that shares the images of `validation` in `shapes`, and the error codes for it."""

    slug: str
    phase: str
    reveal_code: str
    extension_code: str


@pytest.fixture(params=["phase", "challenge"])
def other(request, organizer_client, alice, shapes_directory, tmp_path):
    """Both phases are closed and unrevealed, and Alice has joined."""
    directory, owner = shapes_directory, organizer_client.user
    if request.param == "phase":
        directory = shutil.copytree(shapes_directory, tmp_path / "copy")
        manifest = (directory / "challenge.toml").read_text().replace('"final.', '"validation.')
        manifest = manifest.replace('"validation"', '"validation"\npublic_share = 0')
        (directory / "challenge.toml").write_text(manifest)
    publish_directory(directory, "shapes", owner=owner)
    if request.param == "phase":
        other = OtherPhase("shapes", "final", "private_in_other_phase", "private_in_other_phase")
        organizer_client.post_action("shapes", "open-phase", "final")
    else:
        codes = ("private_in_other_challenge", "revealed_in_other_challenge")
        other = OtherPhase("copy", "validation", *codes)
        publish_directory(directory, "copy", owner=owner)
    for slug, phase in (("shapes", "validation"), (other.slug, other.phase)):
        alice.join_challenge(slug)
        organizer_client.post_action(slug, "close-phase", phase)
    return other


def test_reveal_is_refused_during_an_extension_elsewhere(other, organizer_client):
    organizer_client.post_action(
        other.slug, "grant-extension", other.phase, team="alice", closes="2099-06-01"
    )
    response = organizer_client.post_action_expecting_error("shapes", "reveal", "validation")
    assert_error_response(response, 422, other.reveal_code)


def test_extension_is_refused_after_a_reveal_elsewhere(other, organizer_client):
    organizer_client.post_action("shapes", "reveal", "validation")
    response = organizer_client.post_action_expecting_error(
        other.slug, "grant-extension", other.phase, team="alice", closes="2099-06-01"
    )
    assert_error_response(response, 422, other.extension_code)


def test_final_score_of_a_late_run_waits_for_the_reveal_elsewhere(other, organizer_client, alice):
    organizer_client.post_action("shapes", "reveal", "validation")
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", late_runs=True, list_late_runs=True
    )
    run_file = RunFactory(organizer_client, "shapes").build_run(private=3)
    run = alice.submit_and_score("shapes", run_file, phase="validation", late=True)
    assert (run["private_scores"], run["private_scores_withheld"]) == ({}, True)
    (row,) = get_leaderboard("shapes", phase="validation")["late_rows"]
    assert row["scores"] == run["scores"]

    organizer_client.post_action(other.slug, "reveal", other.phase)
    assert alice.get(f"/runs/{run['id']}").json()["private_scores"]["total"] == 3
    assert get_leaderboard("shapes", phase="validation")["late_rows"][0]["scores"]["total"] == 3
