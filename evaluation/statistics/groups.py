"""Groups of images whose errors are correlated: those of one patient, or copies of one image."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray
from irmaboard.evaluation.statistics.student_t import compute_t_quantile

ResamplingUnit = Literal["image", "group"]


@dataclass(frozen=True, eq=False)
class Groups:
    """A partition of images in which some group has several. Independent images have `None`."""

    #: Shape (images,): each image's group, numbered from 0 in order of first occurrence.
    index: IntArray

    @classmethod
    def from_keys(cls, keys: Iterable[Hashable]) -> Groups | None:
        """Group the images that have equal `keys`. An image with the key "" is its own group.

        Returns None if no two images share a group.
        """
        index_by_key: dict[Hashable, int] = {}
        index = [
            index_by_key.setdefault(object() if key == "" else key, len(index_by_key))
            for key in keys
        ]
        return cls(np.array(index)) if len(index_by_key) < len(index) else None

    def select_images(self, mask: BoolArray) -> Groups | None:
        """Return the groups of the images in `mask`, which may hold only a part of a group."""
        return self.from_keys(self.index[mask].tolist())

    @cached_property
    def sizes(self) -> IntArray:
        """The number of images in each group."""
        return np.bincount(self.index)

    @property
    def count(self) -> int:
        """The number of groups."""
        return len(self.sizes)

    @cached_property
    def effective_count(self) -> float:
        """Kish's effective sample size: `count` for equal sizes, and near 1 if one dominates."""
        return len(self.index) ** 2 / float(np.square(self.sizes).sum())

    @property
    def degrees_of_freedom(self) -> float:
        return max(self.effective_count - 1, 1)

    def compute_t_quantile(self, probability: float) -> float:
        """Return Student's t quantile at `probability`, with `degrees_of_freedom`."""
        return compute_t_quantile(self.degrees_of_freedom, probability)

    def sum_errors(self, errors: FloatArray) -> FloatArray:
        """Sum `errors` of shape (runs, images) by group, to shape (runs, groups)."""
        sums = [np.bincount(self.index, row) for row in errors]
        return np.array(sums, float).reshape(len(errors), self.count)

    def compute_standard_errors(self, group_sums: FloatArray) -> FloatArray:
        """Return each run's jackknife standard error of the score, from `sum_errors`' result.

        A replicate omits one group and is scaled to the full image count. The result is infinite
        for a single group, which gives no estimate of the variance between groups.
        """
        if self.count == 1:
            return np.full(len(group_sums), np.inf)
        image_count, scores = len(self.index), group_sums.sum(axis=1, keepdims=True)
        replicates = (scores - group_sums) * (image_count / (image_count - self.sizes))
        variances: FloatArray = np.square(replicates - scores).sum(axis=1) * (1 - 1 / self.count)
        return np.sqrt(variances)


def get_resampling_unit(groups: Groups | None) -> ResamplingUnit:
    """Return the name that the API, stored scores and reports give to the unit of `groups`."""
    return "group" if groups else "image"
