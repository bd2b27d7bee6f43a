"""Case-insensitive filters for non-ASCII text."""

import unicodedata

import pytest

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.search import build_equality_filter, build_search_filter

NAMES = ["Équipe (A+)", unicodedata.normalize("NFD", "Équipe B"), "ΟΔΟΣ", "Команда", "Equipe"]


@pytest.fixture
def usernames(db):
    User.objects.bulk_create(User(username=name) for name in NAMES)
    return User.objects.order_by("pk").values_list("username", flat=True)


@pytest.mark.parametrize(
    ("text", "expected_indices"),
    [
        ("équipe", [0, 1]),
        (unicodedata.normalize("NFD", "éQUIPE"), [0, 1]),
        ("équipe (a+", [0]),
        ("οδος", [2]),
        ("КОМАНД", [3]),
        ("EQUIPE", [4]),
        ("é.*", []),
        ("é\\", []),
    ],
)
def test_search_ignores_case_in_any_script(usernames, text, expected_indices):
    matches = usernames.filter(build_search_filter(text, "email", "username"))
    assert list(matches) == [NAMES[index] for index in expected_indices]


def test_equality_filter_matches_only_the_whole_value(usernames):
    assert list(usernames.filter(build_equality_filter("équipe b", "username"))) == [NAMES[1]]
    assert not usernames.filter(build_equality_filter("équipe", "username"))
