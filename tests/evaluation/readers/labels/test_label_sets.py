"""Truth and runs in a multi-label scheme."""

import pytest

from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from tests.evaluation.run_files import (
    assert_problem,
    capture_input_error,
    read_prediction,
    read_truth,
)

FINDINGS = MultiLabelScheme("findings", ["Edema", "Pleural Effusion", "Mass"])
IDS = ["a1", "a2", "scan 3.png"]
EXPECTED = ["Edema;Pleural Effusion", "Mass", ""]
TABLES = [
    "id,findings\na1,Pleural Effusion;Edema\na2,Mass\nscan 3.png,\n",
    "case_id,terms\na1,pleural effusion edema\na2,Mass \nscan 3.png,[]\n",
    "a1,Edema,Pleural Effusion\na2,Mass\nscan 3.png,\n",
    "id,Mass,Edema,Pleural Effusion,Age\na1,0,1,1,7\na2,1,0,0,8\nscan 3.png,0,0,0,9\n",
    "id,Mass,Edema,Pleural.Effusion\na1,False,True,True\na2,True,False,False\n"
    "scan 3.png,False,False,False\n",
    "a1,1,1,0\na2,0,0,1\nscan 3.png,0,0,0\n",
]


@pytest.mark.parametrize("text", TABLES)
def test_every_layout_gives_the_same_run(text):
    assert read_prediction(text, FINDINGS, ids=IDS) == EXPECTED


@pytest.mark.parametrize("text", TABLES)
def test_every_layout_gives_the_same_truth(text):
    truth = read_truth(text, schemes=[FINDINGS])
    assert (truth.images.names, truth.columns["findings"].tolist()) == (IDS, EXPECTED)


def test_run_of_empty_sets_is_read():
    assert read_prediction("id,findings\na1,\na2,\n", FINDINGS) == ["", ""]


def test_sets_become_scores_of_zero_and_one():
    scores = read_prediction(TABLES[0], FINDINGS, PredictionKind.PROBABILITIES, ids=IDS)
    assert scores == {"Edema": [1, 0, 0], "Pleural Effusion": [1, 0, 0], "Mass": [0, 1, 0]}


@pytest.mark.parametrize("text", ["id,taxa\na1,cat\n", "id,animal,cat,dog,plant\na1,0,1,0,0\n"])
def test_truth_in_a_tree_is_closed_upwards(text):
    scheme = MultiLabelScheme("taxa", ["animal/cat", "animal/dog", "plant"], flat=False)
    assert read_truth(text, schemes=[scheme]).columns["taxa"].tolist() == ["animal;animal/cat"]


@pytest.mark.parametrize("cell", ["-1", "0.5", ""])
def test_multi_hot_truth_is_zero_or_one(cell):
    text = f"id,Edema,Mass,Pleural Effusion\na1,1,0,0\na2,1,{cell},0"
    error = capture_input_error(text, schemes=[FINDINGS], reader=read_truth)
    assert_problem(error, "invalid_one_hot_value", "line 3", "Mass")


def test_unknown_item_is_named():
    text = "id,findings\na1,Mass\na2,Pleural Effusion Hernia"
    error = capture_input_error(text, FINDINGS, reader=read_prediction)
    assert_problem(error, "unknown_class", "line 3", "'Hernia'")
