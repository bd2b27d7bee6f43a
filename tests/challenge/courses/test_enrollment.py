"""Enrolling a class list, and uploading it again."""

import io
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from irmaboard.challenge.teams.models import Enrollment
from tests.challenge.accounts.account_helpers import add_address
from tests.challenge.courses.course_helpers import (
    CLASS_LIST,
    get_code,
    list_people,
    upload_class_list,
)
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues

PAGE_URL = "/challenges/blind/manage/class-list/"


def test_second_upload_updates_without_new_mail_or_links(blind, organizer_client, mailoutbox):
    upload_class_list(organizer_client)
    links = [person["link"] for person in list_people(organizer_client)]
    result = upload_class_list(organizer_client, CLASS_LIST.replace(",B", ",C")).json()
    drain_queues()
    assert [person["change"] for person in result["people"]] == ["unchanged", "updated"]
    assert [person["link"] for person in list_people(organizer_client)] == links
    assert [message.body.split()[-1] for message in mailoutbox] == links


def test_person_missing_from_a_new_list_is_named_and_kept(blind, organizer_client):
    upload_class_list(organizer_client)
    result = upload_class_list(organizer_client, "Email\ntwo@example.org\n").json()
    assert [person["identifier"] for person in result["missing"]] == ["one@example.org"]
    assert [person["on_list"] for person in list_people(organizer_client)] == [True, False]


def test_preview_saves_nothing(blind, organizer_client):
    assert len(upload_class_list(organizer_client, preview=True).json()["people"]) == 2
    assert not Enrollment.objects.exists()


def test_outdated_preview_is_rejected(blind, organizer_client):
    digest = upload_class_list(organizer_client, preview=True).json()["digest"]
    upload_class_list(organizer_client, "Email\nthree@example.org\n")
    assert_error_response(upload_class_list(organizer_client, digest=digest), 409, "stale_page")


def test_page_asks_for_the_column_and_then_enrolls(blind, organizer_client):
    browser = organizer_client.browser
    file = SimpleUploadedFile("class.csv", b"Username,Email\none,one@example.org\n")
    content = browser.post(PAGE_URL, {"file": file}).context["content"]
    form = {"file_name": "class.csv", "content": content, "column": "Email"}
    browser.post(PAGE_URL, form | {"digest": browser.post(PAGE_URL, form).context["plan"].digest})
    assert Enrollment.objects.get().identifier == "one@example.org"


def test_earlier_invitation_is_reused_without_mail(blind, organizer_client, mailoutbox):
    organizer_client.post_action("blind", "invite", people=["one@example.org"])
    upload_class_list(organizer_client)
    drain_queues()
    assert [message.to for message in mailoutbox] == [["one@example.org"], ["two@example.org"]]


def test_request_of_a_verified_address_is_approved(blind, organizer_client, outsider):
    add_address(outsider.user, "one@example.org", is_verified=True)
    outsider.join_challenge("blind")
    upload_class_list(organizer_client)
    person = list_people(organizer_client)[0]
    assert (person["username"], person["status"]) == ("outsider", "joined")


def test_username_links_only_an_account_of_the_operator(blind, organizer_client, alice, outsider):
    upload_class_list(organizer_client, "Username\nALICE\noutsider\n")
    assert [person["username"] for person in list_people(organizer_client)] == ["alice", ""]
    assert not outsider.join_challenge("blind").json()["approved"]


def test_download_has_each_personal_link(blind, organizer_client):
    upload_class_list(organizer_client)
    lines = organizer_client.get("/challenges/blind/class-list.csv").text.splitlines()[1:]
    links = [person["link"] for person in list_people(organizer_client)]
    assert [line.split(",")[-1] for line in lines] == links


def test_deleted_account_leaves_its_row(blind, organizer_client, alice):
    upload_class_list(organizer_client, "Username\nalice\n")
    alice.join_challenge("blind")
    alice.post("/account/delete", username="alice")
    (person,) = list_people(organizer_client)
    assert (person["username"], person["status"]) == ("", "not_invited")


def test_exported_list_is_read_back_unchanged(blind, organizer_client):
    upload_class_list(organizer_client, CLASS_LIST.replace(",B", ",=B1"))
    export = organizer_client.get("/challenges/blind/export").getvalue()
    text = ZipFile(io.BytesIO(export)).read("class-list.csv").decode()
    people = upload_class_list(organizer_client, text).json()["people"]
    assert [person["change"] for person in people] == ["unchanged"] * 2


@pytest.mark.parametrize("page", ["manage/class-list/", "manage/grades/", "invitation/"])
def test_page_escapes_the_list(blind, organizer_client, page):
    upload_class_list(organizer_client, "Name,Email\n<b>One</b>,one@example.org\n")
    code = get_code(list_people(organizer_client)[0])
    response = organizer_client.browser.get(f"/challenges/blind/{page}?invitation={code}")
    assert "&lt;b&gt;One" in response.text
    assert "<b>One" not in response.text
