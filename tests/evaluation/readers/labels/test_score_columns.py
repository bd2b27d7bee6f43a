"""Runs with a score per class."""

import pytest

from irmaboard.evaluation.prediction_columns import PredictionKind, pack_predictions
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.evaluation.run_files import (
    CODES,
    SCHEMES,
    assert_problem,
    capture_input_error,
    format_rows,
    read_prediction,
    read_run,
    to_plain_values,
)

SCORES, PROBABILITIES = PredictionKind.SCORES, PredictionKind.PROBABILITIES
PETS = FlatScheme("pet", ["cat", "dog", "eel"])
FINDINGS = MultiLabelScheme("findings", ["cat", "dog", "eel"])
PATHS = ["animal/cat", "animal/dog", "plant"]
EXPECTED = {"cat": [0.7, 0.0], "dog": [0.2, 0.25], "eel": [0.1, 0.75]}
RUN = "id,cat,dog,eel\na1,0.7,0.2,0.1\na2,0,0.25,0.75\n"


@pytest.mark.parametrize("scheme", [PETS, FINDINGS])
@pytest.mark.parametrize(
    "text",
    [
        RUN,
        "eel,image,cat,dog\n0.75,a2,0,0.25\n0.1,a1,0.7,0.2\n",
        "a1,0.7,0.2,0.1\na2,0,0.25,0.75\n",
        "Study;prob_cat;prob_dog;prob_eel\na1;0,7;0,2;0,1\na2;-0,0;0,25;0,75\n",
        "scan,u,v,w,x,cat,dog,eel\na1,1,1,1,1,0.7,0.2,0.1\na2,1,1,1,1,0,0.25,0.75\n",
    ],
)
def test_every_layout_gives_the_same_stored_scores(scheme, text):
    first, second = (
        read_run(content, ids=["a1", "a2"], schemes=[scheme], kind=SCORES).predictions
        for content in (text, RUN)
    )
    assert to_plain_values(first[scheme.name]) == EXPECTED
    assert pack_predictions(first) == pack_predictions(second)


@pytest.mark.parametrize(
    ("scheme", "kind", "expected"),
    [
        (PETS, None, ["cat", "eel"]),
        (PETS, PredictionKind.RANKED_LABELS, EXPECTED),
        (FINDINGS, None, EXPECTED),
    ],
)
def test_scores_are_kept_only_if_a_metric_can_use_them(scheme, kind, expected):
    assert read_prediction(RUN, scheme, kind) == expected


def test_rank_metrics_accept_any_finite_score():
    scores = read_prediction("id,cat,dog,eel\na1,0,0,0\na2,-3,2.4,1e9", PETS, SCORES)
    assert scores == {"cat": [0, -3], "dog": [0, 2.4], "eel": [0, 1e9]}


@pytest.mark.parametrize("cell", ["1.01", "-0.1"])
def test_probability_outside_the_unit_interval_is_rejected(cell):
    error = capture_input_error(
        RUN.replace("0.25", cell), PETS, PROBABILITIES, reader=read_prediction
    )
    assert_problem(error, "probability_out_of_range", "line 3", "column 'dog'", cell)


@pytest.mark.parametrize(
    ("scheme", "kind"), [(PETS, SCORES), (PETS, PROBABILITIES), (FINDINGS, None)]
)
@pytest.mark.parametrize("cell", ["nan", "inf", "-inf", "1e999", "", "NA"])
def test_non_finite_score_is_rejected_with_line_and_column(scheme, kind, cell):
    error = capture_input_error(RUN.replace("0.25", cell), scheme, kind, reader=read_prediction)
    assert_problem(error, "invalid_confidence", "line 3", "column 'dog'")


def test_logarithm_of_zero_is_accepted_if_only_the_highest_score_counts():
    assert read_prediction("id,cat,dog,eel\na1,-inf,0,-inf\na2,-2,-3,-1", PETS) == ["dog", "eel"]


@pytest.mark.parametrize("cells", ["inf,1,1", "-inf,-inf,-inf"])
def test_infinite_highest_score_is_rejected(cells):
    error = capture_input_error(
        f"id,cat,dog,eel\na1,1,2,3\na2,{cells}", PETS, reader=read_prediction
    )
    assert_problem(error, "invalid_confidence", "line 3", "class cat")


def test_column_is_numbered_if_there_is_no_header():
    error = capture_input_error("a1,.5,.2,.3\na2,.5,nan,.3", PETS, SCORES, reader=read_prediction)
    assert_problem(error, "invalid_confidence", "line 2", "column 3")


def test_labels_are_rejected_if_several_classes_need_scores():
    error = capture_input_error("id,pet\na1,cat\na2,dog", PETS, SCORES, reader=read_prediction)
    assert_problem(error, "scores_required", "image_id,cat,dog,eel")


@pytest.mark.parametrize(("label", "is_accepted"), [("eel", True), ("dog", False)])
def test_label_column_beside_scores_must_agree_with_them(label, is_accepted):
    text = f"id,label,cat,dog,eel\na1,cat,0.7,0.2,0.1\na2,{label},0,0.25,0.75\n"
    if is_accepted:
        assert read_prediction(text, PETS, SCORES) == EXPECTED
    else:
        error = capture_input_error(text, PETS, SCORES, reader=read_prediction)
        assert_problem(error, "conflicting_prediction_columns", "line 3")


def test_row_numbers_are_the_ids_of_a_table_without_header():
    scores = read_prediction("0,1,0,0\n1,0,0,1\n2,0,1,0", FlatScheme("y", "012"), SCORES, ids="012")
    assert scores == {"0": [1, 0, 0], "1": [0, 0, 1], "2": [0, 1, 0]}


def test_minus_one_is_a_class_column():
    scores = read_prediction("id,1,0,-1\na1,1,2,3\na2,4,5,6", FlatScheme("y", [-1, 0, 1]), SCORES)
    assert scores == {"-1": [3, 6], "0": [2, 5], "1": [1, 4]}


def test_inner_node_without_a_column_gets_the_maximum_of_its_descendants():
    scheme = MultiLabelScheme("taxa", PATHS, flat=False)
    scores = read_prediction("id,cat,dog,plant\na1,.6,.3,.1\na2,.1,.2,.9", scheme, SCORES)
    assert list(scores) == list(scheme.classes)
    assert scores["animal"] == [0.6, 0.2]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("a1,.9,.6,.3,.1\na2,.3,.1,.2,.7", ["animal/cat", "plant"]),
        ("a1,.5,.2,.2,.1\na2,.1,.1,.7,.1", ["animal", "animal/dog"]),
    ],
)
def test_inner_node_is_predicted_only_if_scores_are_not_cumulative(rows, expected):
    text = f"id,animal,animal/cat,animal/dog,plant\n{rows}"
    assert read_prediction(text, TreeScheme("taxa", PATHS)) == expected


@pytest.mark.parametrize("header", [CODES, [f"X{code.replace('-', '.')}" for code in CODES]])
def test_scores_in_a_code_scheme_are_read(header):
    text = format_rows([["image_id", *header], ["a1", 0.5, 0.3, 0.2], ["a2", 0.1, 0.2, 0.7]])
    assert read_prediction(text, SCHEMES[3]) == [CODES[0], CODES[2]]
    assert read_prediction(text, SCHEMES[3], SCORES)[CODES[1]] == [0.3, 0.2]


@pytest.mark.parametrize(
    "files",
    [
        "id,grade_0,grade_1,grade_2,cat,dog,eel\na1,1,2,3,0.7,0.2,0.1\na2,4,5,6,0,0.25,0.75",
        "id,0,1,2,cat,dog,eel\na1,1,2,3,0.7,0.2,0.1\na2,4,5,6,0,0.25,0.75",
        {"first.csv": RUN, "second.csv": "id,0,1,2\na1,1,2,3\na2,4,5,6"},
    ],
)
def test_several_schemes_have_scores(files):
    run = read_run(
        files, ids=["a1", "a2"], schemes=[FlatScheme("grade", "012"), FINDINGS], kind=SCORES
    )
    assert to_plain_values(run.predictions["grade"]) == {"0": [1, 4], "1": [2, 5], "2": [3, 6]}
    assert to_plain_values(run.predictions["findings"]) == EXPECTED


def test_missing_class_is_reported_beside_another_scheme():
    schemes = [FlatScheme("risk", "01"), FINDINGS]
    error = capture_input_error(
        "id,risk,cat,dog\na1,.5,.5,.5", ids=["a1"], schemes=schemes, kind=SCORES
    )
    assert_problem(error, "missing_class_column", "'eel'")


def test_run_limits_admit_a_wide_score_table_and_reject_a_longer_one():
    scheme = MultiLabelScheme("concepts", [f"C{n}" for n in range(1200)])
    ids = [f"a{n}" for n in range(250)]
    rows = [["id", *scheme.classes], *([image_id, *["0.25"] * 1200] for image_id in ids)]
    assert len(read_prediction(format_rows(rows), scheme, SCORES, ids=ids)) == 1200
    error = capture_input_error(
        format_rows(rows * 3), scheme, SCORES, ids=ids, reader=read_prediction
    )
    assert_problem(error, "too_many_cells")
