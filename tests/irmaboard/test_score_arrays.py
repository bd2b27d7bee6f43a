"""`irmaboard.score_arrays` equals scikit-learn, and refuses arrays that it could misread."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from irmaboard import FlatScheme, MultiLabelScheme, score_arrays, score_labels
from tests.helpers.errors import raises_problem
from tests.helpers.findings import FINDINGS, TRUTH, generate_scores

SCORES = generate_scores()
WEIGHTS = np.linspace(0, 2, len(TRUTH))


def test_multilabel_scores_with_weights():
    expected = metrics.roc_auc_score(TRUTH, SCORES, sample_weight=WEIGHTS)
    assert score_arrays(TRUTH, SCORES, "roc_auc", sample_weight=WEIGHTS) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [bool, int, float])
@pytest.mark.parametrize("scores", [SCORES[:, 0], (10 * SCORES[:, 0]).astype(int)])
def test_one_score_is_that_of_the_positive_class(dtype, scores):
    expected = metrics.average_precision_score(TRUTH[:, 0], scores)
    value = score_arrays(TRUTH[:, 0].astype(dtype), scores, "average_precision")
    assert value == pytest.approx(expected)


def test_numeric_classes_are_in_numeric_order():
    truth, predicted = [1, 2, 10, 10, 2], [2, 2, 10, 1, 9]
    expected = metrics.cohen_kappa_score(truth, predicted, weights="linear")
    assert score_arrays(truth, predicted, "cohen_kappa:weights=linear") == pytest.approx(expected)


def test_data_frame_columns_are_matched_by_name():
    truth, scores = pd.DataFrame(TRUTH, columns=FINDINGS), pd.DataFrame(SCORES, columns=FINDINGS)
    value = score_arrays(truth, scores[sorted(FINDINGS, reverse=True)], "roc_auc")
    assert value == score_arrays(TRUTH, SCORES, "roc_auc")


def test_label_sets_are_parsed_by_a_multilabel_scheme():
    scheme = MultiLabelScheme("findings", "abc")
    value = score_arrays(["a;b", "c"], ["b", "c"], "f1:average=samples", scheme)
    assert value == pytest.approx((2 / 3 + 1) / 2)


def test_one_hot_truth_is_single_label_under_a_flat_scheme():
    scores = [[0.4, 0.3, 0.3], [0.4, 0.3, 0.3]]
    assert score_arrays(np.eye(3)[:2], scores, "accuracy", FlatScheme("side", "abc")) == 0.5


def test_undefined_metric_is_nan():
    assert math.isnan(score_arrays([1, 1], [0.2, 0.7], "roc_auc"))


@pytest.mark.parametrize(
    ("truth", "predicted", "metric", "code"),
    [
        (["a", "b", "c"], ["a", "b", "b"], "roc_auc", "scores_required"),
        ([0, 1], [0.5, 1.5], "log_loss", "scores_required"),
        ([0, 1], [0.5, math.nan], "roc_auc", "invalid_number"),
        ([0, 1, 2], [0.1, 0.5, 0.9], "accuracy", "unknown_class"),
        ([0, 1, math.nan], [0, 1, 1], "accuracy", "invalid_number"),
        ([0, 1], [[0.2, 0.3, 0.5]] * 2, "roc_auc", "class_count_mismatch"),
        ([[0, 2], [1, 0]], [[0, 1], [1, 0]], "f1", "invalid_true_label"),
        ([[0], [1, 0]], [0, 1], "f1", "invalid_array_shape"),
        ([0, 1], [0, 1, 1], "f1", "label_count_mismatch"),
        ([0, 1], [0, 1], "dice", "unknown_metric"),
    ],
)
def test_invalid_input_is_refused(truth, predicted, metric, code):
    with raises_problem(code):
        score_arrays(truth, predicted, metric)


def test_negative_weight_is_refused():
    with raises_problem("invalid_weight"):
        score_arrays([0, 1], [0, 1], "f1", sample_weight=[1, -1])


def test_error_count_refuses_a_multilabel_scheme():
    with raises_problem("unsuitable_metric"):
        score_labels(["a;b"], ["a"], MultiLabelScheme("findings", "ab"))
