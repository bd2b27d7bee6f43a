"""Rank ranges, ties and stability of a board of any metric."""

import numpy as np
import pytest

from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.rankings import MetricRanking
from irmaboard.evaluation.statistics.stability import (
    measure_rank_stability,
    rank_by_aggregates,
    rank_by_row_ranks,
)
from tests.evaluation.statistics.metric_samples import (
    build_rules,
    estimate_columns,
    sample_scores,
    sample_truth,
)

TRUTH = sample_truth(150)


def build_ranking(rules, qualities, groups=None):
    runs = [
        estimate_columns(rules, TRUTH, sample_scores(TRUTH, quality, seed), groups=groups)
        for seed, quality in enumerate(qualities)
    ]
    return MetricRanking.from_estimates(
        rules, rules.columns["total"], runs, range(1, len(runs) + 1)
    )


MEAN_RANK = {"method": "mean_rank", "terms": {"class/roc_auc": 1, "class/log_loss": 1}}
RULES = [
    build_rules("roc_auc"),
    build_rules("log_loss"),
    build_rules("roc_auc", "log_loss", **MEAN_RANK),
]


@pytest.mark.parametrize("rules", RULES)
def test_separated_runs_have_certain_ranks(rules):
    assert build_ranking(rules, [3, 1.5, 0]).compute_rank_ranges() == [[1, 1], [2, 2], [3, 3]]


@pytest.mark.parametrize("rules", RULES)
def test_leader_differs_from_40_weak_runs_but_not_from_an_equal_one(rules):
    p_values = build_ranking(rules, [2, 2, *[0] * 40]).compute_leader_p_values()
    assert p_values[1] > 0.05
    assert p_values[2:].max() < 0.05


def test_five_groups_order_no_runs():
    ranking = build_ranking(RULES[0], [3, 0], Groups.from_keys((np.arange(150) // 30).tolist()))
    assert ranking.compute_rank_ranges() == [[1, 2], [1, 2]]
    assert ranking.compute_pairwise_p_values(2)[0, 1] > 0.05


def test_stability_counts_first_places_and_correlations():
    resampled = np.array([[1, 2, 3], [1, 2, 3], [1, 2, 3], [2, 1, 3]]).T
    stability = measure_rank_stability(np.array([1, 2, 3]), resampled)
    assert stability.first_fractions == [0.75, 0.25, 0]
    assert stability.median_tau == 1
    assert stability.tau_range == pytest.approx(np.quantile([1, 1, 1, 1 / 3], [0.025, 0.975]))


def test_single_run_has_no_tau():
    assert measure_rank_stability(np.array([1]), np.ones((1, 5), int)).median_tau is None


def test_mean_value_and_mean_rank_can_disagree():
    values = {"class": [0.9, 0.5], "class/f1": [0.5, 0.6], "class/accuracy": [0.5, 0.6]}
    ranks = rank_by_aggregates(
        build_rules("roc_auc", "f1", "accuracy"),
        {name: np.array(row) for name, row in values.items()},
    )
    assert {method: row.tolist() for method, row in ranks.items()} == {
        "mean": [1, 2],
        "median": [2, 1],
        "mean_rank": [2, 1],
    }


def test_row_ranks_ignore_the_size_of_a_loss_but_not_its_weight():
    losses = np.array([[9.0, 0, 0], [0, 1, 1]])
    assert rank_by_row_ranks(losses, None).tolist() == [1, 2]
    assert rank_by_row_ranks(losses, np.array([5.0, 1, 0, 1])).tolist() == [2, 1]
