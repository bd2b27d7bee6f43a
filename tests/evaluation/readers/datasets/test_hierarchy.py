"""Custom hierarchies from parent-child tables and code tables."""

import pytest

import irmaboard
from irmaboard.evaluation.irma.code_table import get_builtin_code_table, parse_irma_code_table
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.hierarchy import read_hierarchy
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.schemes.serialization import deserialize_scheme, serialize_scheme
from tests.evaluation.run_files import assert_problem, build_workbook, capture_input_error

ANIMALS = "animal,dog\nanimal,cat\nanimal,sea bird\n"
CODES = "* colour\n[1] warm\n[11] red\n[12] orange\n[2] cold\n* size\n[1] small\n[2] large\n"


def read_scheme(content, clutter=None):
    """Read the hierarchy `content`, and pass it through serialization as the site does."""
    data = content if isinstance(content, bytes) else content.encode()
    scheme = read_hierarchy("custom", InputFile("tree.csv", data), clutter, Limits())
    return deserialize_scheme(serialize_scheme(scheme))


@pytest.mark.parametrize(
    "table",
    [
        f"parent,child\n{ANIMALS},green plant",
        f"parent,child\nroot,animal\nroot,green plant\n{ANIMALS}",
        f"Parent,Child\r\n*,green plant\r\n*,animal\r\n{ANIMALS}{ANIMALS}",
        "name;parent;note\ndog;animal;x\ncat;animal;\nsea bird;animal;\ngreen plant;;\n",
        "child\tparent\ngreen plant\ndog\tanimal\ncat\tanimal\nsea bird\tanimal\n",
        build_workbook(
            {
                "A": [
                    ["child", "parent"],
                    ["green plant"],
                    *(line.split(",")[::-1] for line in ANIMALS.splitlines()),
                ]
            }
        ),
    ],
)
def test_every_table_format_gives_the_same_errors(table):
    predictions = ("dog", "sea bird", "animal", "*", "green plant")
    errors = [
        irmaboard.image_error("dog", prediction, read_scheme(table)) for prediction in predictions
    ]
    assert errors == pytest.approx([0, 0.25, 0.125, 0.5, 1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_non_ascii_node_names_are_preserved(encoding):
    table = "parent,child\n,Mo\u0308we\n,含衬邯跟含衬邯跟\n,a\xa0b"
    assert read_scheme(table.encode(encoding)).classes == ("Möwe", "含衬邯跟含衬邯跟", "a b")


def test_repeated_node_name_is_qualified_by_its_parent():
    scheme = read_scheme("parent,child\na,a/other\nb,b/other\nb/other,x")
    assert set(scheme.classes) == {"a", "b", "a/other", "b/other", "b/other/x"}


def test_single_level_hierarchy_is_flat():
    scheme = read_scheme("parent,child\n,A\n,a")
    assert (scheme.flat, scheme.classes) == (True, ("A", "a"))


@pytest.mark.parametrize(
    ("table", "code", "parts"),
    [
        ("parent,child\na,x\nb,x", "multiple_parents", ["line 3:", "'x'", "'b/x'"]),
        ("parent,child\nanimal,dog\nAnimal,cat", "inconsistent_class_spelling", ["'Animal'"]),
        ("parent,child\nall,animal\nanimal.,cat", "inconsistent_class_spelling", ["'animal.'"]),
        ("parent,child\nroot,aminal\nanimal,cat", "detached_hierarchy_node", ["'animal'"]),
        ("parent,child\na,b\nb,a", "hierarchy_cycle", []),
        ("parent,child\na,b\nc,", "empty_hierarchy_child", ["line 3:"]),
        ("parent,child\na,b\na,CT/MR", "invalid_node_name", ["line 3:", "'CT/MR'"]),
        ("parent,child\na,b\na,c,d", "extra_cell", ["line 3:"]),
        ("animal,dog\nanimal,cat", "invalid_hierarchy_format", ["parent,child"]),
        ("* a\n[1] x\n[21] y", "missing_parent_code", ["line 3:", "[21]"]),
    ],
)
def test_invalid_hierarchy_is_rejected(table, code, parts):
    assert_problem(capture_input_error(table, reader=read_scheme), code, "tree.csv", *parts)


def test_custom_code_table_defines_axes_and_names():
    scheme = read_scheme(CODES, clutter="none")
    assert scheme.wildcard == "**-*"
    assert scheme.table.describe_code("12-1")["colour"] == "warm, orange"


def test_custom_code_table_is_scored_by_position():
    scheme = read_scheme(CODES, clutter="none")
    # The two positions of the first axis weigh 1/3 and 1/6, since it is one of two axes.
    predictions = ("11-1", "12-1", "1*-1", "11-2", "none")
    errors = [irmaboard.image_error("11-1", prediction, scheme) for prediction in predictions]
    assert errors == pytest.approx([0, 1 / 6, 1 / 12, 1 / 2, 1])
    assert irmaboard.image_error("None", "20-2", scheme) == 0


def test_custom_code_table_round_trips_through_text():
    table = read_scheme(CODES, clutter="none").table
    assert read_scheme(table.to_text()).table.describe_code("12-1") == table.describe_code("12-1")


def test_irma_code_table_round_trips_through_text():
    table = get_builtin_code_table()
    for axis, parsed_axis in zip(
        table.axes, parse_irma_code_table(table.to_text(), "").axes, strict=True
    ):
        assert {
            prefix: choices for prefix, choices in parsed_axis.children.items() if choices != "0"
        } == {prefix: choices for prefix, choices in axis.children.items() if choices != "0"}
