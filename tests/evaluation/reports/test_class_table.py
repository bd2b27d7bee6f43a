"""The per-class table and the confusion matrix, compared with scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from irmaboard.evaluation.reports.class_table import build_class_table
from irmaboard.evaluation.reports.confusion_matrix import (
    MAX_MATRIX_CLASSES,
    build_confusion_matrix,
    list_confusion_cells,
)
from irmaboard.evaluation.row_attributes import RowAttributes
from tests.evaluation.reports.example_run import REPORT_INPUT, RUN
from tests.evaluation.reports.random_runs import generate_run


def build_columns(run, *keys):
    sample = run.sample
    rows = build_class_table(sample, run.report_input.create_describer(sample.scheme))
    return np.array([[row[key] for row in rows] for key in keys], float)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_precision_recall_f1_and_support_equal_scikit_learn(seed, multilabel):
    run = generate_run(seed, multilabel=multilabel)
    labels = (
        (run.is_true, run.scores > 0.5)
        if multilabel
        else (run.is_true.argmax(1), run.scores.argmax(1))
    )
    expected = metrics.precision_recall_fscore_support(
        *labels, average=None, sample_weight=run.weights
    )
    actual = build_columns(run, "precision", "recall", "f1", "support")
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("multilabel", [False, True])
def test_areas_equal_scikit_learn(multilabel, class_count):
    run = generate_run(multilabel=multilabel, class_count=class_count)
    expected = [
        compute_area(run.is_true, run.scores, average=None, sample_weight=run.weights)
        for compute_area in (metrics.roc_auc_score, metrics.average_precision_score)
    ]
    actual = build_columns(run, "roc_auc", "average_precision")
    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_two_by_two_matrices_use_the_threshold_of_the_first_label_metric():
    run = generate_run(multilabel=True, metrics=["roc_auc", "f1:threshold=0.3"])
    expected = metrics.multilabel_confusion_matrix(
        run.is_true, run.scores > 0.3, sample_weight=run.weights
    )
    keys = "true_negatives", "false_positives", "false_negatives", "true_positives"
    np.testing.assert_allclose(build_columns(run, *keys).T, expected.reshape(-1, 4))


def test_case_of_several_images_is_counted_once():
    run = generate_run()
    cases = RowAttributes(cases=[f"case{row // 3}" for row in range(120)])
    run = replace(run, report_input=replace(run.report_input, attributes=cases))
    np.testing.assert_array_equal(build_columns(run, "support")[0], run.is_true[::3].sum(axis=0))


def test_class_without_positives_has_undefined_areas():
    run = generate_run(multilabel=True)
    report_input = replace(run.report_input, row_mask=~run.is_true[:, 0])
    areas = build_columns(replace(run, report_input=report_input), "roc_auc", "average_precision")
    assert np.isnan(areas).tolist() == [[True, False, False, False]] * 2


def test_long_table_is_sorted_by_false_negatives():
    (false_negatives,) = build_columns(
        generate_run(class_count=400, row_count=1500), "false_negatives"
    )
    assert len(false_negatives) > 250
    assert false_negatives.tolist() == sorted(false_negatives, reverse=True)


@pytest.mark.parametrize("seed", range(3))
def test_confusion_matrix_equals_scikit_learn(seed):
    run = generate_run(seed)
    expected = metrics.confusion_matrix(
        run.is_true.argmax(1), run.scores.argmax(1), sample_weight=run.weights
    )
    assert build_confusion_matrix(run.sample)["weights"] == expected.tolist()


def test_large_confusion_matrix_merges_the_classes_with_fewest_errors():
    run = generate_run(class_count=60, row_count=2000)
    labels = np.array([run.is_true.argmax(1), run.scores.argmax(1)])
    complete = metrics.confusion_matrix(*labels, sample_weight=run.weights)
    errors = complete.sum(axis=0) + complete.sum(axis=1) - 2 * complete.diagonal()

    matrix = build_confusion_matrix(run.sample)

    selected = [run.classes.index(name) for name in matrix["classes"]]
    assert sorted(errors[selected]) == sorted(errors)[-MAX_MATRIX_CLASSES:]
    merged = np.where(np.isin(labels, selected), labels, 60)
    assert (
        matrix["weights"] == metrics.confusion_matrix(*merged, sample_weight=run.weights).tolist()
    )
    assert matrix["other_class_count"] == 60 - MAX_MATRIX_CLASSES


def test_wildcard_is_no_class_and_clutter_is_left_out():
    sample = REPORT_INPUT.select_sample(REPORT_INPUT.schemes[0], RUN["2005"])
    cells = [tuple(cell.values()) for cell in list_confusion_cells(sample)]
    assert cells == [("1", "1", 1), ("1", None, 1), ("2", "1", 1)]
    assert build_confusion_matrix(sample)["weights"] == [[1, 0, 1], [1, 0, 0]]
