"""The single column of a run in a scheme with two classes."""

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

SCORES = PredictionKind.SCORES
TARGET = FlatScheme("target", "01")
ANIMALS = FlatScheme("animal", ["cat", "dog"])


@pytest.mark.parametrize(
    ("scheme", "text", "expected"),
    [
        (TARGET, "isic_id,target\na1,0.9\na2,-4", {"1": [0.9, -4]}),
        (TARGET, "target,isic_id\n0.9,a1\n-4,a2", {"1": [0.9, -4]}),
        (TARGET, ",isic_id,target\n0,a1,0.9\n1,a2,-4", {"1": [0.9, -4]}),
        (TARGET, "a1 0.9\na2 1", {"1": [0.9, 1]}),
        (TARGET, "id,score\na1,0.9\na2,0", {"1": [0.9, 0]}),
        (TARGET, "id,target\na1,True\na2,False", {"1": [1, 0]}),
        (TARGET, "id,prob_0\na1,1\na2,0", {"0": [1, 0]}),
        (TARGET, "id,pred0\na1,1\na2,0", {"1": [1, 0]}),
        (FlatScheme("target", "10"), "id,target\na1,0.9\na2,0", {"1": [0.9, 0]}),
        (FlatScheme("target", "12"), "id,target\na1,1\na2,2", {"2": [0, 1]}),
        (FlatScheme("target", "12"), "id,target\na1,1\na2,0.2", {"2": [1, 0.2]}),
        (ANIMALS, "id,animal\na1,0.9\na2,0", {"dog": [0.9, 0]}),
        (ANIMALS, "photo_id,cat\na1,0.9\na2,0", {"cat": [0.9, 0]}),
        (ANIMALS, "id,animal\na1,cat\na2,dog", {"dog": [0, 1]}),
    ],
)
def test_column_gives_the_scores_of_one_class(scheme, text, expected):
    assert read_prediction(text, scheme, SCORES) == expected


@pytest.mark.parametrize("cells", [("0.9", "0.2"), ("True", "False"), ("1", "0")])
def test_label_metric_gets_the_more_probable_class(cells):
    assert read_prediction("id,target\na1,{}\na2,{}".format(*cells), TARGET) == ["1", "0"]


@pytest.mark.parametrize("cell", ["2", "1.5", "-1"])
def test_number_that_is_no_probability_is_an_unknown_class(cell):
    error = capture_input_error(f"id,target\na1,1\na2,{cell}", TARGET, reader=read_prediction)
    assert_problem(error, "unknown_class", "line 3")


def test_labels_in_place_of_scores_are_noted():
    run = read_run("id,target\na1,1", ids=["a1"], schemes=[TARGET], kind=SCORES)
    assert "scores of 0 and 1" in str(run.readings[0])


@pytest.mark.parametrize("cell", ["", "nan", "inf", "*"])
def test_missing_score_is_rejected(cell):
    error = capture_input_error(
        f"id,target\na1,1\na2,{cell}", TARGET, SCORES, reader=read_prediction
    )
    assert_problem(error, "invalid_confidence", "line 3", "column 'target'")


def test_score_needs_a_class_name_if_the_class_order_is_not_declared():
    scheme = FlatScheme("animal", ["cat", "dog"])
    scheme.has_declared_order = False
    error = capture_input_error("id,animal\na1,.9\na2,.1", scheme, SCORES, reader=read_prediction)
    assert_problem(error, "ambiguous_score_class")


def test_labels_are_not_scored_in_place_of_a_score_column():
    text = "id,target,probability\na1,1,0.9\na2,0,0.2"
    error = capture_input_error(text, TARGET, SCORES, reader=read_prediction)
    assert_problem(error, "conflicting_prediction_columns", "'probability'")


def test_true_labels_cannot_be_scores():
    error = capture_input_error("id,target\na1,1\na2,0.5", schemes=[TARGET], reader=read_truth)
    assert_problem(error, "unknown_class", "line 3")
