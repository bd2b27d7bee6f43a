"""Tables with one column per class, for custom schemes."""

import pytest

from irmaboard.evaluation.schemes.serialization import deserialize_scheme, serialize_scheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.dataset_files import TABLE_MANIFEST
from tests.evaluation.run_files import (
    assert_problem,
    capture_input_error,
    format_rows,
    read_run,
    read_run_labels,
    read_truth,
    to_lists,
)

TREES = ["ash", "birch", "holm-oak", "red maple", "3-leaf"]
FINDINGS = [FlatScheme("dx", ["Normal", "Diabetes", "Glaucoma"], clutter="Unclear")]
LABEL_FILES = {"a.csv": "id,label\n1,cat\n2,dog\n3,emu", "b.csv": "id,label\nq1,cat"}


def build_rows(class_count, high="0.9", low="0.02"):
    """Image `q<i>` has its highest value in column i."""
    columns = range(class_count)
    return [[f"q{row}", *(high if i == row else low for i in columns)] for row in columns]


def read_diagonal(classes, header, reader=read_run_labels, **options):
    rows = build_rows(len(classes), **options)
    ids, schemes = [row[0] for row in rows], [FlatScheme("kind", sorted(classes))]
    return reader(format_rows([header, *rows]), ids=ids, schemes=schemes)


@pytest.mark.parametrize(
    "names",
    [
        ["ash", "birch", "holm.oak", "red.maple", "X3.leaf"],
        ["ASH", "Birch", "holm_oak", "red_maple", "3_leaf"],
        *([pattern.format(name) for name in TREES] for pattern in ("prob_{}", "P({})", ".pred_{}")),
        [f"{name}_score" for name in TREES],
    ],
)
def test_rewritten_class_names_are_matched(names):
    assert read_diagonal(TREES, ["image_id", *names]) == {"kind": TREES}


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["0-9", "10-19", "60+"], ["X0.9", "X10.19", "X60."]),
        (["3+4", "4+3", "3+3"], ["X3.4", "X4.3", "X3.3"]),
        (["-1", "0", "1"], ["X.1", "X0", "X1"]),
        (["C", "C++", "C#"], ["C", "C..", "C."]),
    ],
)
def test_distinct_r_column_names_are_matched(classes, names):
    assert read_diagonal(classes, ["id", *names]) == {"kind": classes}


@pytest.mark.parametrize("classes", [TREES, TREES[:3]])
def test_missing_class_column_is_reported(classes):
    header = ["image_id", *classes[:2], "oak", *classes[3:]]
    error = read_diagonal(classes, header, capture_input_error)
    assert_problem(error, "missing_class_column", "'holm-oak'")


def test_classes_differing_in_punctuation_require_exact_names():
    classes = ["A", "B+", "B-"]
    assert read_diagonal(classes, ["id", *classes]) == {"kind": classes}
    error = read_diagonal([*classes, "C"], ["id", "A", "B.", "B..1", "C"], capture_input_error)
    assert_problem(error, "missing_class_column", "'B+'")


@pytest.mark.parametrize("id_name", ["photo", "", "id", "image_id", "name"])
@pytest.mark.parametrize(
    "classes", [["name", "image"], ["path", "file", "label", "name", "kind"], ["+", "-", "="]]
)
def test_class_column_is_not_selected_as_id_column(id_name, classes):
    assert read_diagonal(classes, [id_name, *classes]) == {"kind": classes}


@pytest.mark.parametrize("classes", [["-1", "0", "1"], ["0.5", "1.5", "15"]])
def test_signs_and_decimal_points_distinguish_numeric_classes(classes):
    assert read_diagonal(classes, ["id", *(f"p_{name}" for name in classes)]) == {"kind": classes}


def test_confidences_without_header_require_declared_order(read_dataset):
    schemes = read_dataset(TABLE_MANIFEST, LABEL_FILES).schemes
    restored_schemes = [deserialize_scheme(serialize_scheme(scheme)) for scheme in schemes]
    for candidates in (schemes, restored_schemes):
        error = capture_input_error("q1,0.8,0.1,0.1", ids=["q1"], schemes=candidates)
        assert_problem(error, "missing_class_header", "line 1", "image_id,cat,dog,emu")


def test_declared_class_order_is_applied_and_reported(read_dataset):
    manifest = TABLE_MANIFEST + '[[schemes]]\nname = "label"\nclasses = ["emu", "cat", "dog"]'
    (scheme,) = read_dataset(manifest, LABEL_FILES).schemes
    run = read_run(
        "q1,0.8,0.1,0.1", ids=["q1"], schemes=[deserialize_scheme(serialize_scheme(scheme))]
    )
    assert to_lists(run.columns) == {"label": ["emu"]}
    assert "class order 'emu', 'cat' and 'dog'" in str(run.readings[0])


def test_irma_class_order_is_reported():
    (reading,) = read_run("1877 0.9" + " 0.1" * 56, ids=["1877"]).readings
    assert "class order 1 to 57" in str(reading)


@pytest.mark.parametrize("text", ["a 1 0.9\nb 0 0.8\n", "a 1 1\nb 0 1\n"])
def test_label_with_confidence_is_not_read_as_two_confidences(text):
    schemes = [FlatScheme("sick", ["0", "1"])]
    assert read_run_labels(text, ids=["a", "b"], schemes=schemes) == {"sick": ["1", "0"]}


@pytest.mark.parametrize(("high", "low"), [("1", "0"), ("1.0", "0.0"), ("True", "False")])
@pytest.mark.parametrize("classes", [["x", "y"], ["0", "1", "2"], TREES])
def test_one_hot_truth_is_read(classes, high, low):
    table = format_rows([["image", *classes], *build_rows(len(classes), high, low)])
    truth = read_truth(table, schemes=[FlatScheme("kind", classes[::-1])])
    assert to_lists(truth.columns) == {"kind": classes}


def test_one_hot_truth_supports_clutter_and_several_schemes():
    schemes = [*FINDINGS, FlatScheme("eye", ["left", "right"])]
    table = "ID,Normal,Diabetes,Glaucoma,Unclear,left,right\nx,0,0,0,1,0,1\ny,0,1,0,0,1,0"
    assert to_lists(read_truth(table, schemes=schemes).columns) == {
        "dx": ["Unclear", "Diabetes"],
        "eye": ["right", "left"],
    }


@pytest.mark.parametrize(
    ("values", "code", "parts"),
    [
        ("0,1,1", "multiple_positive_classes", ["'Diabetes' and 'Glaucoma'"]),
        ("0,0,0", "no_positive_class", []),
        ("0,0.7,0.3", "invalid_one_hot_value", ["'0.7'"]),
        ("-1,1,0", "invalid_one_hot_value", ["'-1'"]),
        (",1,0", "invalid_one_hot_value", ["''"]),
    ],
)
def test_invalid_one_hot_row_is_rejected(values, code, parts):
    table = f"ID,Normal,Diabetes,Glaucoma\ny,1,0,0\nx,{values}"
    error = capture_input_error(table, reader=read_truth, schemes=FINDINGS)
    assert_problem(error, code, "line 3:", "'x'", *parts)


@pytest.mark.parametrize(
    ("schemes", "code"),
    [("", "ambiguous_label_column"), ('[[schemes]]\nname = "dx"', "column_not_found")],
)
def test_undeclared_one_hot_columns_are_suggested_in_error(read_dataset, schemes, code):
    files = {"a.csv": "image,MEL,NV,age\n1,1.0,0.0,50\n2,0.0,1.0,60", "b.csv": "image\n3"}
    error = capture_input_error(TABLE_MANIFEST + schemes, files, reader=read_dataset)
    assert_problem(error, code, "'MEL' and 'NV'", "One-hot")
