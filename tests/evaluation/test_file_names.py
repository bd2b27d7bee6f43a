"""The names of downloaded files."""

import pytest

from irmaboard.evaluation.file_names import validate_file_name
from tests.helpers.errors import raises_problem


@pytest.mark.parametrize(
    "name",
    [
        *("", "..", ".hidden", "a/b", "a\\b", "C:a", "a.txt:stream", "a?", "a.", "a ", " a"),
        *("CON", "nul.txt", "TRAIN-~1.CSV", "a\nb", "a\u202etxt.exe", "a" * 101, "図" * 70),
    ],
)
def test_unsafe_name_is_rejected(name):
    with raises_problem("invalid_file_name"):
        validate_file_name(name)


@pytest.mark.parametrize("name", ["paper (final).pdf", "Größe.tar.gz", "LICENSE", "console.py"])
def test_ordinary_name_is_accepted(name):
    assert validate_file_name(name) is None
