"""Nearest-word search in a vocabulary, for thousands of descriptors at a time.

BLAS could compute the distances, but it starts its own threads, and its full distance matrix takes
longer to write and search than to compute. These kernels work on blocks that stay in the CPU cache.
A block holds one descriptor per column, so inner loops run over descriptors and vectorize.
"""

import numpy as np
from numpy.typing import NDArray

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.jit import compile_kernel

#: Descriptors per block. It is compiled into `dense_sift` too, whose Numba cache does not notice a
#: change here.
BLOCK_SIZE = 192


def allocate_blocks(block_count: int, row_count: int) -> FeatureArray:
    """Return an uninitialized array of shape (block_count, row_count, BLOCK_SIZE).

    It is aligned to a 64-byte cache line. Unaligned blocks halve the kernels' speed.
    """
    size = block_count * row_count * BLOCK_SIZE
    memory = np.empty(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(block_count, row_count, BLOCK_SIZE)


def pack_blocks(descriptors: FeatureArray) -> FeatureArray:
    """Return the rows of `descriptors` as the columns of blocks, the last padded with zeros."""
    blocks = allocate_blocks(-(-len(descriptors) // BLOCK_SIZE), descriptors.shape[1])
    blocks[-1:] = 0
    for block, start in zip(blocks, range(0, len(descriptors), BLOCK_SIZE), strict=True):
        block[:, : len(descriptors) - start] = descriptors[start : start + BLOCK_SIZE].T
    return blocks


def find_nearest_words(blocks: FeatureArray, words: FeatureArray) -> NDArray[np.int32]:
    """Return the index of the nearest row of `words` for every column x of `blocks`.

    It uses argmin |x - w|^2 = argmax (x . w - |w|^2 / 2). Both dimensions of `words` must be
    multiples of 4.
    """
    if len(words) % 4 or words.shape[1] % 4 or words.shape[1] != blocks.shape[1]:
        raise ValueError(
            f"words has shape {words.shape}. Both dimensions must be multiples of 4, and the "
            f"second must equal the descriptor length {blocks.shape[1]}."
        )
    nearest = np.zeros((len(blocks), BLOCK_SIZE), np.int32)
    offsets = np.einsum("ij,ij->i", words, words) / -2
    _search_blocks(blocks, words, offsets, allocate_blocks(1, 5)[0], nearest)
    return nearest.ravel()


@compile_kernel
def _search_blocks(
    blocks: FeatureArray,
    words: FeatureArray,
    offsets: FeatureArray,
    scratch: FeatureArray,
    nearest: NDArray[np.int32],
) -> None:
    scores, best_scores = scratch[:4], scratch[4]
    for block_index in range(len(blocks)):
        block, best_words = blocks[block_index], nearest[block_index]
        best_scores[:] = -np.inf
        for first_word in range(0, len(words), 4):
            for k in range(4):
                offset = offsets[first_word + k]
                for i in range(BLOCK_SIZE):
                    scores[k, i] = offset
            add_products(words[first_word : first_word + 4], block, scores)
            for i in range(BLOCK_SIZE):
                best_score, word = best_scores[i], best_words[i]
                for k in range(4):
                    word = np.int32(first_word + k) if scores[k, i] > best_score else word
                    best_score = scores[k, i] if scores[k, i] > best_score else best_score
                best_scores[i], best_words[i] = best_score, word


@compile_kernel(fastmath={"contract"})
def add_products(left: FeatureArray, block: FeatureArray, out: FeatureArray) -> None:
    """Compute `out += left @ block`, where `left` and `out` have four rows.

    A 4x4 tile of `left` stays in registers, so eight loads feed sixteen multiplications.
    """
    x, y = block.reshape(-1), out.reshape(-1)
    for j in range(0, left.shape[1], 4):
        a0, a1, a2, a3 = left[0, j], left[0, j + 1], left[0, j + 2], left[0, j + 3]
        b0, b1, b2, b3 = left[1, j], left[1, j + 1], left[1, j + 2], left[1, j + 3]
        c0, c1, c2, c3 = left[2, j], left[2, j + 1], left[2, j + 2], left[2, j + 3]
        d0, d1, d2, d3 = left[3, j], left[3, j + 1], left[3, j + 2], left[3, j + 3]
        rows = x[j * BLOCK_SIZE :]
        for i in range(BLOCK_SIZE):
            p = rows[i]
            q = rows[i + BLOCK_SIZE]
            r = rows[i + 2 * BLOCK_SIZE]
            s = rows[i + 3 * BLOCK_SIZE]
            y[i] = y[i] + a0 * p + a1 * q + a2 * r + a3 * s
            y[i + BLOCK_SIZE] = y[i + BLOCK_SIZE] + b0 * p + b1 * q + b2 * r + b3 * s
            y[i + 2 * BLOCK_SIZE] = y[i + 2 * BLOCK_SIZE] + c0 * p + c1 * q + c2 * r + c3 * s
            y[i + 3 * BLOCK_SIZE] = y[i + 3 * BLOCK_SIZE] + d0 * p + d1 * q + d2 * r + d3 * s
