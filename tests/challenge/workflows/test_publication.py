"""Publishing a draft, and reverting a challenge to a draft."""

import pytest
from django.test import Client

from irmaboard.challenge.jobs.models import Job
from tests.helpers.datasets import (
    DRAFT_SLUG,
    LABEL_COLUMNS,
    create_draft,
    import_uploads,
    list_stored_files,
    remove_uploads,
    upload_shapes,
)
from tests.helpers.errors import assert_error_response
from tests.helpers.site import (
    RunFactory,
    drain_queues,
    drain_queues_with_statistics,
    get_leaderboard,
    publish_directory,
)


@pytest.fixture
def draft(organizer_client, shapes_directory):
    """A draft with the files of the shapes example, uploaded but not imported."""
    create_draft(organizer_client)
    upload_shapes(organizer_client, shapes_directory)


def test_published_draft_accepts_and_scores_runs(draft, organizer_client, alice):
    import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
    organizer_client.post_action(DRAFT_SLUG, "publish")
    run_file = RunFactory(organizer_client, DRAFT_SLUG).build_run(public=2, phase="test")
    assert alice.submit_and_score(DRAFT_SLUG, run_file)["scores"]["total"] == 2


def test_draft_with_unimported_files_cannot_be_published(draft, organizer_client):
    response = organizer_client.post_action_expecting_error(DRAFT_SLUG, "publish")
    assert_error_response(response, 422, "import_required")


def test_draft_whose_test_files_were_removed_cannot_be_published(draft, organizer_client):
    import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
    remove_uploads(organizer_client, part="test")
    response = organizer_client.post_action_expecting_error(DRAFT_SLUG, "publish")
    assert_error_response(response, 422, "no_test_set")


@pytest.mark.django_db(transaction=True)
def test_unpublishing_deletes_baselines_with_their_jobs_and_files(
    site, organizer_client, shapes_directory
):
    publish_directory(shapes_directory, "shapes", owner=organizer_client.user)
    for preset in ("svm-pixels", "majority"):
        organizer_client.post("/challenges/shapes/baselines", preset=preset)
        drain_queues()
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()
    assert get_leaderboard("shapes")["count"] == 2
    organizer_client.post("/challenges/shapes/baselines", preset="nearest")  # Stays queued.

    organizer_client.post_action("shapes", "unpublish")
    assert Client().get("/challenges/shapes/").status_code == 404
    organizer_client.post_action("shapes", "publish")
    assert get_leaderboard("shapes")["count"] == 0

    organizer_client.post_action("shapes", "unpublish")
    organizer_client.post_action("shapes", "delete-draft")
    drain_queues_with_statistics()
    assert not Job.objects.filter(state__in=["queued", "failed"]).exists()
    directories = {path.relative_to(site.MEDIA_ROOT).parts[0] for path in list_stored_files(site)}
    assert not directories & {"models", "papers", "image-sets"}


def test_challenge_with_participants_cannot_be_unpublished(shapes, organizer_client):
    response = organizer_client.post_action_expecting_error("shapes", "unpublish")
    assert_error_response(response, 422, "challenge_has_participants")
    assert "unpublish" not in organizer_client.browser.get("/challenges/shapes/manage/").text
