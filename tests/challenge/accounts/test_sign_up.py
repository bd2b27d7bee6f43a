"""Account creation, by signing up or by the operator."""

import pytest
from django.test import Client

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.secret_links import build_password_reset_url
from irmaboard.challenge.accounts.services import add_user
from irmaboard.evaluation.problems import InputError
from tests.challenge.accounts.account_helpers import ADDRESS, PASSWORD, sign_up
from tests.helpers.errors import raises_problem


def test_sign_up_signs_in_and_grants_no_permissions(site, client):
    form = {"username": "carol", "password1": PASSWORD, "password2": PASSWORD}
    assert "carol" in client.post("/accounts/signup/", form, follow=True).text
    carol = User.objects.get()
    assert not (carol.is_organizer or carol.is_vouched_for)


def test_sign_in_ignores_the_case_of_the_username(site):
    client, _ = sign_up("carol")
    client.post("/accounts/logout/")
    assert client.get("/account/").status_code == 302
    client.post("/accounts/login/", {"login": "Carol", "password": PASSWORD})
    assert client.get("/account/").status_code == 200


def test_password_link_of_an_added_user_works_once(site, client):
    url = build_password_reset_url(add_user("carol"))
    client.post(client.get(url).url, {"password1": PASSWORD, "password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)
    assert "Bad Token" in Client().get(url, follow=True).text


@pytest.mark.parametrize("username", ["ALICE", "two words", "", "x" * 151, "<b>"])
def test_add_user_rejects_a_duplicate_or_malformed_username(alice, username):
    with raises_problem("invalid_username", InputError):
        add_user(username)


@pytest.mark.parametrize(
    ("email", "code"), [("carol", "invalid_email"), (ADDRESS.upper(), "duplicate_email")]
)
def test_add_user_rejects_a_duplicate_or_malformed_address(site, email, code):
    add_user("carol", email=ADDRESS)
    with raises_problem(code, InputError):
        add_user("dave", email=email)
