"""Sparse matrices: SciPy's, or equivalent slower ones in the client, which has no SciPy."""

try:
    from scipy.sparse import csr_array, hstack
except ModuleNotFoundError:
    from irmaboard.evaluation.numpy_sparse import SparseArray as csr_array
    from irmaboard.evaluation.numpy_sparse import hstack

__all__ = ["csr_array", "hstack"]
