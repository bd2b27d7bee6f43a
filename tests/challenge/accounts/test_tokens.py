import re

from django.contrib.messages import get_messages
from django.core.management import call_command

from irmaboard.challenge.accounts.models import Token
from irmaboard.challenge.accounts.secret_links import build_password_reset_url
from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.accounts.tokens import create_token
from tests.challenge.accounts.account_helpers import (
    NEW_PASSWORD,
    PASSWORD,
    get_api_status,
    sign_up,
    submit_new_password,
)
from tests.helpers.errors import assert_error_response

TOKEN_PATTERN = r"irma_[0-9a-f]{48}"


def test_first_password_keeps_the_token_and_a_reset_revokes_it(site):
    carol = add_user("carol")
    token = create_token(carol)
    submit_new_password(build_password_reset_url(carol))
    assert get_api_status(token) == 200
    carol.refresh_from_db()
    assert "1 API token was revoked" in submit_new_password(build_password_reset_url(carol)).text
    assert get_api_status(token) == 401


def test_password_change_revokes_only_that_users_tokens(alice):
    client, carol = sign_up("carol")
    tokens = [create_token(carol), create_token(alice.user)]
    form = {"oldpassword": "wrong", "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    client.post("/accounts/password/change/", form)
    assert list(map(get_api_status, tokens)) == [200, 200]
    client.post("/accounts/password/change/", form | {"oldpassword": PASSWORD})
    assert list(map(get_api_status, tokens)) == [401, 200]


def test_changepassword_command_revokes_tokens(site, monkeypatch):
    token = create_token(add_user("carol", password=PASSWORD))
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW_PASSWORD)
    call_command("changepassword", "carol")
    assert get_api_status(token) == 401


def test_reload_neither_creates_nor_shows_a_token(site):
    client, _ = sign_up("carol")
    response = client.post("/account/")
    stored = [*get_messages(response.wsgi_request), dict(client.session), response.url]
    (token,) = re.findall(TOKEN_PATTERN, client.get(response.url).text)
    assert not re.search(TOKEN_PATTERN, client.get(response.url).text)
    assert (Token.objects.count(), get_api_status(token)) == (1, 200)
    assert token not in str(stored)


def test_double_click_shows_the_one_token_even_if_the_first_page_was_discarded(site):
    client, _ = sign_up("carol")
    form = {"csrfmiddlewaretoken": "a" * 64}
    pages = [client.get(client.post("/account/", form)["Location"]).text for _ in range(2)]
    first_tokens, second_tokens = (re.findall(TOKEN_PATTERN, page) for page in pages)
    assert len(first_tokens) == Token.objects.count() == 1
    assert second_tokens == first_tokens


def test_token_of_another_user_cannot_be_revoked(alice, bob):
    path = f"/account/tokens/{alice.user.tokens.get().pk}/revoke/"
    assert "no such token" in bob.browser.post(path, follow=True).text
    assert alice.get("/account").status_code == 200


def test_token_is_stored_only_as_a_hash(alice):
    token = re.search(TOKEN_PATTERN, alice.browser.post("/account/", follow=True).text)[0]
    assert get_api_status(token) == 200
    assert token not in alice.browser.get("/account/").text + str(list(Token.objects.values()))


def test_revoked_token_is_rejected(alice):
    alice.browser.post(f"/account/tokens/{alice.user.tokens.get().pk}/revoke/")
    assert_error_response(alice.get("/account"), 401, "invalid_token")


def test_api_does_not_accept_a_session_instead_of_a_token(benchmark, alice):
    response = alice.browser.post(
        "/api/v1/challenges/open/join", {"accept_terms": True}, content_type="application/json"
    )
    assert_error_response(response, 401, "authentication_required")
    assert "Bearer TOKEN" in response.json()["detail"]
