"""The time at which an upload is received decides whether its phase accepts it."""

import pytest
from django.test import Client

from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, list_standings


@pytest.fixture
def one_day_phase(shapes, organizer_client):
    times = {"opens": "2040-01-01 10:00+00:00", "closes": "2040-01-02 10:00+00:00"}
    organizer_client.post_action("shapes", "edit-phase", "validation", **times)


@pytest.fixture
def los_angeles_phase(shapes, organizer_client):
    """Allows one run a day, until the end of 2040-01-31 at UTC-8."""
    organizer_client.post_action("shapes", "edit-settings", time_zone="America/Los_Angeles")
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", closes="2040-01-31", daily_quota=1
    )


def test_upload_before_the_opening_time_is_rejected(shapes, alice, one_day_phase, set_clock):
    set_clock("2040-01-01 09:59:59")
    response = alice.submit_run("shapes", shapes.build_run(1), phase="validation")
    assert_error_response(response, 403, "phase_not_open")
    assert "2040-01-01 11:00" in response.text  # in the challenge's time zone


def test_upload_at_the_deadline_is_rejected(shapes, alice, one_day_phase, set_clock):
    set_clock("2040-01-02 10:00")
    assert_error_response(alice.submit_run("shapes", shapes.build_run(1)), 403, "phase_closed")


def test_run_received_before_the_deadline_is_scored_after_it(
    shapes, alice, one_day_phase, set_clock
):
    set_clock("2040-01-02 09:59:59")
    alice.submit_run("shapes", shapes.build_run(1))
    set_clock("2040-01-02 10:00")
    drain_queues()
    assert list_standings("shapes") == [(1, "alice", 1)]


def test_retry_after_the_deadline_returns_the_original_run(shapes, alice, one_day_phase, set_clock):
    set_clock("2040-01-02 09:59:59")
    run_id = alice.submit_run("shapes", shapes.build_run(1)).json()["id"]
    set_clock("2040-01-02 10:00")
    assert alice.submit_run("shapes", shapes.build_run(1)).json()["id"] == run_id


def test_daily_quota_renews_at_local_midnight(shapes, alice, los_angeles_phase, set_clock):
    set_clock("2040-01-31 07:59:59")
    assert alice.submit_run("shapes", shapes.build_run(1)).status_code == 202
    response = alice.submit_run("shapes", shapes.build_run(2))
    assert_error_response(response, 429, "quota_exceeded")
    assert "2040-01-31 00:00 (America/Los_Angeles)" in response.text
    set_clock("2040-01-31 08:00")
    assert alice.submit_run("shapes", shapes.build_run(2)).status_code == 202


def test_closing_date_includes_the_whole_local_day(shapes, alice, los_angeles_phase, set_clock):
    set_clock("2040-02-01 07:59")
    assert alice.submit_run("shapes", shapes.build_run(1)).status_code == 202
    set_clock("2040-02-01 08:00")
    assert_error_response(alice.submit_run("shapes", shapes.build_run(2)), 403, "phase_closed")


def test_overview_names_the_time_zone_of_the_daily_quota(los_angeles_phase):
    assert "midnight in America/Los_Angeles" in Client().get("/challenges/shapes/").text
