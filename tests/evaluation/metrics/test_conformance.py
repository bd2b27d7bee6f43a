"""What every metric must satisfy, in every kind of scheme that it accepts."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.conversions import convert_to_indicators, convert_to_labels
from irmaboard.evaluation.metrics.registry import BUILTIN_METRICS, parse_metric
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionKind
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.evaluation.run_files import CODES, SCHEMES

pytestmark = pytest.mark.filterwarnings("error")

ROW_COUNT = 60
PATHS = ["a/b/c", "a/b/d", "a/e", "f"]
TASK_SCHEMES = [
    FlatScheme("binary", "ab", clutter="C"),
    FlatScheme("flat", range(20), clutter="C"),
    TreeScheme("tree", PATHS, clutter="C"),
    CodeScheme("code", SCHEMES[3].table, clutter="C"),
    MultiLabelScheme("sets", "abcd"),
    MultiLabelScheme("tree_sets", PATHS, flat=False),
]
TASK_SCHEMES[1].costs = {"0": {"1": 7}, "2": {"0": 0.5}}
VARIANTS = [
    "cohen_kappa:weights=quadratic",
    "cost:aggregate=sum",
    "cost:aggregate=rates",
    "f1:average=samples",
    "hierarchical_f1:average=samples",
    "probabilistic_f1:average=micro",
    "roc_auc:average=micro,max_fpr=0.5",
    "roc_auc:average=samples",
]


def generate_metrics():
    for scheme in TASK_SCHEMES:
        for spec in [*BUILTIN_METRICS, *VARIANTS]:
            try:
                yield pytest.param(parse_metric(spec, scheme), id=f"{scheme.name}/{spec}")
            except InputError:
                continue


METRICS = list(generate_metrics())


@pytest.fixture(params=METRICS)
def case(request):
    """A metric, with random truth, probabilities and draw counts."""
    metric, rng = request.param, np.random.default_rng(0)
    scheme = metric.scheme
    classes = tuple(sorted(set(CODES))) if isinstance(scheme, CodeScheme) else scheme.classes
    shape = ROW_COUNT, len(classes)
    truth = convert_to_labels(scheme, ClassScores(classes, rng.random(shape) * 0.7))
    if scheme.clutter:
        truth = Labels.from_strings([scheme.clutter] * 5 + truth.tolist()[5:])
    scores = ClassScores(classes, rng.random(shape).round(1))
    counts = rng.poisson(1, (5, ROW_COUNT)).astype(np.uint8)
    values = metric.compute(truth, scores, counts)
    return SimpleNamespace(metric=metric, truth=truth, scores=scores, counts=counts, values=values)


def test_every_spec_is_covered():
    assert {entry.values[0].spec for entry in METRICS} == {*BUILTIN_METRICS, *VARIANTS}


def test_a_weight_is_a_number_of_copies(case):
    rows = np.random.default_rng(0).permutation(np.arange(ROW_COUNT).repeat(case.counts[2]))
    value = case.metric.compute(case.truth[rows], case.scores[rows], np.ones((1, len(rows))))
    assert value == pytest.approx(case.values[2:3], abs=1e-12)


def test_only_a_sum_depends_on_the_scale_of_the_weights(case):
    expected = case.values * (0.3 if case.metric.is_sum else 1)
    assert case.metric.compute(case.truth, case.scores, case.counts * 0.3) == pytest.approx(
        expected
    )


def test_clutter_is_not_scored(case):
    weights = case.counts * ~case.truth.match_label("C")
    assert case.metric.compute(case.truth, case.scores, weights) == pytest.approx(case.values)


def test_a_perfect_run_is_better_than_a_random_one_and_both_are_in_range(case):
    metric, classes = case.metric, case.scores.classes
    perfect = convert_to_indicators(metric.scheme, case.truth, classes).astype(float)
    best = metric.compute(case.truth, ClassScores(classes, perfect), case.counts)
    assert ((best - case.values) * (1 if metric.higher_is_better else -1) >= 0).all()
    values = np.array([best, case.values]) / (case.counts.sum(axis=1) if metric.is_sum else 1)
    assert values == pytest.approx(values.clip(*metric.value_range))


@pytest.mark.parametrize("row_count", [0, ROW_COUNT])
def test_a_weighting_without_rows_is_undefined(case, row_count):
    rows = np.arange(row_count)
    for dtype in (np.uint8, float):
        weights = np.zeros((2, row_count), dtype)
        values = case.metric.compute(case.truth[rows], case.scores[rows], weights)
        np.testing.assert_array_equal(values, [0 if case.metric.is_sum else np.nan] * 2)


def test_many_weightings_equal_few(case):
    values = case.metric.compute(case.truth, case.scores, np.tile(case.counts, (111, 1)))
    np.testing.assert_allclose(values, np.tile(case.values, 111), atol=1e-12)


def test_row_values_aggregate_to_the_value(case):
    row_values = case.metric.compute_row_values(case.truth, case.scores)
    if row_values is None:
        assert not case.metric.is_sum
        return
    totals = 1 if case.metric.is_sum else case.counts @ (~np.isnan(row_values)).astype(float)
    assert case.counts @ np.nan_to_num(row_values) / totals == pytest.approx(case.values)
    assert np.nanmax(row_values) - np.nanmin(row_values) <= case.metric.row_range


def test_poorer_predictions_than_required_are_undefined(case):
    metric = case.metric
    poorer = {
        PredictionKind.SCORES: convert_to_labels(metric.scheme, case.scores),
        PredictionKind.PROBABILITIES: ClassScores(case.scores.classes, case.scores.values * 2),
    }
    for lacked_kind, predictions in poorer.items():
        is_undefined = np.isnan(metric.compute(case.truth, predictions, case.counts))
        assert is_undefined.tolist() == [metric.required_kind >= lacked_kind] * len(case.counts)


def test_the_inputs_are_not_modified(case):
    for array in (case.truth.index, case.scores.values, weights := case.counts.astype(float)):
        array.flags.writeable = False
    assert case.metric.compute(case.truth, case.scores, weights) == pytest.approx(case.values)


def test_the_metrics_import_neither_scikit_learn_nor_scipy():
    code = "import sys, irmaboard.evaluation.metrics.rules; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"sklearn", "scipy", "numba"}.isdisjoint(modules)
