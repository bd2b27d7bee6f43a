"""A run is rejected if another column could be the prediction and would score differently."""

import pytest

from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.run_files import (
    IDS,
    TRUE_ROWS,
    assert_problem,
    capture_input_error,
    format_rows,
    read_run_labels,
    read_truth,
    to_lists,
)

TREES, DIGITS = ["oak", "elm"], list("0123456789")


def read_columns(columns, classes=TREES, reader=read_run_labels):
    rows = list(zip(*columns.values(), strict=True))
    ids = [f"q{index}" for index in range(len(rows))]
    table = format_rows(
        [["image_id", *columns], *([i, *row] for i, row in zip(ids, rows, strict=True))]
    )
    return reader(table, ids=ids, schemes=[FlatScheme("label", classes)])


@pytest.mark.parametrize("classes", [TREES, ["0", "1"]])
@pytest.mark.parametrize(
    "name",
    ["prediction", "y_pred", "Predicted Class", "yHat", "model_output", "guess", "top1", "label.1"],
)
def test_label_with_different_prediction_column_is_rejected(name, classes):
    error = read_columns({"label": classes, name: [classes[0]] * 2}, classes, capture_input_error)
    assert_problem(
        error, "conflicting_prediction_columns", "line 1", "'label'", f"'{name}'", "line 3"
    )


@pytest.mark.parametrize("name", ["pred", "argmax"])
def test_prediction_column_of_class_indexes_conflicts(name):
    error = read_columns({"label": TREES, name: [1, 0]}, reader=capture_input_error)
    assert_problem(error, "conflicting_prediction_columns", f"'{name}'")


def test_second_column_of_class_names_conflicts():
    error = read_columns({"label": TREES, "resnet": TREES[::-1]}, reader=capture_input_error)
    assert_problem(error, "conflicting_prediction_columns", "'resnet'")


def test_numeric_column_conflicts_only_if_dependent_on_labels():
    labels, folds = DIGITS * 10, sorted(DIGITS * 10)
    assert read_columns({"label": labels, "fold": folds}, DIGITS) == {"label": labels}
    columns = {"label": labels, "resnet": labels[:60] + folds[60:]}
    error = read_columns(columns, DIGITS, capture_input_error)
    assert_problem(error, "conflicting_prediction_columns", "'resnet'")


@pytest.mark.parametrize(
    "columns",
    [
        {"prediction": ["OAK", "Elm"]},
        {"true_label": TREES[::-1]},
        {"second_guess": TREES[::-1]},
        {"pred_score": [0.9, 0.8], "model": ["vit", "vit"]},
        {"oak": [0.9, 0.5], "elm": [0.1, 0.5]},
    ],
)
def test_consistent_or_unrelated_columns_are_ignored(columns):
    assert read_columns({"label": TREES, **columns}) == {"label": TREES}


def test_label_that_contradicts_confidences_is_rejected():
    columns = {"label": TREES, "p_oak": [0.9, 0.8], "p_elm": [0.1, 0.2]}
    error = read_columns(columns, reader=capture_input_error)
    assert_problem(
        error, "conflicting_prediction_columns", "'label'", "confidence columns", "line 3"
    )


def test_extra_irma_code_columns_do_not_conflict():
    rows = [[row[0], row[4], row[3], row[3]] for row in TRUE_ROWS]
    table = format_rows([["image_id", "08_irma_code", "irma_code", "06_irma_code"], *rows])
    assert read_run_labels(table, ids=IDS) == {"2008": [row[4] for row in TRUE_ROWS]}


def test_truth_ignores_prediction_and_confidence_columns():
    table = "id,label,prediction,oak,elm\nq1,oak,elm,0.1,0.9"
    truth = read_truth(table, schemes=[FlatScheme("label", TREES)])
    assert to_lists(truth.columns) == {"label": ["oak"]}
