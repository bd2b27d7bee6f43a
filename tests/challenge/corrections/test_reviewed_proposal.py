"""Apply and Discard act only on the proposal that the organizer reviewed."""

import html
import re

import pytest

from irmaboard.challenge.corrections.models import Correction
from tests.challenge.html_forms import parse_form
from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_upload_form, drain_queues

API_URL = "/api/v1/challenges/shapes/correction?phase=validation"
PREVIEW_URL = "/challenges/shapes/manage/correction/?phase=validation"


@pytest.fixture
def propose_correction(shapes, organizer_client):
    def post_correction(file_name, label_count):
        form = build_upload_form({file_name: shapes.build_run(public=label_count)})
        return organizer_client.api.post(API_URL, form)

    return post_correction


def get_action_url(client, action):
    drain_queues()
    preview = client.browser.get(PREVIEW_URL).text
    return html.unescape(re.search(rf'href="([^"]*/do/{action}/[^"]*)"', preview)[1])


@pytest.mark.parametrize("action", ["apply-correction", "discard-correction"])
def test_action_on_a_replaced_proposal_changes_nothing(
    propose_correction, organizer_client, action
):
    propose_correction("one.csv", 1)
    url = get_action_url(organizer_client, action)
    confirmation = organizer_client.browser.get(url)
    assert "1 label from 'one.csv'" in html.unescape(confirmation.text)
    propose_correction("many.csv", 20)
    for response in (
        organizer_client.browser.get(url, follow=True),
        organizer_client.browser.post(url, parse_form(confirmation), follow=True),
    ):
        assert response.redirect_chain == [(PREVIEW_URL, 302)]
        assert "20 labels from 'many.csv'" in html.unescape(response.text)
    assert not Correction.objects.get().is_confirmed


def test_page_without_an_id_returns_409_after_a_replacement(propose_correction, organizer_client):
    propose_correction("fix.csv", 1)
    url = "/challenges/shapes/do/apply-correction/?phase=validation"
    fields = parse_form(organizer_client.browser.get(url))
    propose_correction("fix.csv", 1)
    response = organizer_client.browser.post(url, fields)
    assert (response.status_code, Correction.objects.get().is_confirmed) == (409, False)
    assert organizer_client.browser.post(url, parse_form(response)).status_code == 302


def test_api_applies_only_the_proposal_with_the_given_id(propose_correction, organizer_client):
    old_id, new_id = (propose_correction("fix.csv", count).json()["id"] for count in (1, 2))
    path = "/challenges/shapes/apply-correction?phase=validation"
    assert_error_response(
        organizer_client.post(path, correction=old_id), 409, "correction_replaced"
    )
    assert (
        "2 labels from 'fix.csv'" in organizer_client.post(path, correction=new_id).json()["detail"]
    )


def test_proposal_being_applied_is_not_replaced_or_restarted(propose_correction, organizer_client):
    propose_correction("one.csv", 1)
    organizer_client.post_action("shapes", "apply-correction", "validation")
    job_id = Correction.objects.get().job_id
    assert_error_response(propose_correction("many.csv", 20), 409, "correction_pending")
    organizer_client.post_action("shapes", "apply-correction", "validation")
    assert Correction.objects.get().job_id == job_id


def test_stale_upload_form_does_not_replace_a_proposal(
    propose_correction, shapes, organizer_client
):
    fields = parse_form(organizer_client.browser.get(PREVIEW_URL))
    propose_correction("theirs.csv", 1)
    form = fields | build_upload_form(shapes.build_run(2))
    assert organizer_client.browser.post(PREVIEW_URL, form).status_code == 409
    assert Correction.objects.get().file_names == ["theirs.csv"]
