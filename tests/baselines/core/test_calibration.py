import numpy as np
import pytest
from scipy.special import softmax

from irmaboard.baselines.core.calibration import Calibration
from irmaboard.baselines.core.sampling import (
    sample_balanced_rows,
)


def test_fit_recovers_probabilities_from_holdout_with_other_priors():
    rng = np.random.default_rng(0)
    evidence = [rng.normal(size=(20_000, 4)) for _ in range(2)]
    expected = softmax(2 * evidence[0] - evidence[1] + np.log([20, 5, 2, 1]), axis=1)
    classes = (rng.random((20_000, 1)) > expected.cumsum(axis=1)).sum(axis=1)
    rows = sample_balanced_rows(classes, 6000, seed=0)
    holdout_evidence = [scores[rows] for scores in evidence]
    calibration = Calibration.fit(
        holdout_evidence, classes[rows], np.bincount(classes), initial_coefficients=[0]
    )
    assert calibration.coefficients == pytest.approx([2, -1], abs=0.1)
    assert np.abs(calibration.predict_proba(evidence) - expected).mean() < 0.01


@pytest.mark.parametrize("image_count", [0, 30])
def test_empty_or_separable_holdout_gives_probabilities_below_one(image_count):
    classes = np.arange(image_count) % 3
    calibration = Calibration.fit(
        [np.eye(3)[classes]], classes, np.full(3, 10), initial_coefficients=[4]
    )
    assert 0.9 < calibration.predict_proba([np.eye(3)])[0, 0] < 1
