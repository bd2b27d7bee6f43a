"""Which account a personal link admits, and how an organizer corrects it."""

import pytest

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.teams.models import Invitation
from tests.challenge.accounts.account_helpers import add_address
from tests.challenge.courses.course_helpers import (
    get_code,
    join_with_code,
    list_people,
    sign_up_by_link,
    upload_class_list,
)
from tests.helpers.errors import assert_error_response
from tests.helpers.site import UserClient, drain_queues


@pytest.fixture
def person(blind, organizer_client):
    """The first person of the class list of an invitation-only challenge."""
    organizer_client.post_action("blind", "edit-settings", registration="invitation")
    upload_class_list(organizer_client)
    return list_people(organizer_client)[0]


def test_one_form_creates_the_account_and_joins(person, organizer_client):
    response = sign_up_by_link(person["link"], "first", email="other@example.org")
    assert response.context["role"].is_participant
    assert User.objects.get(username="first").email == "one@example.org"
    assert list_people(organizer_client)[0]["evidence"] == "personal_link"


def test_link_creates_only_one_account(person):
    sign_up_by_link(person["link"], "first")
    sign_up_by_link(person["link"], "second")
    assert not User.objects.filter(username="second").exists()


def test_outdated_terms_create_no_account(person):
    form = sign_up_by_link(person["link"], "first", accepted_version=0).context["form"]
    assert form.has_error("__all__", "terms_version_outdated")
    assert not User.objects.filter(username="first").exists()


def test_invitee_is_told_which_account_used_the_link(person, settings, mailoutbox):
    settings.IS_MAIL_CONFIGURED = True
    sign_up_by_link(person["link"], "first")
    drain_queues()
    assert {tuple(mail.to) for mail in mailoutbox if "first" in mail.body} == {("one@example.org",)}


def test_forwarded_link_only_lets_another_account_ask(person, organizer_client, bob):
    assert not join_with_code(bob, get_code(person)).json()["approved"]
    assert list_people(organizer_client)[0] == person | {"candidates": ["bob"]}


def test_unconfirmed_claim_is_named_in_list_and_sheet(person, organizer_client, bob):
    join_with_code(bob, get_code(person))
    page = organizer_client.browser.get("/challenges/blind/manage/class-list/").text
    assert f'href="#person-{person["id"]}"' in page
    (warning,) = organizer_client.get("/challenges/blind/grades").json()["warnings"]
    assert person["identifier"] in warning


def test_organizer_confirms_an_account_with_another_address(person, organizer_client, outsider):
    add_address(outsider.user, "alias@example.org", is_verified=True)
    join_with_code(outsider, get_code(person))
    organizer_client.post_action(
        "blind", "link-account", enrollment=person["id"], username="outsider"
    )
    assert list_people(organizer_client)[0]["status"] == "joined"


def test_verified_address_needs_no_link(person, organizer_client, outsider):
    add_address(outsider.user, "one@example.org", is_verified=True)
    assert outsider.join_challenge("blind").json()["approved"]
    assert list_people(organizer_client)[0]["evidence"] == "verified_address"


def test_unverified_address_needs_the_link(person, outsider):
    add_address(outsider.user, "one@example.org", is_verified=False)
    assert_error_response(outsider.join_challenge("blind"), 403, "invitation_required")
    assert join_with_code(outsider, get_code(person)).json()["approved"]


def test_account_takes_only_one_row(person, organizer_client):
    sign_up_by_link(person["link"], "first")
    second_id = list_people(organizer_client)[1]["id"]
    response = organizer_client.post(
        "/challenges/blind/link-account", enrollment=second_id, username="first"
    )
    assert_error_response(response, 422, "account_already_linked")


def test_unlinking_gives_the_row_back_to_its_person(person, organizer_client):
    sign_up_by_link(person["link"], "wrong")
    organizer_client.post_action("blind", "unlink-account", enrollment=person["id"])
    upload_class_list(organizer_client)
    renewed = list_people(organizer_client)[0]
    join_with_code(UserClient(User.objects.get(username="wrong")), get_code(renewed))
    sign_up_by_link(renewed["link"], "right")
    assert list_people(organizer_client)[0]["username"] == "right"


def test_new_link_replaces_the_previous_one(person, organizer_client, outsider):
    organizer_client.post_action("blind", "renew-invitation", enrollment=person["id"])
    assert_error_response(join_with_code(outsider, get_code(person)), 403, "invitation_required")


def test_link_of_the_first_release_admits_any_account(blind, outsider):
    Invitation.objects.create(challenge=blind.challenge, email="one@example.org", code="abc")
    assert join_with_code(outsider, "abc").json()["approved"]


def test_enrolled_account_is_not_offered_another_link(person, organizer_client):
    client = sign_up_by_link(person["link"], "first").client
    response = client.get(list_people(organizer_client)[1]["link"])
    assert response.url == "/challenges/blind/data/"
