"""The NumPy sparse matrix against SciPy's."""

import numpy as np
import pytest
from scipy import sparse

from irmaboard.evaluation import numpy_sparse

DENSE = np.random.default_rng(0).random((40, 300))
OPERATIONS = {
    "product": lambda a, b, hstack: a @ DENSE.astype(a.dtype),
    "transposed product": lambda a, b, hstack: a.T.astype(float) @ DENSE[:30],
    "vector product": lambda a, b, hstack: np.arange(30) @ a,
    "rows": lambda a, b, hstack: a[np.array([5, 0, 5, 29])].toarray(order="F"),
    "row sums": lambda a, b, hstack: a.sum(axis=1),
    "column sums": lambda a, b, hstack: a.sum(axis=0),
    "multiply": lambda a, b, hstack: a.multiply(b).toarray(),
    "hstack": lambda a, b, hstack: hstack([a, b], format="csr").toarray(),
}


def build_matrices(matrix_class, dtype):
    for seed in (1, 2):
        random = np.random.default_rng(seed)
        coordinates = np.divmod(random.permutation(1200)[:500], 40)
        yield matrix_class((random.integers(1, 99, 500).astype(dtype), coordinates), (30, 40))


@pytest.mark.parametrize("dtype", [np.int8, float])
@pytest.mark.parametrize("name", OPERATIONS)
def test_operation_equals_scipy(name, dtype):
    actual = OPERATIONS[name](*build_matrices(numpy_sparse.SparseArray, dtype), numpy_sparse.hstack)
    expected = OPERATIONS[name](*build_matrices(sparse.csr_array, dtype), sparse.hstack)
    # SciPy's product is compiled with fused multiply-adds on some processors.
    np.testing.assert_allclose(actual, expected, rtol=1e-14, strict=True)
