"""The images of each class in a column of labels or of label sets."""

from collections import defaultdict

import numpy as np

from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.multilabel import split_label_set


class ClassMembership:
    """An index of `labels` by class. With `is_multilabel`, an image is in each class of its set."""

    def __init__(self, labels: Labels, *, is_multilabel: bool) -> None:
        self._labels = labels
        self._indexes_by_class: defaultdict[str, list[int]] = defaultdict(list)
        for index, label in enumerate(labels.vocabulary):
            for name in split_label_set(label) if is_multilabel else [label]:
                self._indexes_by_class[name].append(index)

    def count_images(self) -> dict[str, int]:
        """Return the number of images of each class that occurs."""
        label_counts = np.bincount(self._labels.index, minlength=len(self._labels.vocabulary))
        counts = {
            name: int(label_counts[indexes].sum())
            for name, indexes in self._indexes_by_class.items()
        }
        return {name: count for name, count in counts.items() if count}

    def match_class(self, name: str) -> BoolArray:
        """Return a mask of the images that have the class `name`."""
        has_class = np.zeros(len(self._labels.vocabulary), bool)
        has_class[self._indexes_by_class.get(name, [])] = True
        return has_class[self._labels.index]
