"""Where the client gets its URL and token, and that it never displays the token."""

import traceback

import pytest

from irmaboard import ApiError, Client, InputError
from irmaboard.client.login import parse_login, resolve_login, save_login
from tests.helpers.errors import raises_problem

SAVED_LOGIN = parse_login("http://127.0.0.1:1", "irma_saved")
ENVIRONMENT_LOGIN = parse_login("http://127.0.0.1:2", "irma_environment")


@pytest.fixture
def stored_logins(monkeypatch):
    save_login(SAVED_LOGIN)
    monkeypatch.setenv("IRMABOARD_URL", ENVIRONMENT_LOGIN.origin)
    monkeypatch.setenv("IRMABOARD_TOKEN", ENVIRONMENT_LOGIN.token)


def test_environment_takes_precedence_over_the_saved_login(stored_logins):
    assert resolve_login(None, None) == ENVIRONMENT_LOGIN


def test_url_variable_alone_keeps_the_saved_login(stored_logins, monkeypatch):
    monkeypatch.delenv("IRMABOARD_TOKEN")
    assert resolve_login(None, None) == SAVED_LOGIN


def test_token_variable_needs_the_url_variable(stored_logins, monkeypatch):
    monkeypatch.delenv("IRMABOARD_URL")
    with raises_problem("invalid_setting", match="IRMABOARD_URL"):
        Client()


def test_stored_token_is_used_only_for_its_site(stored_logins):
    assert resolve_login(f"{SAVED_LOGIN.origin}/challenges/x/", None) == SAVED_LOGIN
    assert resolve_login("http://127.0.0.1:3", None).token == ""


def test_missing_login_is_reported():
    with raises_problem("login_required"):
        Client()


def test_token_in_place_of_the_url_is_not_displayed():
    with raises_problem("invalid_token", InputError) as error_info:
        Client(SAVED_LOGIN.token, SAVED_LOGIN.origin)
    assert SAVED_LOGIN.token not in str(error_info.value)


def test_repr_omits_the_token(stored_logins):
    client = Client()
    assert ENVIRONMENT_LOGIN.token not in f"{client!r} {vars(client)}"


def test_traceback_with_local_variables_omits_the_token(connect_user, alice):
    with pytest.raises(ApiError) as error_info:
        connect_user(alice.user).download_dataset("unknown")
    details = traceback.TracebackException.from_exception(error_info.value, capture_locals=True)
    assert "irma_" not in "".join(details.format())
