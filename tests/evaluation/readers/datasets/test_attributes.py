"""The case, weight, metadata and subgroup columns of a label table."""

import pytest

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from tests.helpers.errors import raises_problem
from tests.helpers.manifests import read_dataset, write_dataset

TABLE = """study,image,label,share,view,sex
s2,3,dog,0,front,NA
s1,1,cat,2.5,front,f
s1,2,cat,2.5,side,f
"""
COLUMNS = {
    "case_column": "study",
    "weight_column": "share",
    "metadata_columns": ["view"],
    "subgroup_columns": ["sex"],
}


def read_attributes(directory, table=TABLE, **columns):
    return read_dataset(directory, {"truth.csv": table}, phase=COLUMNS | columns).test.attributes


def test_attributes_follow_the_sorted_ids(tmp_path):
    assert read_attributes(tmp_path).to_json() == {
        "cases": ["s1", "s1", "s2"],
        "weights": [2.5, 2.5, 0],
        "metadata": {"view": ["front", "side", "front"]},
        "subgroups": {"sex": ["f", "f", ""]},
    }


def test_weights_may_have_decimal_commas(tmp_path):
    table = TABLE.replace(",", ";").replace("2.5", "2,5")
    assert read_attributes(tmp_path, table).weights == [2.5, 2.5, 0]


def test_spellings_of_a_numeric_case_are_rejected(tmp_path):
    table = TABLE.replace("s1,1", "7,1").replace("s1,2", "7.0,2")
    with raises_problem("inconsistent_case_spelling"):
        read_attributes(tmp_path, table)


@pytest.mark.parametrize("row", ["dog,2.5,side,f", "cat,1,side,f", "cat,2.5,side,m"])
def test_images_of_a_case_must_agree(tmp_path, row):
    with raises_problem("inconsistent_case", match="'s1'"):
        read_attributes(tmp_path, TABLE.replace("cat,2.5,side,f", row))


def test_public_column_cannot_divide_a_case(tmp_path):
    table = "image,label,study,open\n1,cat,a,1\n2,cat,a,0\n3,dog,b,0\n"
    phase = {"case_column": "study", "public_column": "open"}
    with raises_problem("inconsistent_case"):
        read_dataset(tmp_path, {"truth.csv": table}, phase=phase)


def test_empty_case_is_rejected(tmp_path):
    with raises_problem("empty_case"):
        read_attributes(tmp_path, TABLE.replace("s2", "NA"))


@pytest.mark.parametrize("weight", ["-1", "inf", "nan", "", "heavy"])
def test_invalid_weight_is_rejected(tmp_path, weight):
    with raises_problem("invalid_weight", match="'3'"):
        read_attributes(tmp_path, TABLE.replace("dog,0", f"dog,{weight}"))


def test_some_weight_must_be_positive(tmp_path):
    with raises_problem("all_weights_zero"):
        read_attributes(tmp_path, TABLE.replace("2.5", "0"))


@pytest.mark.parametrize(
    ("name", "code"), [("share", "secret_column_served"), ("age", "column_not_found")]
)
def test_invalid_metadata_column_is_rejected(tmp_path, name, code):
    with raises_problem(code):
        read_attributes(tmp_path, metadata_columns=[name])


def test_label_column_cannot_be_metadata(tmp_path):
    with raises_problem("reserved_attribute_column"):
        read_attributes(tmp_path, metadata_columns=["Label"])


@pytest.mark.parametrize(
    ("labels", "is_multilabel"), [(("a", "b", "a", "b"), False), (("a", "b", "a;b", ""), True)]
)
def test_metadata_that_give_the_labels_are_rejected(tmp_path, labels, is_multilabel):
    rows = [f"{row},{labels[row % 4]},ward {row % 2}" for row in range(40)]
    with raises_problem("metadata_leaks_labels"):
        read_dataset(
            tmp_path,
            {"truth.csv": "\n".join(["image,label,ward", *rows])},
            scheme={"multilabel": is_multilabel},
            phase={"metadata_columns": ["ward"]},
        )


def test_secret_columns_are_not_needed_without_the_truth(tmp_path):
    files = {"truth.csv": "image,study,view\n1,s1,front\n2,s1,side\n"}
    write_dataset(tmp_path, files, scheme={"classes": ["cat", "dog"]}, phase=COLUMNS)
    with open_dataset(tmp_path, Limits(), with_truth=False) as dataset:
        assert dataset.test.attributes.to_json().keys() == {"cases", "metadata"}
