"""Upload, audience and download of extra files."""

import hashlib

import pytest
from django.core.files.storage import default_storage
from django.test import Client

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.content.models import ExtraFile
from irmaboard.evaluation.file_names import is_generated_file_name
from tests.helpers.content import put_extra_file, put_page_image
from tests.helpers.errors import assert_error_response

pytestmark = pytest.mark.usefixtures("shapes")
URL = "/challenges/shapes/data/paper.pdf"


def list_names(api_client):
    return [row["name"] for row in api_client.get("/api/v1/challenges/shapes/extra-files").json()]


def list_stored_names():
    return list(default_storage.list_files("uploads"))


def test_participant_listing_has_the_file_with_its_checksum(organizer_client, alice):
    put_extra_file(organizer_client, "paper.pdf", b"abc", description="The paper")
    digest = hashlib.sha256(b"abc").hexdigest()
    expected = {"name": "paper.pdf", "about": "The paper", "size": 3, "sha256": digest}
    assert expected in alice.get("/challenges/shapes/data").json()["files"]
    assert digest in alice.browser.get("/challenges/shapes/data/").text


def test_default_audience_excludes_non_participants(organizer_client, outsider):
    put_extra_file(organizer_client, "paper.pdf")
    assert list_names(Client()) == list_names(outsider.api) == []
    assert_error_response(outsider.get(URL), 403, "not_joined")
    assert_error_response(Client().get(f"/api/v1{URL}"), 401, "authentication_required")
    assert Client().get(URL)["Location"].startswith("/accounts/login/")


def test_file_for_everyone_needs_no_account(organizer_client):
    put_extra_file(organizer_client, "paper.pdf", b"abc", audience="everyone")
    assert URL in Client().get("/challenges/shapes/data/").text
    assert Client().get(URL).getvalue() == Client().get(f"/api/v1{URL}").getvalue() == b"abc"


def test_phase_file_is_released_with_the_test_images(organizer_client, alice):
    put_extra_file(organizer_client, "paper.pdf", b"abc", with_phase="final")
    assert_error_response(alice.get(URL, phase="final"), 404, "download_not_found")
    organizer_client.post_action("shapes", "release-images", "final")
    assert alice.download_file("shapes", "paper.pdf", "final") == b"abc"
    assert "paper.pdf" not in alice.get("/challenges/shapes/data", phase="validation").text


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ({"audience": "phase"}, "phase_required"),
        ({"with_phase": "typo"}, "phase_required"),
        ({"audience": "everyone", "with_phase": "final"}, "phase_without_audience"),
    ],
)
def test_ambiguous_audience_is_rejected(organizer_client, query, code):
    assert_error_response(put_extra_file(organizer_client, "paper.pdf", **query), 422, code)


@pytest.mark.parametrize("name", ["page.html", "script.js"])
def test_file_is_served_as_an_inert_attachment(organizer_client, alice, name):
    put_extra_file(organizer_client, name)
    response = alice.browser.get(f"/challenges/shapes/data/{name}")
    assert response["Content-Type"] == "application/octet-stream"
    assert response["X-Content-Type-Options"] == "nosniff"
    assert response["Content-Disposition"].startswith("attachment")


def test_download_resumes_from_an_offset(organizer_client, alice):
    put_extra_file(organizer_client, "paper.pdf", b"abcdef")
    response = alice.browser.get(URL, headers={"Range": "bytes=4-"})
    assert (response.status_code, response.getvalue()) == (206, b"ef")


def test_generated_names_are_reserved(organizer_client, alice):
    names = [file["name"] for file in alice.get("/challenges/shapes/data").json()["files"]]
    assert all(map(is_generated_file_name, names))
    response = put_extra_file(organizer_client, "Train-Labels.CSV")
    assert_error_response(response, 422, "reserved_file_name")


def test_unsafe_name_is_rejected(organizer_client):
    assert_error_response(put_extra_file(organizer_client, "..\\a.txt"), 422, "invalid_file_name")


def test_oversized_file_is_rejected_and_not_stored(organizer_client, settings):
    settings.LIMITS = type(settings.LIMITS)(data_gb=0)
    assert_error_response(put_extra_file(organizer_client, "a.txt"), 413, "file_too_large")
    assert list_stored_names() == []


def test_replacement_keeps_the_settings_and_deletes_the_old_content(
    organizer_client, django_capture_on_commit_callbacks
):
    put_extra_file(organizer_client, "paper.pdf", description="The paper", with_phase="final")
    with django_capture_on_commit_callbacks(execute=True):
        row = put_extra_file(organizer_client, "PAPER.pdf", b"new").json()
    assert (row["name"], row["description"], row["with_phase"]) == (
        "paper.pdf",
        "The paper",
        "final",
    )
    assert list_stored_names() == [ExtraFile.objects.get().file["name"]]
    assert Entry.objects.filter(action="upload-extra-file").count() == 2


@pytest.mark.parametrize("replaces", ["none", "0" * 64])
def test_stale_replacement_is_rejected(organizer_client, alice, replaces):
    put_extra_file(organizer_client, "paper.pdf", b"old")
    response = put_extra_file(organizer_client, "paper.pdf", b"new", replaces=replaces)
    assert_error_response(response, 409, "file_changed")
    assert alice.download_file("shapes", "paper.pdf") == b"old"


def test_edit_changes_the_audience(organizer_client):
    put_extra_file(organizer_client, "paper.pdf", with_phase="final")
    organizer_client.post_action("shapes", "edit-extra-file", name="paper.pdf", audience="everyone")
    assert list_names(Client()) == ["paper.pdf"]


@pytest.mark.parametrize(
    ("action", "body"), [("remove-extra-file", {"name": "paper.pdf"}), ("delete-phase", {})]
)
def test_removal_deletes_the_stored_file(
    organizer_client, django_capture_on_commit_callbacks, action, body
):
    put_extra_file(organizer_client, "paper.pdf", with_phase="final")
    with django_capture_on_commit_callbacks(execute=True):
        organizer_client.post(f"/challenges/shapes/{action}?phase=final&confirm=true", **body)
    assert list_names(organizer_client.api) == list_stored_names() == []


def test_draft_deletion_deletes_files_and_images(
    organizer_client, django_capture_on_commit_callbacks
):
    organizer_client.post("/challenges", title="Draft", slug="draft")
    assert put_extra_file(organizer_client, "paper.pdf", slug="draft").status_code == 201
    assert put_page_image(organizer_client, "figure.png", slug="draft").status_code == 201
    with django_capture_on_commit_callbacks(execute=True):
        organizer_client.post("/challenges/draft/delete-draft?confirm=true")
    assert list_stored_names() == []


def test_phase_deletion_page_names_its_extra_files(organizer_client):
    put_extra_file(organizer_client, "paper.pdf", with_phase="final")
    response = organizer_client.browser.get("/challenges/shapes/do/delete-phase/?phase=final")
    assert "paper.pdf" in response.text
