import tracemalloc

import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.metrics.weighted_sums import build_counters, iterate_sums, sum_row_values
from irmaboard.evaluation.schemes.tree import FlatScheme


@pytest.mark.parametrize("shape", [(4500,), (4500, 3), (70, 40)])
@pytest.mark.parametrize("dtype", [bool, float])
def test_tiled_sums_equal_the_matrix_product(shape, dtype):
    rng = np.random.default_rng(0)
    counts = rng.integers(256, size=(37, shape[0]), dtype=np.uint8)
    values = (rng.random(shape) * rng.integers(2, size=shape)).astype(dtype)
    expected = (counts.astype(float) @ values).T
    np.testing.assert_allclose(sum_row_values(values, counts), expected, rtol=1e-13)


@pytest.mark.parametrize("size", [3, 100])
def test_counts_are_exact_past_the_range_of_float32(size):
    counts = np.full((2, 70_001), 255, np.uint8)
    (sums,) = iterate_sums(build_counters([np.full(70_001, 2)], size), counts)
    assert sums[2].tolist() == [255 * 70_001] * 2


def test_many_classes_and_weightings_need_bounded_memory():
    scheme, rng = FlatScheme("task", range(15_000)), np.random.default_rng(0)
    truth, predicted = (Labels(scheme.classes, x) for x in rng.integers(15_000, size=(2, 20_000)))
    metric, counts = parse_metric("f1", scheme), np.ones((1000, 20_000), np.uint8)
    tracemalloc.start()
    metric.compute(truth, predicted, counts)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 150e6
