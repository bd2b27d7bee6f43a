"""Runs with ranked classes, and with a class and its confidence."""

import pytest

from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.run_files import (
    assert_problem,
    capture_input_error,
    format_rows,
    read_prediction,
)

RANKED = PredictionKind.RANKED_LABELS
NUMBERS = FlatScheme("species", range(-1, 20))


@pytest.mark.parametrize(
    "text",
    [
        "id,predicted\na1,1 0 -1\na2,7 12 3",
        "id,predicted\na1,1 0 1 -1\na2,7 12 3 7",
        'id,predicted\na1,"1,0,-1"\na2,"[7, 12, 3]"',
        "a1,1;0;-1\na2,7;12;3",
        "a1 1 0 -1\na2 7 12 3",
        "id,top3,top1,top2,score1\na1,-1,1,0,0.5\na2,3,7,12,0.5",
        "id,pred_0,pred_1,pred_2\na1,1,0,-1\na2,7,12,3",
    ],
)
def test_every_layout_gives_the_same_ranking(text):
    assert read_prediction(text, NUMBERS, RANKED) == [["1", "0", "-1"], ["7", "12", "3"]]


@pytest.mark.parametrize("text", ["id,predicted\na1,4\na2,5 6", "a1,4\na2,5,6"])
def test_lists_may_differ_in_length(text):
    assert read_prediction(text, NUMBERS, RANKED) == [["4"], ["5", "6"]]


def test_row_numbers_stay_the_ids_before_unique_classes():
    assert read_prediction("1,7,8\n2,9,8", NUMBERS, RANKED, ids="12") == [["7", "8"], ["9", "8"]]


def test_ranking_of_all_classes_is_not_a_header():
    scheme = FlatScheme("pet", ["cat", "dog"])
    lists = read_prediction("rex,dog,cat\ntom,cat,dog", scheme, RANKED, ids=["rex", "tom"])
    assert lists == [["dog", "cat"], ["cat", "dog"]]


def test_label_metric_gets_the_first_class():
    assert read_prediction("id,predicted\na1,4 5\na2,6 7", NUMBERS) == ["4", "6"]


@pytest.mark.parametrize(
    ("cell", "kind", "code"),
    [
        ("5 99", RANKED, "unknown_class"),
        ("", RANKED, "empty_label"),
        ("5 6 7", None, "unknown_class"),
    ],
)
def test_invalid_list_is_rejected(cell, kind, code):
    error = capture_input_error(
        f"id,predicted\na1,1 2\na2,{cell}", NUMBERS, kind, reader=read_prediction
    )
    assert_problem(error, code, "line 3")


def test_one_long_list_cannot_exceed_the_cell_limit():
    ids = [f"a{n}" for n in range(20)]
    rows = [["id", "predicted"], *([image_id, "1"] for image_id in ids)]
    rows[1][1] = " ".join(NUMBERS.classes)
    error = capture_input_error(
        format_rows(rows), NUMBERS, RANKED, ids=ids, cells=100, reader=read_prediction
    )
    assert_problem(error, "too_many_cells")


@pytest.mark.parametrize("kind", [None, RANKED])
def test_confidence_after_a_class_is_not_scored(kind):
    scheme = FlatScheme("modality", ["CT", "MR", "US"])
    assert read_prediction("a1 CT 0.93\na2 US 1", scheme, kind) == ["CT", "US"]


def test_missing_confidence_does_not_matter():
    scheme = FlatScheme("modality", ["CT", "MR", "US"])
    labels = read_prediction("1,CT,0.9\n2,US,nan\n3,MR,0.5", scheme, ids="123")
    assert labels == ["CT", "US", "MR"]
