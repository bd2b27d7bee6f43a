"""Custom pages that only participants and organizers can read."""

import pytest
from django.test import Client

PAGE_URL = "/challenges/shapes/pages/hints/"


@pytest.fixture(autouse=True)
def restricted_page(shapes, organizer_client):
    organizer_client.post_action(
        "shapes", "save-page", title="Hints", text="Count corners.", participants_only=True
    )


def list_page_titles(client):
    return [page["title"] for page in client.get("/api/v1/challenges/shapes").json()["pages"]]


def test_participant_gets_the_tab_the_page_and_the_api_entry(alice):
    assert PAGE_URL in alice.browser.get("/challenges/shapes/").text
    assert "Count corners." in alice.browser.get(PAGE_URL).text
    assert list_page_titles(alice.api) == ["Hints"]


def test_page_is_hidden_from_visitors_and_unapproved_teams(outsider):
    outsider.join_challenge("shapes")
    for browser, api in ((Client(), Client()), (outsider.browser, outsider.api)):
        assert browser.get(PAGE_URL).status_code == 404
        assert "Hints" not in browser.get("/challenges/shapes/leaderboard/").text
        assert list_page_titles(api) == []


def test_participant_preview_shows_the_page(organizer_client):
    organizer_client.browser.post("/challenges/shapes/manage/preview/", {"start": ""})
    assert "Count corners." in organizer_client.browser.get(PAGE_URL).text


def test_edit_that_omits_the_field_keeps_the_restriction(organizer_client):
    organizer_client.post_action("shapes", "save-page", page="hints", title="Hints", text="New")
    assert list_page_titles(Client()) == []


def test_restriction_can_be_removed(organizer_client):
    organizer_client.post_action(
        "shapes", "save-page", page="hints", title="Hints", participants_only=False
    )
    assert list_page_titles(Client()) == ["Hints"]
