"""Secrecy between two phases of one challenge that have the same test images."""

import shutil

import pytest

from irmaboard.challenge.tasks.models import Phase
from tests.helpers.errors import assert_error_response, raises_problem
from tests.helpers.site import publish_directory


@pytest.fixture
def publish_shared_test_set(organizer_client, shapes_directory, tmp_path):
    """Return a function that publishes `shapes` with the validation images in both phases."""

    def publish_with_shares(*, validation_share, final_share):
        directory = shutil.copytree(shapes_directory, tmp_path / "copy")
        manifest = (directory / "challenge.toml").read_text().replace('"final.', '"validation.')
        manifest = manifest.replace("share = 0", f"share = {final_share}")
        manifest = manifest.replace(
            '"validation"', f'"validation"\npublic_share = {validation_share}'
        )
        (directory / "challenge.toml").write_text(manifest)
        publish_directory(directory, "shapes", owner=organizer_client.user)

    return publish_with_shares


def assert_blocked(organizer, action, phase, **values):
    response = organizer.post_action_expecting_error("shapes", action, phase, **values)
    assert_error_response(response, 422, "private_in_other_phase")
    return response.json()["detail"]


def test_publication_is_rejected_if_private_images_would_be_scored(publish_shared_test_set):
    with raises_problem("private_in_other_phase", match="30 of the images .* phase final"):
        publish_shared_test_set(validation_share=0.3, final_share=0)


def test_public_share_cannot_include_private_images(publish_shared_test_set, organizer_client):
    publish_shared_test_set(validation_share=0, final_share=0)
    assert_blocked(organizer_client, "edit-phase", "validation", public_share=0.5)


def test_reveal_and_label_release_wait_for_the_other_phase(
    publish_shared_test_set, organizer_client
):
    publish_shared_test_set(validation_share=0, final_share=0)
    organizer_client.post_action("shapes", "close-phase", "validation")
    assert_blocked(organizer_client, "reveal", "validation")

    organizer_client.post_action("shapes", "open-phase", "final")
    organizer_client.post_action("shapes", "close-phase", "final")
    organizer_client.post_action("shapes", "reveal", "validation")
    assert_blocked(organizer_client, "release-labels", "validation")
    assert_blocked(organizer_client, "edit-phase", "final", closes="")

    organizer_client.post_action("shapes", "reveal", "final")
    organizer_client.post_action("shapes", "release-labels", "validation")
    assert Phase.objects.get(slug="validation").labels_released_at is not None


def test_labels_of_public_images_stay_secret_until_the_other_phase_closes(
    publish_shared_test_set, organizer_client
):
    publish_shared_test_set(validation_share=1, final_share=1)
    organizer_client.post_action("shapes", "close-phase", "validation")
    organizer_client.post_action("shapes", "reveal", "validation")
    assert "the phase final" in assert_blocked(organizer_client, "release-labels", "validation")
