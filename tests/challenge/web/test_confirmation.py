"""An action that requires confirmation commits only after its current warning is confirmed."""

import re
from dataclasses import replace

import pytest

from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.tasks.models import Page
from irmaboard.challenge.web.action_registry import ACTIONS

PAGE_URL = "/challenges/shapes/do/make-paper-pack/"


@pytest.fixture
def destructive_action(shapes, organizer_client, monkeypatch):
    """Replace an action's handler with one that deletes all pages, then requires confirmation."""

    def delete_pages(context, form: Form):
        page_count, _ = context.challenge.pages.all().delete()
        context.require_confirmation(f"This deletes {page_count} pages.")
        return "Deleted."

    action = replace(ACTIONS["make-paper-pack"], handler=delete_pages)
    monkeypatch.setitem(ACTIONS, "make-paper-pack", action)
    Page.objects.all().delete()
    organizer_client.post_action("shapes", "save-page", title="One")


def get_confirmation(response):
    assert response.status_code == 409
    return re.search(r'name="confirm" value="([^"]+)"', response.text)[1]


def test_unconfirmed_action_is_rolled_back(destructive_action, organizer_client):
    response = organizer_client.browser.post(PAGE_URL, {"at_once": ""})
    assert response.status_code == 409
    assert "This deletes 1 pages." in response.text
    assert Page.objects.count() == 1


def test_confirmed_action_is_committed(destructive_action, organizer_client):
    code = get_confirmation(organizer_client.browser.post(PAGE_URL, {"at_once": ""}))
    assert organizer_client.browser.post(PAGE_URL, {"confirm": code}).status_code == 302
    assert Page.objects.count() == 0


def test_changed_warning_needs_new_confirmation(destructive_action, organizer_client):
    code = get_confirmation(organizer_client.browser.post(PAGE_URL))
    organizer_client.post_action("shapes", "save-page", title="Two")
    response = organizer_client.browser.post(PAGE_URL, {"confirm": code})
    assert "This deletes 2 pages." in response.text
    assert Page.objects.count() == 2
