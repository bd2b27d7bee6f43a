"""The Ladder for metrics that are a sum or mean of row values."""

import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.statistics.ladder import (
    ColumnLadders,
    Ladder,
    check_ladder_support,
    supports_ladder,
)
from tests.evaluation.statistics.metric_samples import (
    CLASSES,
    build_rules,
    sample_labels,
    sample_truth,
)

TRUTH = sample_truth(200)


def release_values(metric, runs, weights=None):
    ladders = ColumnLadders(build_rules(metric), {"class": TRUTH}, weights, None)
    return [ladders.update_scores({"class": run})["total"] for run in runs]


def build_run(wrong_rows):
    index = TRUTH.index.copy()
    index[wrong_rows] = (index[wrong_rows] + 1) % 3
    return Labels(CLASSES, index)


def test_error_count_equals_the_plain_ladder():
    runs, ladder = [sample_labels(TRUTH, seed / 10, seed) for seed in range(20)], Ladder()
    expected = [ladder.update_score((run.index != TRUTH.index) * 1.0) for run in runs]
    assert release_values("error", runs) == expected


def test_accuracy_rises_only_on_a_significant_improvement():
    runs = [build_run(rows) for rows in (slice(50), slice(50, 98), slice(100), slice(10))]
    assert release_values("accuracy", runs) == [0.75, 0.75, 0.75, 0.95]


def test_row_weights_apply():
    weights = np.repeat([3.0, 1, 0, 0], 50)
    assert release_values("accuracy", [build_run(slice(50))], weights) == [0.25]


@pytest.mark.parametrize("metric", ["error", "accuracy", "log_loss", "top_k_accuracy:k=2"])
def test_row_metric_is_supported(metric):
    assert supports_ladder(build_rules(metric))


@pytest.mark.parametrize("metric", ["accuracy", "top_k_accuracy:k=2", "tree_distance"])
def test_row_metric_of_a_code_scheme_is_supported(metric):
    scheme = build_irma_schemes()[-1]
    assert supports_ladder(ScoringRules([scheme], ScoringConfig(metrics={scheme.name: [metric]})))


@pytest.mark.parametrize(
    "rules",
    [
        build_rules("f1"),
        build_rules("accuracy", "roc_auc"),
        build_rules("accuracy", method="mean_rank"),
    ],
)
def test_other_rules_are_refused(rules):
    with pytest.raises(InputError) as error_info:
        check_ladder_support(rules)
    assert [problem.code for problem in error_info.value.problems] == ["ladder_unsupported"]
