"""A request that is sent twice takes effect once, and the repetition gets the first response."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.messages import get_messages
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from irmaboard.challenge.idempotency import middleware
from irmaboard.challenge.idempotency import services as idempotency_services
from irmaboard.challenge.idempotency.models import RequestRecord
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.notices.models import Announcement
from irmaboard.challenge.tasks.models import Challenge
from tests.helpers.errors import assert_error_response
from tests.helpers.site import build_upload_form

ANNOUNCE_URL = "/challenges/shapes/do/announce/"
ANNOUNCEMENT_FIELDS = {"title": "News", "text": "Hello"}
TOKEN_PATTERN = r"irma_[0-9a-f]{48}"


def send_token_form(client, fields):
    """Return the page that the form redirects to."""
    return client.get(client.post("/account/", fields)["Location"])


def render_form(user, **fields):
    """Return `fields` with the CSRF token of a newly rendered page."""
    html = user.browser.get("/account/").text
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', html)[1]
    return {"csrfmiddlewaretoken": token, **fields}


def list_messages(response):
    return [str(message) for message in get_messages(response.wsgi_request)]


def post_with_key(user, path, key, **body):
    headers = {"Idempotency-Key": key}
    return user.api.post(f"/api/v1{path}", body, content_type="application/json", headers=headers)


@pytest.mark.parametrize("has_message_cookie", [True, False])
def test_double_click_announces_and_mails_once(shapes, organizer_client, has_message_cookie):
    fields = render_form(organizer_client, **ANNOUNCEMENT_FIELDS)
    job_count = Job.objects.filter(kind="mail").count()
    first_response = organizer_client.browser.post(ANNOUNCE_URL, fields)
    if not has_message_cookie:
        del organizer_client.browser.cookies["messages"]
    second_response = organizer_client.browser.post(ANNOUNCE_URL, fields)
    assert (second_response.status_code, second_response["Location"]) == (
        302,
        first_response["Location"],
    )
    assert (
        organizer_client.browser.get(second_response["Location"]).text.count("“News” is announced.")
        == 1
    )
    assert Announcement.objects.count() == 1
    assert Job.objects.filter(kind="mail").count() == job_count + 2


@pytest.mark.django_db(transaction=True)
def test_concurrent_requests_create_one_token(alice):
    fields, token_count = render_form(alice), alice.user.tokens.count()

    def post_form(_):
        client = Client()
        client.cookies.update(alice.browser.cookies)
        try:
            return re.search(TOKEN_PATTERN, send_token_form(client, fields).text)[0]
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(post_form, range(8)))) == 1
    assert alice.user.tokens.count() == token_count + 1


def test_double_click_on_join_and_leave_reports_success(shapes, alice, bob):
    alice.post_action("shapes", "invite-teammate", username="bob")
    for action, values in (("join-team", {"team": "alice"}), ("leave-team", {})):
        url, fields = f"/challenges/shapes/do/{action}/", render_form(bob, **values)
        first_response, second_response = (bob.browser.post(url, fields) for _ in range(2))
        assert (first_response.status_code, second_response.status_code) == (302, 302)
        assert len(list_messages(second_response)) == 1


def test_resent_form_shows_same_token_without_storing_it(shapes, alice):
    fields, token_count = render_form(alice), alice.user.tokens.count()
    token = re.search(TOKEN_PATTERN, send_token_form(alice.browser, fields).text)[0]
    alice.browser.post("/challenges/shapes/do/rename-team/", render_form(alice, name="Other"))
    replayed_page = send_token_form(alice.browser, fields)
    assert token in replayed_page.text
    assert "no-store" in replayed_page["Cache-Control"]
    assert alice.user.tokens.count() == token_count + 1
    for encrypted in RequestRecord.objects.values_list("encrypted_response", flat=True):
        assert bytes(encrypted).startswith(b"gAAAA")  # the version byte of Fernet


def test_new_rendering_or_new_content_is_a_new_request(shapes, organizer_client):
    fields = render_form(organizer_client, **ANNOUNCEMENT_FIELDS)
    for form_data in (
        fields,
        fields | {"text": "Edited"},
        render_form(organizer_client, **ANNOUNCEMENT_FIELDS),
    ):
        organizer_client.browser.post(ANNOUNCE_URL, form_data)
    assert Announcement.objects.count() == 3


def test_restored_form_works_after_its_effect_was_undone(shapes, organizer_client):
    fields = render_form(organizer_client, **ANNOUNCEMENT_FIELDS)
    organizer_client.browser.post(ANNOUNCE_URL, fields)
    deletion = render_form(organizer_client, announcement=Announcement.objects.get().pk)
    organizer_client.browser.post("/challenges/shapes/do/delete-announcement/", deletion)
    assert not Announcement.objects.exists()
    organizer_client.browser.post(ANNOUNCE_URL, fields)
    assert Announcement.objects.count() == 1


def test_late_repetition_adds_replay_notice(shapes, organizer_client, monkeypatch):
    monkeypatch.setattr(middleware, "DOUBLE_CLICK_INTERVAL", timedelta(0))
    fields = render_form(organizer_client, **ANNOUNCEMENT_FIELDS)
    organizer_client.browser.post(ANNOUNCE_URL, fields)
    assert middleware.REPLAY_NOTICE in list_messages(
        organizer_client.browser.post(ANNOUNCE_URL, fields)
    )


@pytest.mark.parametrize("button_field", [{}, {"at_once": ""}])
def test_rejected_form_is_processed_again(shapes, organizer_client, alice, button_field):
    url = "/challenges/shapes/do/remove-organizer/"
    fields = render_form(organizer_client, username="organizer", **button_field)
    organizer_client.browser.post(url, fields)
    organizer_client.post_action("shapes", "add-organizer", username="alice")
    organizer_client.browser.post(url, fields)
    assert list(Challenge.objects.get().organizers.all()) == [alice.user]


def test_uploads_are_compared_by_content(shapes, organizer_client):
    url = "/challenges/shapes/manage/correction/?phase=validation"
    fields = render_form(organizer_client)
    runs = [shapes.build_run(public=1), shapes.build_run(public=1), shapes.build_run(public=2)]
    responses = [
        organizer_client.browser.post(url, build_upload_form(run, **fields)) for run in runs
    ]
    assert [response.status_code for response in responses] == [302] * 3
    assert ["Idempotent-Replayed" in response for response in responses] == [False, True, False]


def test_interrupted_request_is_not_repeated(shapes, organizer_client):
    fields = render_form(organizer_client, **ANNOUNCEMENT_FIELDS)
    organizer_client.browser.post(ANNOUNCE_URL, fields)
    started_at = timezone.now() - idempotency_services.WAIT_TIMEOUT
    RequestRecord.objects.update(encrypted_response=None, created_at=started_at)
    assert organizer_client.browser.post(ANNOUNCE_URL, fields).status_code == 409
    assert Announcement.objects.count() == 1


def test_transient_error_during_claim_returns_503(alice, monkeypatch):
    def raise_connection_error(identity):
        raise OperationalError("connection refused")

    monkeypatch.setattr(middleware, "claim_request", raise_connection_error)
    assert alice.browser.post("/account/", render_form(alice)).status_code == 503


def test_api_replays_response_for_same_key_and_token(alice, bob):
    requests = [(alice, "a"), (alice, "b"), (alice, "a"), (bob, "a")]
    responses = [post_with_key(user, "/account/tokens", key) for user, key in requests]
    tokens = [response.json()["token"] for response in responses]
    assert [response.status_code for response in responses] == [201] * 4
    assert (tokens[0] == tokens[2], len(set(tokens))) == (True, 3)


def test_api_rejects_key_reused_with_different_body(shapes, organizer_client):
    path = "/challenges/shapes/announce"
    assert post_with_key(organizer_client, path, "a", **ANNOUNCEMENT_FIELDS).status_code == 200
    response = post_with_key(organizer_client, path, "a", **ANNOUNCEMENT_FIELDS | {"text": "Other"})
    assert_error_response(response, 422, "idempotency_key_reused")
    assert Announcement.objects.count() == 1


def test_revoked_token_gets_no_replay(alice):
    post_with_key(alice, "/account/tokens", "a")
    alice.user.tokens.all().delete()
    assert_error_response(post_with_key(alice, "/account/tokens", "a"), 401, "invalid_token")


def test_expired_records_are_deleted(alice):
    post_with_key(alice, "/account/tokens", "a")
    RequestRecord.objects.update(created_at=timezone.now() - idempotency_services.RETENTION)
    post_with_key(alice, "/account/tokens", "b")
    assert RequestRecord.objects.count() == 1
