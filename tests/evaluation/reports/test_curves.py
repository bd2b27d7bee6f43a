"""ROC, precision-recall and calibration curves, compared with scikit-learn."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.reports.class_charts import plot_curves
from irmaboard.evaluation.reports.class_curves import MAX_CURVE_POINTS, MAX_PLOTTED_CLASSES
from irmaboard.evaluation.reports.curve_plots import build_curve_plots
from tests.evaluation.reports.random_runs import generate_run


def build_plots(run, **references):
    references = {name: {"task": column} for name, column in references.items()}
    return build_curve_plots(replace(run.report_input, references=references), {"run": run.sample})


def round_points(points):
    return set(map(tuple, np.round(points, 9).tolist()))


@pytest.fixture(params=range(3))
def run(request):
    return generate_run(request.param, multilabel=True)


def test_roc_points_are_on_the_curve_of_scikit_learn_and_have_its_area(run):
    arguments = run.is_true[:, 0], run.scores[:, 0]
    expected = metrics.roc_curve(*arguments, sample_weight=run.weights, drop_intermediate=False)
    points = build_plots(run)[0].curves[0]["roc"]
    assert round_points(points) <= round_points(np.transpose(expected[:2]))
    assert metrics.auc(*np.transpose(points)) == pytest.approx(metrics.auc(*expected[:2]), abs=1e-9)


def test_precision_recall_points_are_those_of_scikit_learn_where_recall_rises(run):
    precision, recall, _ = metrics.precision_recall_curve(
        run.is_true[:, 0], run.scores[:, 0], sample_weight=run.weights
    )
    expected = np.column_stack([recall, precision])[:-1][np.diff(recall) < 0]
    assert round_points(build_plots(run)[0].curves[0]["precision_recall"]) == round_points(expected)


def test_calibration_equals_scikit_learn_on_repeated_rows(run):
    rows = np.arange(len(run.weights)).repeat(run.weights)
    expected = calibration_curve(
        run.is_true[rows, 0], run.scores[rows, 0], n_bins=10, strategy="uniform"
    )
    bins = build_plots(run)[0].curves[0]["calibration"]
    actual = [[row[key] for row in bins] for key in ("frequency", "probability")]
    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_last_plot_has_the_pooled_average_precision(run):
    expected = metrics.average_precision_score(
        run.is_true, run.scores, average="micro", sample_weight=run.weights
    )
    plot = build_plots(run)[-1]
    assert (plot.class_name, plot.curves[0]["average_precision"]) == (None, pytest.approx(expected))


def test_scores_above_one_have_no_calibration():
    run = generate_run()
    curves = build_plots(replace(run, scores=run.scores * 2))[0].curves[0]
    assert (bool(curves["roc"]), curves["calibration"]) == (True, [])


@pytest.mark.parametrize(("metric", "expected"), [("roc_auc", "c1"), ("roc_auc:positive=c0", "c0")])
def test_binary_scheme_has_one_plot_of_its_positive_class(metric, expected):
    plots = build_plots(generate_run(class_count=2, metrics=[metric]))
    assert [plot.class_name for plot in plots] == [expected]


def test_number_of_plots_is_bounded():
    assert len(build_plots(generate_run(class_count=40))) == MAX_PLOTTED_CLASSES + 1


def test_long_curve_is_thinned_without_changing_its_shape():
    run = generate_run(class_count=2, row_count=20_000)
    run = replace(run, scores=run.scores + np.random.default_rng(0).random(run.scores.shape))
    curves = build_plots(run)[0].curves[0]
    points = curves["roc"]
    assert (points[0], points[-1]) == ([0, 0], [1, 1])
    assert len(points) <= MAX_CURVE_POINTS
    assert metrics.auc(*np.transpose(points)) == pytest.approx(curves["roc_auc"], abs=1e-4)


@pytest.mark.parametrize("as_labels", [False, True])
def test_reference_with_decisions_is_a_point(run, as_labels):
    decisions = run.scores > 0.4
    column = (
        Labels.from_strings([";".join(np.array(run.classes)[row]) for row in decisions])
        if as_labels
        else ClassScores(run.classes, decisions.astype(float))
    )
    arguments = {
        "y_true": run.is_true[:, 1],
        "y_pred": decisions[:, 1],
        "sample_weight": run.weights,
    }
    assert build_plots(run, reader=column)[1].reference_points == [
        {
            "name": "reader",
            "false_positive_rate": pytest.approx(
                1 - metrics.recall_score(**arguments, pos_label=0)
            ),
            "recall": pytest.approx(metrics.recall_score(**arguments)),
            "precision": pytest.approx(metrics.precision_score(**arguments)),
        }
    ]


def test_reference_with_scores_is_a_curve(run):
    plot = build_plots(run, model=run.predictions["task"])[0]
    assert plot.reference_curves == [plot.curves[0] | {"name": "model"}]
    assert plot.reference_points == []


def test_charts_show_a_reference_name_as_text():
    run, name = generate_run(class_count=2), "_<b>$x$"
    plot = build_plots(run, **{name: ClassScores(run.classes, run.is_true.astype(float))})[0]
    charts = plot_curves(plot)
    has_name = {
        kind: name in ElementTree.fromstring(svg).itertext() for kind, svg in charts.items()
    }
    assert has_name == {"roc": True, "precision_recall": True, "calibration": False}
