"""Validation of the files that propose a correction."""

import pytest

from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_upload_form

API_URL = "/api/v1/challenges/shapes/correction?phase=validation"
PAGE_URL = "/challenges/shapes/manage/correction/?phase=validation"


@pytest.fixture
def post_correction(shapes, organizer_client):
    return lambda content: organizer_client.api.post(API_URL, build_upload_form(content))


def build_csv_with_misspelled_column(shapes, *, is_changed):
    """Return a one-row table with the column `shap`, and the true or the other `style`."""
    row = shapes.get_truth_rows()[0]
    other_style = "filled" if row["style"] == "outline" else "outline"
    style = other_style if is_changed else row["style"]
    return f"image_id,style,shap\n{row['image_id']},{style},circle".encode()


def test_unknown_image_id_returns_422(post_correction):
    response = post_correction(b"id,style\n7,filled")
    assert_error_response(response, 422, "unknown_image_id")
    assert "'7'" in response.json()["detail"]


def test_unknown_class_returns_422(post_correction, shapes):
    image_id = shapes.get_truth_rows()[0]["image_id"]
    response = post_correction(f"id,style\n{image_id},dotted".encode())
    assert_error_response(response, 422, "unknown_class")
    assert "'dotted'" in response.json()["detail"]


def test_unchanged_labels_return_422(post_correction, organizer_client):
    response = post_correction(organizer_client.get("/challenges/shapes/truth").getvalue())
    assert_error_response(response, 422, "labels_unchanged")


def test_error_for_unchanged_labels_names_the_ignored_column(post_correction, shapes):
    response = post_correction(build_csv_with_misspelled_column(shapes, is_changed=False))
    assert_error_response(response, 422, "labels_unchanged")
    assert "'shap'" in response.json()["detail"]


def test_accepted_correction_names_the_ignored_column(post_correction, shapes, organizer_client):
    content = build_csv_with_misspelled_column(shapes, is_changed=True)
    (reading,) = post_correction(content).json()["readings"]
    assert reading["ignored_columns"] == ["'shap'"]
    response = organizer_client.browser.post(PAGE_URL, build_upload_form(content), follow=True)
    assert "&#x27;shap&#x27;" in response.text
