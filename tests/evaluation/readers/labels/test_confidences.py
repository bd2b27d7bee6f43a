"""Runs with one confidence per class, for the IRMA schemes."""

import pytest

from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.run_files import (
    IDS,
    assert_problem,
    capture_input_error,
    format_rows,
    read_run_labels,
    replace_cell,
)

PREDICTIONS = [str(1 + 7 * n % 57) for n in range(len(IDS))]
CLASSES = list(range(1, 58))


def build_rows(classes=CLASSES, high="0.93", low="0.01"):
    return [
        [image_id, *(high if str(label) == prediction else low for label in classes)]
        for image_id, prediction in zip(IDS, PREDICTIONS, strict=True)
    ]


@pytest.mark.parametrize(("count", "year"), [(57, "2005"), (116, "2006")])
def test_value_count_determines_scheme(count, year):
    assert read_run_labels(format_rows(build_rows(range(1, count + 1)), " ")) == {year: PREDICTIONS}


@pytest.mark.parametrize(
    ("high", "low"),
    [("1", "0"), ("9.3e-01", "1E-5"), ("-0.1", "-inf"), ("0,93", "0,01"), ("0", "-2")],
)
@pytest.mark.parametrize("separator", " ;\t")
def test_highest_confidence_is_predicted(high, low, separator):
    assert read_run_labels(format_rows(build_rows(high=high, low=low), separator)) == {
        "2005": PREDICTIONS
    }


def test_tie_goes_to_first_class_regardless_of_column_order():
    assert read_run_labels(format_rows(build_rows(high="0.01"))) == {"2005": ["1"] * len(IDS)}
    assert read_run_labels(format_rows([["id", *CLASSES[::-1]], *build_rows(high="0.01")])) == {
        "2005": ["1"] * len(IDS)
    }


@pytest.mark.parametrize("name", ["{}", "class_{}", "p{:02}", "{}.0", "{}_prob"])
@pytest.mark.parametrize("id_name", ["image_id", "", "radiograph"])
def test_header_determines_class_order(name, id_name):
    order = CLASSES[::-1]
    assert read_run_labels(
        format_rows([[id_name, *map(name.format, order)], *build_rows(order)])
    ) == {"2005": PREDICTIONS}


def test_id_column_can_be_last():
    table = [["image_id", *CLASSES], *build_rows()]
    assert read_run_labels(format_rows([*row[1:], row[0]] for row in table)) == {
        "2005": PREDICTIONS
    }


def test_index_column_is_not_read_as_confidence():
    indexed_rows = [[n, *row] for n, row in enumerate(build_rows())]
    assert (
        read_run_labels(format_rows(indexed_rows))
        == read_run_labels(format_rows([["", "id", *CLASSES], *indexed_rows]))
        == {"2005": PREDICTIONS}
    )


def test_header_with_missing_classes_is_rejected():
    predicted_classes = sorted(set(map(int, PREDICTIONS)))
    table = format_rows([["image_id", *predicted_classes], *build_rows(predicted_classes)])
    error = capture_input_error(table, "2005")
    assert_problem(error, "missing_class_column", "line 1", "'2', '3', '9'")
    assert "2005" in capture_input_error(table).problems[0].schemes


def test_score_columns_next_to_prediction_are_ignored():
    table = [
        ["id", "prediction", "score1", "score2"],
        *([image_id, 17, 0.9, 0.1] for image_id in IDS),
    ]
    assert read_run_labels(format_rows(table), "2005") == {"2005": ["17"] * len(IDS)}


@pytest.mark.parametrize("classes", [["cat", "dog"], ["c1", "c2"], ["1.1", "1.10"]])
def test_confidences_are_matched_to_named_classes(classes):
    table = format_rows([["id", *classes[::-1]], [1877, 0.9, 0.1]])
    assert read_run_labels(table, ids=["1877"], schemes=[FlatScheme("custom", classes)]) == {
        "custom": classes[1:]
    }


@pytest.mark.parametrize("value", ["nan", "NaN", "", "high"])
@pytest.mark.parametrize("row", [0, 35])
def test_non_numeric_confidence_is_rejected(value, row):
    error = capture_input_error(format_rows(replace_cell(build_rows(), row, 5, value)))
    assert_problem(error, "invalid_confidence", f"line {row + 1}:", f"'{value}'", "class 5")


def test_all_zero_row_is_rejected():
    error = capture_input_error(format_rows(replace_cell(build_rows(low="0"), 0, 1, "0.0")))
    assert_problem(error, "all_confidences_zero", "line 1:")


@pytest.mark.parametrize(
    ("table", "choice", "code", "parts"),
    [
        (build_rows(range(1, 57)), "", "missing_header", ["57 or 116"]),
        (build_rows(), "2006", "wrong_value_count", ["57", "2006"]),
        (build_rows(), "2007", "wrong_value_count", ["57", "2007"]),
        (replace_cell(build_rows(), 3, 57, "0.1,0.2"), "", "extra_cell", ["line 4:", "'0.2'"]),
        ([["id", *range(57)], *build_rows()], "", "unknown_class_column", ["'0'", "zero-based"]),
        ([["id", 2, *CLASSES[1:]], *build_rows()], "", "duplicate_class_column", ["'2'"]),
        ([["id", *CLASSES[:-1], 58], *build_rows()], "", "unknown_class_column", ["'58'"]),
    ],
)
def test_columns_that_do_not_match_the_classes_are_rejected(table, choice, code, parts):
    assert_problem(capture_input_error(format_rows(table), choice), code, *parts)
