"""The validation splits of Idiap's protocol (section 1.5.3).

A class is frequent ("rich" in the paper) if it has at least 10 images, and otherwise rare ("poor").
Each split holds out five images of every frequent class, and trains on the rest of them.

- Without virtual examples, it is also tested on all images of the rare classes, which it has not
  been trained on.
- With virtual examples, it also trains on one image, and its copies, of each rare class that has
  several (the "poor-more" set), and is tested on the other images of those classes.

The test images of frequent and of rare classes have equal total weights.
"""

from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import FloatArray, IntArray
from irmaboard.evaluation.labels import RARE_CLASS_THRESHOLD

SPLIT_COUNT = 5
_HOLDOUT_PER_CLASS = 5


@dataclass(frozen=True, eq=False)
class ValidationSplit:
    """One split, as sorted arrays of training-image indices."""

    train: IntArray
    frequent_test: IntArray
    rare_test: IntArray

    @property
    def test(self) -> IntArray:
        return np.concatenate([self.frequent_test, self.rare_test])

    @property
    def weights(self) -> FloatArray:
        """The weight of each of `test`. They sum to 1,000, equally over the non-empty halves."""
        sizes = [len(half) for half in (self.frequent_test, self.rare_test) if len(half)]
        return np.repeat([1000 / len(sizes) / size for size in sizes], sizes)


def draw_splits(
    indices_by_class: list[IntArray], *, virtual: bool, seed: int
) -> list[ValidationSplit]:
    """Return `SPLIT_COUNT` splits, or none if fewer than two classes could be trained.

    `indices_by_class` has the image indices of each class. `virtual` selects the protocol for
    training with virtual examples.
    """
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(indices) for indices in indices_by_class]
    frequent = [indices for indices in shuffled if len(indices) >= RARE_CLASS_THRESHOLD]
    rare = [indices for indices in shuffled if len(indices) < RARE_CLASS_THRESHOLD]
    trained_rare = [indices for indices in rare if len(indices) > 1] if virtual else []
    if len(frequent) + len(trained_rare) < 2:
        return []
    splits = []
    for split_index in range(SPLIT_COUNT):
        # Rotation makes the holdout sets disjoint if a class has enough images.
        rotated_frequent = [
            np.roll(indices, -split_index * _HOLDOUT_PER_CLASS) for indices in frequent
        ]
        rotated_rare = [np.roll(indices, -split_index) for indices in trained_rare]
        train = [indices[_HOLDOUT_PER_CLASS:] for indices in rotated_frequent]
        train += [indices[:1] for indices in rotated_rare]
        frequent_test = [indices[:_HOLDOUT_PER_CLASS] for indices in rotated_frequent]
        rare_test = [indices[1:] for indices in rotated_rare] or rare
        splits.append(ValidationSplit(*map(_concatenate_sorted, (train, frequent_test, rare_test))))
    return splits


def _concatenate_sorted(index_arrays: list[IntArray]) -> IntArray:
    return np.sort(np.concatenate([np.zeros(0, np.intp), *index_arrays]))
