import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from irmaboard.baselines.pct.precision_recall import ScoreCounts, compute_pooled_area, pooled_curve


@pytest.mark.parametrize("min_score", [0, 0.1])
def test_area_equals_micro_average_precision(min_score):
    rng = np.random.default_rng(0)
    truth = rng.random((200, 9)) < 0.2
    scores = (truth * 0.4 + rng.normal(0, 0.3, truth.shape)).round(1).clip(min_score, 1)
    expected = average_precision_score(truth, scores, average="micro")
    assert pooled_curve(truth, scores).area == pytest.approx(expected)


def test_curve_has_one_point_per_distinct_score():
    curve = pooled_curve(np.array([[1, 0], [1, 1]], bool), np.array([[0.9, 0.5], [0.5, 0]]))
    np.testing.assert_allclose(curve, [[0.9, 0.5, 0], [1, 2 / 3, 3 / 4], [1 / 3, 2 / 3, 1]])


@pytest.mark.parametrize("decimals", [1, 6])
def test_blockwise_area_equals_area_of_full_curve(decimals):
    rng = np.random.default_rng(0)
    scores = (rng.random((90, 20)) * (rng.random((90, 20)) < 0.4)).round(decimals)
    truth = rng.random(scores.shape) < scores + 0.05
    counts = [ScoreCounts.from_scores([block]) for block in np.split(scores, 3)]
    area = compute_pooled_area(scores[truth], counts, scores.size)
    assert area == pytest.approx(pooled_curve(truth, scores).area, abs=1e-12)
