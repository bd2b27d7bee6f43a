"""Random per-image errors."""

import numpy as np


def sample_run_errors(rng):
    """Return errors of shape (6, 300), of which 20% to 50% per run are nonzero."""
    return rng.random((6, 300)) * (rng.random((6, 300)) < np.linspace(0.2, 0.5, 6)[:, None])
