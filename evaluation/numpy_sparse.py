"""The part of `scipy.sparse.csr_array` that the metrics and the least-error rule use.

A product adds its terms in the same order as SciPy does, so it rounds in the same way.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.blocks import generate_blocks

#: The terms of a product that are in memory at once.
_PRODUCT_BLOCK_CELLS = 1 << 16


class SparseArray:
    """A matrix that is stored as coordinates, sorted by row.

    `arrays` is `(data, (rows, columns))` or `(data, columns, row_starts)`. No two entries may have
    the same coordinates.
    """

    #: Makes `ndarray @ matrix` call `__rmatmul__`.
    __array_ufunc__ = None

    def __init__(self, arrays: tuple[Any, ...], shape: tuple[int, int]) -> None:
        self.shape = shape
        self.data: NDArray[Any] = np.asarray(arrays[0])
        if len(arrays) == 2:
            rows, columns = (np.asarray(indexes, np.intp) for indexes in arrays[1])
            order = np.lexsort((columns, rows))
            self.data, self.rows, self.columns = self.data[order], rows[order], columns[order]
        else:
            self.rows = np.repeat(np.arange(shape[0]), np.diff(arrays[2]).astype(np.intp))
            self.columns = np.asarray(arrays[1], np.intp)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype

    @property
    def T(self) -> SparseArray:
        return SparseArray((self.data, (self.columns, self.rows)), (self.shape[1], self.shape[0]))

    def astype(self, dtype: DTypeLike) -> SparseArray:
        return SparseArray((self.data.astype(dtype), self.columns, self._row_starts), self.shape)

    def eliminate_zeros(self) -> None:
        mask = self.data != 0
        self.data, self.rows, self.columns = self.data[mask], self.rows[mask], self.columns[mask]

    def toarray(self, order: Literal["C", "F"] = "C") -> NDArray[Any]:
        dense = np.zeros(self.shape, self.dtype, order)
        dense[self.rows, self.columns] = self.data
        return dense

    def sum(self, axis: int, dtype: DTypeLike | None = None) -> NDArray[Any]:
        sums = np.zeros(self.shape[1 - axis], dtype or np.promote_types(self.dtype, np.int64))
        np.add.at(sums, self.rows if axis else self.columns, self.data.astype(sums.dtype))
        return sums

    def multiply(self, other: SparseArray) -> SparseArray:
        keys, other_keys = (
            matrix.rows * self.shape[1] + matrix.columns for matrix in (self, other)
        )
        _, left, right = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
        coordinates = self.rows[left], self.columns[left]
        return SparseArray((self.data[left] * other.data[right], coordinates), self.shape)

    def __getitem__(self, rows: IntArray) -> SparseArray:
        starts = self._row_starts
        counts = np.diff(starts)[rows]
        new_starts = np.append(0, counts.cumsum())
        entries = np.arange(new_starts[-1]) + (starts[rows] - new_starts[:-1]).repeat(counts)
        arrays = self.data[entries], self.columns[entries], new_starts
        return SparseArray(arrays, (len(rows), self.shape[1]))

    def __matmul__(self, dense: NDArray[Any]) -> NDArray[Any]:
        width = dense.shape[1]
        product = np.zeros(self.shape[0] * width, np.result_type(self.data, dense))
        for entries in generate_blocks(len(self.data), width, _PRODUCT_BLOCK_CELLS):
            terms = self.data[entries, None] * dense[self.columns[entries]]
            cells = self.rows[entries, None] * width + np.arange(width)
            np.add.at(product, cells.ravel(), terms.ravel())
        return product.reshape(self.shape[0], width)

    def __rmatmul__(self, vector: NDArray[Any]) -> NDArray[Any]:
        return (self.T @ vector[:, None])[:, 0]

    @property
    def _row_starts(self) -> IntArray:
        return np.searchsorted(self.rows, np.arange(self.shape[0] + 1))


def hstack(blocks: Sequence[SparseArray], format: Literal["csr"]) -> SparseArray:
    """Return the matrix whose columns are those of all `blocks`."""
    offsets = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
    data = np.concatenate([block.data for block in blocks])
    rows = np.concatenate([block.rows for block in blocks])
    columns = np.concatenate(
        [block.columns + offset for block, offset in zip(blocks, offsets, strict=False)]
    )
    return SparseArray((data, (rows, columns)), (blocks[0].shape[0], offsets[-1]))
