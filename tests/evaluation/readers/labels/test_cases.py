"""Runs with a line per case, and tables with attribute columns."""

import pytest

from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.run_files import (
    assert_problem,
    capture_input_error,
    read_prediction,
    read_run,
    read_truth,
)

CANCER = FlatScheme("cancer", "01")
OPTIONS = {"ids": ["1", "2", "3"], "cases": ["7_R", "7_L", "7_R"]}


@pytest.mark.parametrize(
    "text",
    [
        "prediction_id,cancer\n7_L,0.2\n7_R,0.9",
        "7_L,0.2\n7_R,0.9",
        "image_id,prediction_id,cancer\n2,7_L,0.2\n1,7_R,0.9",
    ],
)
def test_line_of_a_case_is_repeated_for_its_images(text):
    assert read_prediction(text, CANCER, PredictionKind.SCORES, **OPTIONS) == {"1": [0.9, 0.2, 0.9]}


def test_subset_has_all_images_of_the_listed_cases():
    run = read_run("7_R,1", schemes=[CANCER], subset=True, **OPTIONS)
    assert (run.image_indexes.tolist(), run.columns["cancer"].tolist()) == ([0, 2], ["1", "1"])


@pytest.mark.parametrize(
    ("text", "code", "part"),
    [
        ("7_R,1", "missing_image_id", "case '7_L'"),
        ("7_R,1\n7_L,0\n7_R,1", "duplicate_image_id", "one line per case"),
        ("1,1\n2,0\n3,1", "no_matching_image_id", "case ids"),
    ],
)
def test_problems_name_the_case(text, code, part):
    assert_problem(capture_input_error(text, schemes=[CANCER], **OPTIONS), code, part)


@pytest.mark.parametrize(
    ("text", "attribute_names"),
    [
        ("id,photo,cancer\n7,a1,1\n7,a2,0", ["id"]),
        ("photo,name,cancer\na1,x,1\na2,x,0", ["name"]),
        ("photo,category,target\na1,x,1\na2,x,0", ["category"]),
        ("Study,cancer\na1,1\na2,0", ["Study", "cancer"]),
    ],
)
def test_attribute_columns_are_neither_ids_nor_labels(text, attribute_names):
    truth = read_truth(text, schemes=[CANCER], attribute_names=attribute_names)
    assert (truth.images.names, truth.columns["cancer"].tolist()) == (["a1", "a2"], ["1", "0"])
