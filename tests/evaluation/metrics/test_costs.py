import numpy as np
import pytest

from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.metrics.samples import SEEDS, compute_value, generate_sample


@pytest.fixture
def snakes():
    """The species a and b are harmless, and x and y are venomous."""
    scheme = FlatScheme("task", "abxy")
    scheme.costs = {
        "a": {"x": 2, "y": 2},
        "b": {"x": 2, "y": 2},
        "x": {"a": 5, "b": 5, "y": 2},
        "y": {"a": 5, "b": 5, "x": 2},
    }
    return scheme


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("aggregate", ["mean", "sum"])
def test_cost_looks_up_the_true_row_and_the_predicted_column(seed, aggregate):
    sample = generate_sample(seed)
    classes = sample.scheme.classes
    table = np.random.default_rng(seed).uniform(0, 9, (len(classes), len(classes)))
    sample.scheme.costs = {
        true: dict(zip(classes, row, strict=True)) for true, row in zip(classes, table, strict=True)
    }
    costs = table[sample.true_index, sample.scores.argmax(axis=1)]
    sample.assert_metric(
        f"cost:aggregate={aggregate}", lambda w: w @ costs / (w.sum() if aggregate == "mean" else 1)
    )


@pytest.mark.parametrize(("predicted", "expected"), [("a", 0), ("b", 1), ("*", 2)])
def test_unlisted_predictions_have_default_costs(snakes, predicted, expected):
    assert compute_value("cost", snakes, ["a"], [predicted]) == expected


def test_rates_are_relative_to_the_group_of_the_true_class(snakes):
    value = compute_value("cost:aggregate=rates", snakes, list("aabbxy"), list("abxbay"))
    assert value == pytest.approx(1 - (1 / 4 + 2 / 4 + 5 / 2) / (1 + 2 + 5 + 2))


def test_rates_omit_an_absent_group(snakes):
    value = compute_value("cost:aggregate=rates", snakes, list("abx"), list("axa"), [1, 1, 0])
    assert value == pytest.approx(1 - (2 / 2) / (1 + 2))


def test_the_range_is_that_of_the_table(snakes):
    metric = parse_metric("cost", snakes)
    assert (metric.value_range, metric.row_range) == ((0, 5), 5)
