import numpy as np
import pytest
from sklearn.metrics.pairwise import chi2_kernel, rbf_kernel

from benchmarks.stock_svm import compute_mean_distance
from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.svm import distance_cache
from irmaboard.baselines.svm.chi2_kernel import Kernel, build_weighted_kernels
from irmaboard.baselines.svm.distance_cache import (
    DistanceCache,
    Metric,
    select_metric_name,
    split_into_blocks,
)
from tests.baselines.synthetic_data import generate_histograms

CLASSES = np.arange(170) % 5
FIRST_CUE, SECOND_CUE = generate_histograms(CLASSES, 24), 300 * generate_histograms(CLASSES, 37)
TRAIN_COUNT = 150


@pytest.fixture(autouse=True)
def small_block_size(monkeypatch):
    monkeypatch.setattr(distance_cache, "BLOCK_SIZE", 70)


def compute_matrix(kernel, *cues):
    """Return the matrix of `kernel` between the training samples and all samples of `cues`."""
    rows = split_into_blocks([cue[:TRAIN_COUNT] for cue in cues])
    columns = rows + split_into_blocks([cue[TRAIN_COUNT:] for cue in cues], TRAIN_COUNT)
    metrics = [Metric.from_features(select_metric_name(cue), cue[:TRAIN_COUNT]) for cue in cues]
    return kernel.compute_matrix(DistanceCache(metrics, RunContext()), rows, columns, RunContext())


def normalize_cue(cue):
    return cue / compute_mean_distance(cue[:TRAIN_COUNT])


def test_low_level_kernel_equals_kernel_of_concatenated_scaled_cues():
    ((_, kernel),) = build_weighted_kernels("low", 1.5, [4, 1])
    concatenated = np.hstack([0.8 * normalize_cue(FIRST_CUE), 0.2 * normalize_cue(SECOND_CUE)])
    expected = chi2_kernel(concatenated[:TRAIN_COUNT], concatenated, gamma=1.5)
    np.testing.assert_allclose(compute_matrix(kernel, FIRST_CUE, SECOND_CUE), expected, atol=1e-5)


def test_mid_level_kernel_is_convex_sum_of_cue_kernels():
    ((_, kernel),) = build_weighted_kernels("mid", 1.5, [0.8, 0.2])
    first, second = (
        chi2_kernel(normalize_cue(cue)[:TRAIN_COUNT], normalize_cue(cue), gamma=1.5)
        for cue in (FIRST_CUE, SECOND_CUE)
    )
    np.testing.assert_allclose(
        compute_matrix(kernel, FIRST_CUE, SECOND_CUE), 0.8 * first + 0.2 * second, atol=1e-5
    )


def test_high_level_has_one_kernel_per_cue_with_nonzero_weight():
    assert build_weighted_kernels("high", 2, [3, 1]) == [
        (0.75, Kernel(2, (1, 0))),
        (0.25, Kernel(2, (0, 1))),
    ]
    assert build_weighted_kernels("high", 2, [0, 1]) == [(1, Kernel(2, (0, 1)))]


def test_signed_features_get_rbf_kernel():
    signed = FIRST_CUE - FIRST_CUE.mean()
    mean = 2 * signed[:TRAIN_COUNT].var(axis=0, ddof=1).sum()
    expected = rbf_kernel(signed[:TRAIN_COUNT], signed, gamma=0.5 / mean)
    np.testing.assert_allclose(compute_matrix(Kernel(0.5, (1,)), signed), expected, atol=1e-5)


def test_constant_cue_gives_kernel_of_ones():
    assert (compute_matrix(Kernel(1, (1,)), np.ones_like(FIRST_CUE)) == 1).all()
