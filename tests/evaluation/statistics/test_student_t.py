"""The quantiles of Student's t distribution against SciPy's."""

import pytest
from scipy.special import stdtrit

from irmaboard.evaluation.statistics.student_t import compute_t_quantile


@pytest.mark.parametrize("degrees", [1, 1.01, 2.5, 9, 59.3, 700, 1999, 2000, 1e6])
def test_quantiles_equal_scipy(degrees):
    probabilities = [0.025, 0.5, 0.6, 0.95, 0.975, 0.9995]
    actual = [compute_t_quantile(degrees, probability) for probability in probabilities]
    assert actual == pytest.approx(stdtrit(degrees, probabilities), rel=1e-11)
