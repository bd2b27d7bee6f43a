"""Creation and visibility of a draft."""

import pytest
from django.test import Client

from tests.helpers.datasets import (
    DRAFT_PATH,
    DRAFT_SLUG,
    LABEL_COLUMNS,
    create_draft,
    import_uploads,
    upload_shapes,
)
from tests.helpers.errors import assert_error_response


@pytest.fixture
def empty_draft(organizer_client):
    create_draft(organizer_client)


def test_creation_by_a_participant_returns_403(alice):
    response = alice.post("/challenges", title="Mine", slug="mine")
    assert_error_response(response, 403, "organizer_account_required")


def test_slug_that_differs_only_in_case_returns_422(empty_draft, organizer_client):
    response = organizer_client.post("/challenges", title="Again", slug=DRAFT_SLUG.upper())
    assert_error_response(response, 422, "duplicate_challenge_slug")


def test_unknown_time_zone_returns_422(organizer_client):
    response = organizer_client.post("/challenges", title="A", slug="a", time_zone="Berlin")
    assert_error_response(response, 422, "unknown_time_zone")


def test_draft_is_hidden_from_other_users(empty_draft, alice):
    urls = [f"{DRAFT_PATH}/", f"/api/v1{DRAFT_PATH}", f"/api/v1{DRAFT_PATH}/leaderboard"]
    for client in (Client(), alice.browser, alice.api):
        assert [client.get(url).status_code for url in urls] == [404] * 3
        assert "Shapes" not in client.get("/").text + client.get("/api/v1/challenges").text


def test_added_organizer_can_open_the_pages_of_a_draft(
    empty_draft, organizer_client, alice, shapes_directory
):
    upload_shapes(organizer_client, shapes_directory)
    organizer_client.post_action(DRAFT_SLUG, "add-organizer", username="alice")
    for path in ("", "manage/", "manage/files/", "leaderboard/", "baselines/", "runs/"):
        assert alice.browser.get(f"{DRAFT_PATH}/{path}").status_code == 200


def test_preview_shows_a_draft_as_a_participant(empty_draft, organizer_client, shapes_directory):
    upload_shapes(organizer_client, shapes_directory)
    import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
    organizer_client.browser.post(f"{DRAFT_PATH}/manage/preview/")
    page = organizer_client.browser.get(f"{DRAFT_PATH}/data/").text
    assert "End the preview" in page
    assert "sample-run.csv" in page
    assert "Manage" not in page
