"""Inference of schemes and classes from an organizer's label table."""

import pytest

from irmaboard.evaluation.csv_writer import build_label_csv
from tests.evaluation.dataset_files import TABLE_MANIFEST
from tests.evaluation.run_files import assert_problem, capture_input_error, read_run_labels


@pytest.mark.parametrize("header", ["photo,label", "image,class", "fname,label"])
@pytest.mark.parametrize("ids", ["abcde", "12345"])
def test_class_can_be_named_like_a_column(read_dataset, header, ids):
    classes = ["name", "text", "label", "image", "class"]
    rows = "".join(f"{name},{label}\n" for name, label in zip(ids, classes, strict=True))
    dataset = read_dataset(
        TABLE_MANIFEST, {"a.csv": f"{header}\n{rows}", "b.csv": f"{header}\nx,label\ny,name"}
    )
    assert [labels.tolist() for labels in dataset.train.labels.values()] == [classes]
    assert dataset.test.ids == ["x", "y"]


@pytest.mark.parametrize(
    "header", ["isic_id,dx", "My table\nBild,Größe", "Image Index,Finding Labels"]
)
def test_header_can_have_arbitrary_names(read_dataset, header):
    dataset = read_dataset(
        TABLE_MANIFEST, {"a.csv": f"{header}\nI_1,x\nI_2,y", "b.csv": f"{header}\nI_3,x"}
    )
    assert (dataset.schemes[0].name, dataset.train.ids) == (header.split(",")[1], ["I_1", "I_2"])


def test_classes_are_inferred_from_normalized_training_labels(read_dataset):
    manifest = TABLE_MANIFEST + '[[schemes]]\nname = "kind"\nclutter = "none"'
    files = {"a.csv": "id,age,kind\na,1,10\nb,2,2.0\nc,3,2.0\nd,4,None", "b.csv": "Kind;ID\n02;x"}
    dataset = read_dataset(manifest, files)
    assert dataset.schemes[0].classes == ("2", "10")
    assert dataset.train.labels["kind"].tolist() == ["10", "2", "2", "none"]
    assert dataset.test.labels["kind"].tolist() == ["2"]


@pytest.mark.parametrize(
    ("training_table", "code", "parts"),
    [
        ("id,label\n1,cat\n2,Cat", "inconsistent_class_spelling", ["'cat'", "'Cat'"]),
        ("id,label\n1,250\n2,250.0\n3,cat", "inconsistent_class_spelling", ["'250.0'"]),
        ("id,label\n1,cat", "too_few_classes", ["a.csv"]),
        ("id,label\n1,cat\n2,=A1", "invalid_class_name", ["'=A1'"]),
        ("id,label,age\n1,cat,3", "ambiguous_label_column", ["'age'", "[[schemes]]"]),
        ("1,cat\n2,dog", "missing_header", ["a.csv"]),
        ("id,label\n1,dog\n2,cow", "unknown_class", ["b.csv", "'cat'"]),
        ("id,total\n1,cat", "invalid_scheme_name", ["'total'"]),
    ],
)
def test_invalid_label_table_is_rejected(read_dataset, training_table, code, parts):
    files = {"a.csv": training_table, "b.csv": "id,label\n9,cat"}
    assert_problem(capture_input_error(TABLE_MANIFEST, files, reader=read_dataset), code, *parts)


@pytest.mark.parametrize(
    ("header", "scheme_name"),
    [("Image,Id", "Id"), ("photo,name", "name"), ("filename,name", "name"), ("photo,Id", "Id")],
)
def test_label_column_can_have_an_id_column_name(read_dataset, header, scheme_name):
    files = {"a.csv": f"{header}\nt1.jpg,x\nt2.jpg,y", "b.csv": f"{header}\nq1.jpg,y"}
    dataset = read_dataset(TABLE_MANIFEST, files)
    assert (dataset.test.ids, dataset.test.labels[scheme_name].tolist()) == (["q1.jpg"], ["y"])
    exported_table = build_label_csv(dataset.test.ids, dataset.test.labels)
    assert read_run_labels(exported_table, ids=["q1.jpg"], schemes=dataset.schemes) == {
        scheme_name: ["y"]
    }


@pytest.mark.parametrize("first_row", ["rex,image", "rex,label", "rex,cat"])
def test_first_data_row_is_not_selected_as_header(read_dataset, first_row):
    files = {"a.csv": f"photo,kind\n{first_row}\nt2,text\nt3,dog", "b.csv": "photo,kind\nq1,dog"}
    error = capture_input_error(TABLE_MANIFEST, files, reader=read_dataset)
    assert_problem(error, "missing_header", "a.csv")
