"""Forms that are submitted after the state that their page showed has changed."""

import pytest
from django.contrib.messages import INFO, get_messages

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.tasks.models import Challenge, Page, Phase
from irmaboard.challenge.teams.models import Team
from tests.challenge.html_forms import parse_form
from tests.helpers.errors import assert_error_response, get_problem_codes

PHASE_URL = "/challenges/shapes/do/edit-phase/?phase=validation"
SETTINGS_URL = "/challenges/shapes/do/edit-settings/"
PAGE_URL = "/challenges/shapes/do/save-page/?page=prizes"
API_PHASE_PATH = "/challenges/shapes/edit-phase?phase=validation"

pytestmark = pytest.mark.usefixtures("shapes")


def open_form(client, url):
    return parse_form(client.browser.get(url))


def get_phase():
    return Phase.objects.get(slug="validation")


def test_saving_a_quota_does_not_reopen_a_closed_phase(organizer_client):
    fields = open_form(organizer_client, PHASE_URL)
    organizer_client.post_action("shapes", "close-phase", "validation")
    closes_at, job_count = get_phase().closes_at, Job.objects.count()
    assert (
        organizer_client.browser.post(PHASE_URL, fields | {"daily_quota": "9"}).status_code == 302
    )
    assert (get_phase().daily_quota, get_phase().closes_at) == (9, closes_at)
    assert Job.objects.count() == job_count
    assert Entry.objects.latest("pk").details == {"daily_quota": 9}


def test_saving_a_title_does_not_restore_old_terms(organizer_client):
    organizer_client.post_action("shapes", "edit-settings", terms="Old\n\nterms")
    fields = open_form(organizer_client, SETTINGS_URL)
    organizer_client.post_action("shapes", "edit-settings", terms="New terms", open_annotate=True)
    version = Challenge.objects.get().terms_version
    assert (
        organizer_client.browser.post(SETTINGS_URL, fields | {"title": "Renamed"}).status_code
        == 302
    )
    stored_values = Challenge.objects.values_list(
        "title", "terms", "terms_version", "open_annotate"
    ).get()
    assert stored_values == ("Renamed", "New terms", version, True)


def test_conflict_shows_both_values_and_can_be_overwritten(organizer_client):
    fields = open_form(organizer_client, SETTINGS_URL) | {"terms": "Mine", "title": "My title"}
    organizer_client.post_action("shapes", "edit-settings", terms="<Theirs>", team_size=8)
    response = organizer_client.browser.post(SETTINGS_URL, fields)
    assert (response.status_code, "<dd>&lt;Theirs&gt;</dd>" in response.text) == (409, True)
    assert Challenge.objects.get().title != "My title"
    assert organizer_client.browser.post(SETTINGS_URL, parse_form(response)).status_code == 302
    stored_values = Challenge.objects.values_list("title", "terms", "team_size").get()
    assert stored_values == ("My title", "Mine", 8)


def test_validation_error_does_not_hide_a_conflict(organizer_client):
    fields = open_form(organizer_client, PHASE_URL) | {"daily_quota": "9", "closes": "soon"}
    organizer_client.post_action("shapes", "edit-phase", "validation", daily_quota=7)
    response = organizer_client.browser.post(PHASE_URL, fields)
    assert response.status_code == 422
    corrected_fields = parse_form(response) | {"closes": "2098-01-01"}
    assert organizer_client.browser.post(PHASE_URL, corrected_fields).status_code == 409


def test_equal_concurrent_changes_do_not_conflict(organizer_client):
    fields = open_form(organizer_client, PHASE_URL) | {"closes": "1 May 2098", "daily_quota": "9"}
    organizer_client.post_action("shapes", "edit-phase", "validation", closes="2098-05-01")
    assert organizer_client.browser.post(PHASE_URL, fields).status_code == 302


def test_edit_returns_409_if_time_zone_has_changed(organizer_client):
    fields = open_form(organizer_client, PHASE_URL) | {
        "total_quota": "3",
        "reveal": "2100-01-01 9:00",
    }
    organizer_client.post_action("shapes", "edit-settings", time_zone="Asia/Tokyo")
    response = organizer_client.browser.post(PHASE_URL, fields)
    assert (response.status_code, "Times are in Asia/Tokyo" in response.text) == (409, True)
    assert parse_form(response)["reveal"] == "2100-01-01 9:00"


def test_page_title_and_text_are_merged(organizer_client):
    organizer_client.post_action("shapes", "save-page", title="Prizes", text="Old")
    fields = open_form(organizer_client, PAGE_URL)
    organizer_client.post_action("shapes", "save-page", page="prizes", title="Prizes", text="New")
    organizer_client.browser.post(PAGE_URL, fields | {"title": "Awards"})
    assert Page.objects.values_list("title", "text").get(slug="prizes") == ("Awards", "New")


def test_text_of_a_deleted_page_stays_in_the_form(organizer_client):
    organizer_client.post_action("shapes", "save-page", title="Prizes")
    fields = open_form(organizer_client, PAGE_URL) | {"text": "A long text"}
    organizer_client.post_action("shapes", "delete-page", page="prizes")
    response = organizer_client.browser.post(PAGE_URL, fields)
    assert (response.status_code, parse_form(response)["text"]) == (404, "A long text")


def test_conflicting_team_rename_returns_409(alice):
    url = "/challenges/shapes/do/rename-team/"
    fields = open_form(alice, url) | {"name": "Owls"}
    alice.post_action("shapes", "rename-team", name="Larks")
    assert alice.browser.post(url, fields).status_code == 409
    assert Team.objects.filter(name="Larks").exists()


def test_delete_returns_409_if_its_target_has_changed(organizer_client):
    organizer_client.post_action("shapes", "save-page", title="Prizes")
    url = "/challenges/shapes/do/delete-page/?page=prizes"
    fields = open_form(organizer_client, url)
    organizer_client.post_action(
        "shapes", "save-page", page="prizes", title="Prizes", text="Rewritten"
    )
    response = organizer_client.browser.post(url, fields)
    assert (response.status_code, Page.objects.filter(slug="prizes").exists()) == (409, True)
    assert get_problem_codes(response.context["form_error"]) == ["stale_page"]
    assert organizer_client.browser.post(url, parse_form(response)).status_code == 302


def test_api_returns_409_if_expected_value_is_stale(organizer_client):
    organizer_client.post_action("shapes", "edit-phase", "validation", daily_quota=7)
    response = organizer_client.post(API_PHASE_PATH, daily_quota=9, expected={"daily_quota": 5})
    assert_error_response(response, 409, "edit_conflict")
    assert get_phase().daily_quota == 7


def test_api_returns_422_if_expected_names_unknown_field(organizer_client):
    response = organizer_client.post(API_PHASE_PATH, daily_quota=9, expected={"quota": 7})
    assert_error_response(response, 422, "field_not_editable")
    assert "'quota'" in response.json()["detail"]


def test_api_accepts_expected_values_that_it_returned(organizer_client):
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", daily_quota=7, closes="2098-01-01"
    )
    phase = organizer_client.get("/challenges/shapes").json()["phases"][0]
    expected = {"daily_quota": phase["daily_quota"], "closes": phase["closes_at"]}
    response = organizer_client.post(
        API_PHASE_PATH, daily_quota=9, closes="2098-02-01", expected=expected
    )
    assert (response.status_code, get_phase().daily_quota) == (200, 9)


@pytest.mark.parametrize("url", [PHASE_URL, SETTINGS_URL, PAGE_URL])
def test_unchanged_form_reports_no_success_and_is_not_audited(organizer_client, url):
    organizer_client.post_action("shapes", "save-page", title="Prizes", text="One\n\nTwo")
    entry_count = Entry.objects.count()
    response = organizer_client.browser.post(url, open_form(organizer_client, url))
    assert [message.level for message in get_messages(response.wsgi_request)] == [INFO]
    assert Entry.objects.count() == entry_count


def test_starting_the_preview_from_two_pages_leaves_it_active(organizer_client):
    for _ in range(2):
        organizer_client.browser.post("/challenges/shapes/manage/preview/", {"start": ""})
    assert organizer_client.browser.session["preview"] == "shapes"
