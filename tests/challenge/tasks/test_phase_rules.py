"""Validation of the settings of a phase."""

from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from irmaboard.challenge.tasks.models import Challenge, Phase
from tests.helpers.errors import assert_error_response


def list_phase_rows():
    return list(Phase.objects.order_by("pk").values())


@pytest.mark.parametrize(
    ("values", "code", "expected_text"),
    [
        ({"closes": "01/02/2027"}, "invalid_datetime", "'01/02/2027'"),
        ({"closes": "2027-10-31 02:30"}, "ambiguous_datetime", "Europe/Berlin"),
        ({"opens": "2030-01-02", "closes": "2030-01-01"}, "closes_before_opening", "validation"),
        ({"reveal": "2030-01-01"}, "reveal_before_closing", "validation"),
        ({"name": "FINAL"}, "duplicate_phase_name", "'FINAL'"),
        ({"public_share": 30}, "invalid_value", "public_share"),
        ({"schemes": ["colour"]}, "unknown_scheme", "'colour'"),
        ({"quota": 3}, "unknown_field", "quota"),
    ],
)
def test_invalid_setting_returns_422_and_changes_nothing(
    shapes, organizer_client, values, code, expected_text
):
    expected_rows = list_phase_rows()
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-phase", "validation", final_runs=9, **values
    )
    assert_error_response(response, 422, code)
    assert expected_text in response.json()["detail"]
    assert list_phase_rows() == expected_rows


@pytest.mark.parametrize(
    ("action", "phase", "values", "code", "label"),
    [
        ("edit-phase", "final", {"opens": "2020-01-01"}, "opening_time_in_past", "Opens"),
        ("edit-phase", "final", {"opens": "", "data_release": ""}, "opening_time_in_past", "Opens"),
        (
            "edit-phase",
            "final",
            {"data_release": "2020-01-01"},
            "data_release_in_past",
            "Data release",
        ),
        ("edit-phase", "validation", {"closes": "2020-01-01"}, "closing_time_in_past", "Closes"),
        ("edit-phase", "validation", {"data_release": "soon"}, "invalid_datetime", "Data release"),
        ("add-phase", "", {"name": "late", "opens": "2020-01-01"}, "opening_time_in_past", "Opens"),
    ],
)
def test_rejected_time_names_its_field_and_changes_nothing(
    shapes, organizer_client, action, phase, values, code, label
):
    expected_rows = list_phase_rows()
    response = organizer_client.post_action_expecting_error("shapes", action, phase, **values)
    assert_error_response(response, 422, code)
    assert response.json()["detail"].startswith(f"{label}: ")
    assert list_phase_rows() == expected_rows


def test_past_time_without_effect_is_accepted(shapes, organizer_client):
    organizer_client.post_action("shapes", "edit-phase", "validation", opens="2020-01-01")
    organizer_client.post_action("shapes", "close-phase", "validation")
    organizer_client.post_action("shapes", "edit-phase", "validation", closes="2020-06-01")
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", closes="2020-06-01", daily_quota=3
    )
    assert Phase.objects.get(slug="validation").daily_quota == 3


def test_draft_rejects_an_opening_before_today(shapes, organizer_client):
    Challenge.objects.update(is_published=False)
    response = organizer_client.post_action_expecting_error(
        "shapes", "edit-phase", "final", opens="2020-01-01"
    )
    assert_error_response(response, 422, "date_in_past")
    assert response.json()["detail"].startswith("Opens: ")


def test_draft_accepts_an_opening_today_and_warns_before_publication(shapes, organizer_client):
    Challenge.objects.update(is_published=False)
    today = timezone.now().astimezone(ZoneInfo("Europe/Berlin")).date().isoformat()
    organizer_client.post_action("shapes", "edit-phase", "final", opens=today)
    page = organizer_client.browser.get("/challenges/shapes/do/publish/")
    assert "test images of the phase final at once" in page.text
