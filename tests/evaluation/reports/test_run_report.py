import pytest

from irmaboard import image_error
from irmaboard.evaluation.reports.run_report import build_run_report
from tests.evaluation.reports.example_run import CHEST, REPORT_INPUT, RUN


@pytest.fixture(scope="module")
def report():
    return build_run_report(REPORT_INPUT, RUN)


@pytest.fixture
def flat_report(report):
    return report["schemes"][0]


@pytest.fixture
def code_report(report):
    return report["schemes"][1]


@pytest.fixture
def code_score(report):
    return report["scores"][1]["score"]


def test_outcome_percentages_exclude_clutter(flat_report):
    percentages = [flat_report[key] for key in ("right", "wildcarded", "wrong")]
    assert percentages == pytest.approx([100 / 3] * 3)


def test_flat_wildcard_costs_half_and_saves_half(flat_report):
    assert flat_report["wildcards"] == {"cost": 0.5, "earned": 0.5, "zeros": None}


def test_mean_error_is_grouped_by_training_class_size(flat_report):
    groups = flat_report["sizes"]["groups"]
    assert [(group["images"], group["mean"]) for group in groups] == [(1, 1), (2, 0.25)]


def test_worst_images_are_sorted_by_descending_error(flat_report):
    assert [(row["image"], row["error"]) for row in flat_report["worst"]] == [("c", 1), ("b", 0.5)]


def test_confusion_with_largest_error_is_first(flat_report):
    assert flat_report["confusions"][0]["truth"] == "2"


def test_wildcard_prediction_has_description(flat_report):
    assert flat_report["worst"][1]["predicted_words"] == "don't know"


def test_mean_of_axis_errors_equals_score(code_report, code_score):
    assert sum(axis["error"] for axis in code_report["axes"]) / 4 == pytest.approx(code_score)


def test_errors_by_depth_and_by_node_sum_to_axis_error(code_report):
    assert len(code_report["axes"]) == 4
    for axis in code_report["axes"]:
        assert sum(filter(None, axis["by_depth"])) == pytest.approx(axis["error"])
        assert sum(node["error"] for node in axis["children"]) == pytest.approx(axis["error"])


def test_wildcard_saving_is_relative_to_wrong_character(code_report):
    wrong_error = image_error(CHEST, "1121-121-700-500")
    wildcard_error = image_error(CHEST, "1121-12*-700-500")
    assert code_report["wildcards"]["earned"] == pytest.approx(wrong_error - wildcard_error)


def test_zeros_saving_equals_rescoring_with_trailing_wildcards(code_report, code_score):
    predicted = ["1121-127-7**-5**", "1121-12*-7**-5**", "1121-127-7**-5**", "1121-22*-2**-7**"]
    new_score = sum(map(image_error, REPORT_INPUT.truth["2008"].tolist(), predicted))
    assert code_report["wildcards"]["zeros"] == pytest.approx(code_score - new_score) != 0
