"""Consistency of the training and test splits, and leaks of the test labels."""

from tests.evaluation.dataset_files import TABLE_MANIFEST
from tests.evaluation.run_files import assert_problem, capture_input_error


def test_image_in_both_splits_is_rejected(read_dataset):
    files = {"a.csv": "id,label\n9,cat\n2,dog", "b.csv": "id,label\n9,cat"}
    error = capture_input_error(TABLE_MANIFEST, files, reader=read_dataset)
    assert_problem(error, "image_in_both_splits", "b.csv", "'9'")


def test_feature_that_encodes_test_labels_is_rejected(read_dataset):
    manifest = TABLE_MANIFEST.replace("labels", 'features = "f.csv"\nlabels')
    files = {
        "a.csv": "id,label\n8,a\n9,b",
        "b.csv": "id,label\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(8)),
        "f.csv": "id,x,y\n" + "".join(f"{i},{i / 3},{i % 2}\n" for i in range(10)),
    }
    error = capture_input_error(manifest, files, reader=read_dataset)
    assert_problem(error, "feature_leaks_labels", "f.csv", "feature 2")


def test_feature_columns_are_aligned_by_name(read_dataset):
    manifest = (
        TABLE_MANIFEST.replace('"a.csv"', '"a.csv"\nfeatures = "f.csv"') + 'features = "g.csv"'
    )
    files = {"a.csv": "id,label\n1,cat\n2,dog", "b.csv": "id,label\n3,cat"}
    files |= {"f.csv": "id,mean,area\n1,0.5,10\n2,0.25,20", "g.csv": "area,id,mean\n30,3,0.75"}
    assert read_dataset(manifest, files).test.features.tolist() == [[0.75, 30]]
