import json

import pytest

from irmaboard.evaluation.irma.code_table import (
    CodeTable,
    get_builtin_code_table,
    parse_irma_code_table,
)
from irmaboard.evaluation.irma.constants import AXIS_NAMES
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import raises_problem

ENTRIES = "[0] unspecified\n[1] röntgen ray\n\t[11] plain\n\t[1a] other\n[2] sound\n"
TEXT = "".join(f"***** {axis} *****\n{ENTRIES}" for axis in AXIS_NAMES)


def parse_table(text):
    return parse_irma_code_table(text, "codes.txt")


def test_builtin_branching_matches_published_example():
    assert list(map(len, get_builtin_code_table().axes[0].list_choices("318a"))) == [10, 3, 9, 16]


def test_builtin_table_names_top_level_nodes():
    descriptions = get_builtin_code_table().describe_code("1121-***-500-000")
    assert list(descriptions.values()) == ["x-ray", "don't know", "chest", "unspecified"]


def test_zero_is_implicit_child_of_every_node():
    assert parse_table(TEXT).axes[0].list_choices("1a00") == ["012", "01a", "0", "0"]


def test_description_joins_node_names_on_path():
    assert parse_table(TEXT).describe_code("11-1*-2-0")["technique"] == "röntgen ray, plain"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n\r\n"),
        ("\t", "  "),
        (" ", "\xa0"),
        ("ö", "o\u0308"),
        ("[0]", "# a comment\n[0]"),
        ("[0]", "**********\n[0]"),
    ],
)
def test_whitespace_comments_and_unicode_form_are_ignored(old, new):
    assert parse_table(TEXT.replace(old, new)) == parse_table(TEXT)


def test_table_round_trips_through_json():
    assert CodeTable.from_json(json.loads(json.dumps(parse_table(TEXT).to_json()))) == parse_table(
        TEXT
    )


def test_stored_axis_has_fixed_keys():
    assert parse_table(TEXT).to_json()[0] == {
        "name": "technique",
        "length": 4,
        "children": {"": "012", "1": "01a"},
        "names": {"1": "röntgen ray", "11": "plain", "1a": "other", "2": "sound"},
    }


@pytest.mark.parametrize(
    ("text", "code", "pattern"),
    [
        (TEXT.replace("[11]", "[31]"), "missing_parent_code", r"line 4: \[31\].*\[3\]"),
        (TEXT.replace("[11]", "11"), "invalid_code_table_line", "line 4: '11 plain'"),
        (TEXT.replace("direction", "anatomy"), "invalid_axis_order", "line 7: .*'anatomy'"),
        (TEXT.partition("***** biosystem")[0], "invalid_axis_count", "biosystem"),
        ("", "invalid_axis_count", "biosystem"),
    ],
    ids=["missing parent", "invalid line", "axis order", "three axes", "empty"],
)
def test_invalid_table_is_rejected(text, code, pattern):
    with raises_problem(code, InputError, match=rf"^codes\.txt.*{pattern}"):
        parse_table(text)
