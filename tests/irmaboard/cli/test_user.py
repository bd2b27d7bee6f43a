"""`irmaboard user`, in the test process."""

import json
from contextlib import nullcontext

import pytest

from irmaboard.challenge.accounts.tokens import get_token_user
from irmaboard.cli import root_group
from tests.helpers.errors import raises_problem


@pytest.fixture
def run_user_command(site, monkeypatch, capsys):
    """Return a function that runs `irmaboard user` on the test database and returns its output."""
    monkeypatch.setattr("irmaboard.cli.user.setup_and_migrate", nullcontext)

    def run_command(*arguments):
        root_group(["user", *arguments], standalone_mode=False)
        return capsys.readouterr().out

    return run_command


@pytest.fixture
def token(run_user_command):
    """The token of `ana`, who is an organizer and an operator."""
    options = ["--organizer", "--operator", "--email", "Ana@example.org", "--json"]
    return json.loads(run_user_command("add", "ana", *options))["token"]


def test_add_rejects_a_duplicate_email_address(token, run_user_command):
    with raises_problem("duplicate_email", match="ana@example.org"):
        run_user_command("add", "ben", "--email", "ana@example.org")


def test_list_shows_changed_roles(token, run_user_command):
    run_user_command("operator", "ana", "--undo")
    run_user_command("disable", "ana")
    assert json.loads(run_user_command("list", "--json")) == [
        {"name": "ana", "email": "ana@example.org", "roles": ["organizer", "disabled"]}
    ]


def test_disable_invalidates_the_token(token, run_user_command):
    assert get_token_user(token).username == "ana"
    run_user_command("disable", "ana")
    assert get_token_user(token) is None
