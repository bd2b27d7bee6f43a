"""Validation of uploaded dataset files."""

import io

import pytest
from django.test import Client

from tests.helpers.datasets import (
    DRAFT_PATH,
    DRAFT_SLUG,
    FILE_STEMS,
    LABEL_COLUMNS,
    create_draft,
    import_uploads,
    list_stored_files,
)
from tests.helpers.errors import assert_error_response

UPLOAD_URL = f"/api/v1{DRAFT_PATH}/files/training/images/a.zip"


@pytest.fixture
def empty_draft(organizer_client):
    create_draft(organizer_client)


@pytest.mark.parametrize(
    ("set_name", "kind", "name", "content", "code"),
    [
        ("training", "images", "a.png", b"x", "zip_required"),
        ("training", "labels", "a.csv", b"", "empty_file"),
        ("training", "labels", "a" * 201, b"x", "invalid_file_name"),
        ("test", "hierarchy", "a.csv", b"x", "hierarchy_in_test_set"),
    ],
)
def test_invalid_upload_returns_422(
    empty_draft, organizer_client, site, set_name, kind, name, content, code
):
    response = organizer_client.upload_file(DRAFT_SLUG, set_name, kind, name, content)
    assert_error_response(response, 422, code)
    assert not list_stored_files(site)


def test_upload_over_size_limit_returns_413(empty_draft, organizer_client, site):
    response = organizer_client.api.put(UPLOAD_URL, b"x", CONTENT_LENGTH=str(101 * 2**30))
    assert_error_response(response, 413, "file_too_large")
    assert not list_stored_files(site)


def test_truncated_upload_stores_no_file(empty_draft, organizer_client, site):
    environ = {"CONTENT_LENGTH": "9", "wsgi.input": io.BytesIO(b"half")}
    assert_error_response(organizer_client.api.put(UPLOAD_URL, **environ), 422, "incomplete_upload")
    assert not list_stored_files(site)


def test_session_upload_without_csrf_token_returns_403(empty_draft, organizer_client, site):
    client = Client(enforce_csrf_checks=True)
    client.force_login(organizer_client.user)
    assert client.put(UPLOAD_URL, b"x").status_code == 403
    assert not list_stored_files(site)


def test_upload_to_another_users_draft_returns_404(empty_draft, alice):
    response = alice.upload_file(DRAFT_SLUG, "training", "labels", "a.csv", b"a")
    assert_error_response(response, 404, "challenge_not_found")


def test_upload_during_import_returns_422(draft, organizer_client, site):
    expected_files = list_stored_files(site)
    organizer_client.post_action(DRAFT_SLUG, "import-data")
    response = organizer_client.upload_file(DRAFT_SLUG, "test", "labels", "a.csv", b"x")
    assert_error_response(response, 422, "import_in_progress")
    assert list_stored_files(site) == expected_files


def test_upload_after_publication_returns_422(draft, organizer_client):
    import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
    organizer_client.post_action(DRAFT_SLUG, "publish")
    for set_name in FILE_STEMS:
        response = organizer_client.upload_file(DRAFT_SLUG, set_name, "labels", "a.csv", b"a")
        assert_error_response(response, 422, "image_set_locked")
