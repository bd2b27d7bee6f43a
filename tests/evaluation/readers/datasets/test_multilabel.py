"""Multi-label and ordinal schemes, and the metrics that a manifest declares."""

import pytest

from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import raises_problem
from tests.helpers.manifests import read_dataset

MULTILABEL = {"multilabel": True}


@pytest.mark.parametrize(
    "table",
    [
        "image,label\n1,b;a\n2,\n3,c\n",
        "image,label\n1,a b\n2,\n3,c\n",
        'image,label\n1,"[a, b]"\n2,[]\n3,[c]\n',
        "image,a,b,c\n1,1,1,0\n2,0,0,0\n3,0,0,1\n",
    ],
)
def test_undeclared_classes_are_inferred(tmp_path, table):
    dataset = read_dataset(tmp_path, {"truth.csv": table}, scheme=MULTILABEL)
    assert dataset.schemes[0].classes == ("a", "b", "c")
    assert dataset.test.labels["label"].tolist() == ["a;b", "", "c"]


@pytest.mark.parametrize("cell", ["", "NaN", "-1"])
def test_invalid_cell_does_not_drop_its_class(tmp_path, cell):
    files = {"truth.csv": f"image,a,b,c\n1,1,1,0\n2,0,{cell},0\n3,0,0,1\n"}
    with pytest.raises(InputError) as error:
        read_dataset(tmp_path, files, scheme=MULTILABEL)
    assert [problem.line for problem in error.value.problems] == [3]


def test_binary_attribute_column_is_not_a_class(tmp_path):
    files = {"truth.csv": "image,smoker,a,b\n1,1,1,1\n2,0,0,1\n"}
    dataset = read_dataset(
        tmp_path, files, scheme=MULTILABEL, phase={"subgroup_columns": ["smoker"]}
    )
    assert dataset.schemes[0].classes == ("a", "b")


def test_label_sets_are_closed_under_a_hierarchy(tmp_path):
    files = {
        "truth.csv": "image,label\n1,cat;oak\n2,animal\n",
        "tree.csv": "parent,child\nanimal,cat\nanimal,dog\nplant,oak\n",
    }
    dataset = read_dataset(tmp_path, files, scheme=MULTILABEL | {"hierarchy": "tree.csv"})
    assert dataset.test.labels["label"].tolist() == ["animal;animal/cat;plant;plant/oak", "animal"]


def test_multilabel_scheme_cannot_have_clutter(tmp_path):
    files = {"truth.csv": "image,label\n1,a\n2,b\n"}
    with raises_problem("invalid_multilabel_options"):
        read_dataset(tmp_path, files, scheme=MULTILABEL | {"clutter": "none"})


def test_inferred_numbers_are_ordered_by_value(tmp_path):
    files = {"truth.csv": "image,label\n1,10\n2,-1\n3,2\n4,0.5\n"}
    assert read_dataset(tmp_path, files).schemes[0].classes == ("-1", "0.5", "2", "10")


def test_ordinal_metric_needs_named_classes_in_order(tmp_path):
    files = {"truth.csv": "image,label\n1,none\n2,severe\n3,mild\n"}
    scheme, classes = {"metrics": ["cohen_kappa:weights=quadratic"]}, ("none", "mild", "severe")
    with raises_problem("invalid_metric_parameter"):
        read_dataset(tmp_path, files, scheme=scheme)
    dataset = read_dataset(tmp_path, files, scheme=scheme | {"classes": classes})
    assert dataset.schemes[0].classes == classes


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"scheme": {"metrics": ["auroc2"]}}, "unknown_metric"),
        ({"ranking": {"terms": {"label/f1": 1}}}, "unknown_ranking_metric"),
        ({"phases": []}, "no_splits"),
    ],
)
def test_invalid_manifest_is_named(tmp_path, options, code):
    with raises_problem(code, match="challenge.toml"):
        read_dataset(tmp_path, {"truth.csv": "image,label\n1,a\n2,b\n"}, **options)
