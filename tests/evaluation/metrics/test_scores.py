import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels, pack_labels, unpack_labels
from irmaboard.evaluation.metrics.scores import evaluate_run
from tests.evaluation.run_files import CODES, SCHEMES

TASK_SCHEMES = [SCHEMES[0], SCHEMES[3]]
TRUTH = {
    "2005": Labels.from_strings(["1", "2", "3", "C"]),
    "2008": Labels.from_strings([CODES[0]] * 4),
}
RUN = {
    "2005": Labels.from_strings(["1", "*", "9", "9"]),
    "2008": Labels.from_strings([CODES[0], CODES[0], "1121-127-500-500", "C"]),
}


def test_scores_sum_image_errors_and_total_sums_scores():
    assert evaluate_run(TASK_SCHEMES, TRUTH, RUN).scores == {
        "2005": 1.5,
        "2008": 1.25,
        "total": 2.75,
    }


def test_partial_run_has_no_total():
    assert evaluate_run(TASK_SCHEMES, TRUTH, {"2008": RUN["2008"]}).scores == {"2008": 1.25}


def test_error_rates_cover_flat_schemes_and_exclude_clutter():
    assert evaluate_run(TASK_SCHEMES, TRUTH, RUN).error_rates == {"2005": pytest.approx(2 / 3)}


def test_axis_scores_sum_errors_per_axis():
    scores = evaluate_run(TASK_SCHEMES, TRUTH, RUN).schemes["2008"].axis_scores
    assert scores == {"technique": 1, "direction": 1, "anatomy": 2, "biosystem": 1}


@pytest.mark.parametrize(("mask", "expected"), [([0, 1, 1, 0], 1.75), ([0, 0, 0, 0], 0)])
def test_restricted_evaluation_sums_selected_images(mask, expected):
    evaluation = evaluate_run(TASK_SCHEMES, TRUTH, RUN).restricted_to(np.array(mask, bool))
    assert evaluation.scores["total"] == expected


def test_unpacked_labels_give_equal_scores():
    unpacked = unpack_labels(memoryview(pack_labels(RUN)))
    assert (
        evaluate_run(TASK_SCHEMES, TRUTH, unpacked).scores
        == evaluate_run(TASK_SCHEMES, TRUTH, RUN).scores
    )
