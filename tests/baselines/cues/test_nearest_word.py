import re

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances_argmin

from irmaboard.baselines.cues.nearest_word import BLOCK_SIZE, find_nearest_words, pack_blocks


@pytest.mark.parametrize("count", [1, BLOCK_SIZE - 1, BLOCK_SIZE, 3 * BLOCK_SIZE + 1])
@pytest.mark.parametrize("shape", [(4, 4), (500, 32), (40, 128)])
def test_nearest_words_match_scikit_learn(count, shape):
    rng = np.random.default_rng(0)
    descriptors = rng.standard_normal((count, shape[1]), np.float32)
    words = rng.standard_normal(shape, np.float32)
    word_indices = find_nearest_words(pack_blocks(descriptors), words)[:count]
    np.testing.assert_array_equal(word_indices, pairwise_distances_argmin(descriptors, words))


def test_tie_between_equal_words_selects_the_first():
    words = np.eye(4, dtype=np.float32)[[0, 1, 1, 2, 2, 0, 3, 3]]
    word_indices = find_nearest_words(pack_blocks(np.eye(4, dtype=np.float32)), words)
    assert word_indices[:4].tolist() == [0, 1, 3, 6]


@pytest.mark.parametrize(("shape", "length"), [((5, 8), 8), ((4, 6), 6), ((4, 8), 4)])
def test_shapes_that_would_overrun_the_kernel_are_rejected(shape, length):
    with pytest.raises(ValueError, match=re.escape(f"words has shape {shape}")):
        find_nearest_words(
            pack_blocks(np.ones((1, length), np.float32)), np.ones(shape, np.float32)
        )
