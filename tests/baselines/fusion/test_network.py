import numpy as np
import pytest

from irmaboard.baselines.fusion.network import Network


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((9, 5), (6, 5), (6, 4))]
    network = Network(layers)
    points, classes = rng.normal(0, 0.4, (20, 8)), rng.integers(4, size=20)

    def compute_loss():
        return -network.predict_log_proba(points)[np.arange(20), classes].mean()

    for layer, gradient in zip(layers, network.compute_gradients(points, classes), strict=True):
        previous_loss, step = compute_loss(), rng.normal(0, 1e-7, layer.shape)
        layer += step
        assert compute_loss() - previous_loss == pytest.approx((gradient * step).sum(), rel=1e-3)
