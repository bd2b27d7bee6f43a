"""Results by subgroup."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from irmaboard.evaluation.statistics.subgroups import split_subgroups
from tests.evaluation.statistics.metric_samples import build_rules, sample_labels, sample_truth

TRUTH = sample_truth(90)
SITES = ["north"] * 50 + ["south"] * 30 + ["west"] * 10
RUN = sample_labels(TRUTH, 1, 0)


def evaluate_south(metric, weights=None):
    subgroups, _ = split_subgroups(SITES, weights, None, 0, 5)
    return subgroups["south"].evaluate_run(build_rules(metric), {"class": TRUTH}, {"class": RUN})[
        "total"
    ]


def test_value_equals_scikit_learn_on_the_weighted_rows():
    weights, rows = np.arange(90.0) % 4, slice(50, 80)
    result = evaluate_south("f1", weights)
    expected = f1_score(
        TRUTH.index[rows], RUN.index[rows], average="macro", sample_weight=weights[rows]
    )
    assert result.value == pytest.approx(expected)
    assert result.interval[0] < expected < result.interval[1]


def test_sum_is_reported_per_row():
    assert evaluate_south("error").value == pytest.approx(
        np.mean((RUN.index != TRUTH.index)[50:80])
    )


def test_smallest_subgroups_past_the_limit_are_counted():
    subgroups, omitted_count = split_subgroups(SITES, None, None, 0, 2)
    assert (list(subgroups), omitted_count) == (["north", "south"], 1)
