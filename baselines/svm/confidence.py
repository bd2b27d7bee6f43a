"""Confidence-based opinion fusion: the decision rule from class scores to labels (section 1.3).

If the two highest scores of a sample differ by less than a threshold, the prediction is the part of
the hierarchy that their classes have in common.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme


@dataclass(frozen=True, eq=False)
class RankedPredictions:
    """The two candidate predictions for each sample, and the score gap that selects one."""

    #: The class with the highest score.
    best_labels: Labels
    #: The common label of the two classes with the highest scores.
    common_labels: Labels
    #: Shape (n_samples,): the highest score minus the second highest.
    score_gaps: FloatArray

    @classmethod
    def from_scores(
        cls, scheme: Scheme, class_names: Sequence[str], scores: FloatArray
    ) -> RankedPredictions:
        """Rank `scores` of shape (n_samples, n_classes), whose columns are `class_names`."""
        rows, first = np.arange(len(scores)), scores.argmax(axis=1)
        remaining_scores = scores.copy()
        remaining_scores[rows, first] = -np.inf
        second = remaining_scores.argmax(axis=1)
        pairs = list(zip(first.tolist(), second.tolist(), strict=True))
        label_by_pair = {
            (i, j): get_common_label(scheme, class_names[i], class_names[j]) for i, j in set(pairs)
        }
        return cls(
            Labels(tuple(class_names), first.astype(np.int32)),
            Labels.from_strings([label_by_pair[pair] for pair in pairs]),
            scores[rows, first] - scores[rows, second],
        )

    def select_labels(self, threshold: float) -> Labels:
        """Return the common label where the score gap is below `threshold`, else the best label.

        A `threshold` of 0 always selects the best label.
        """
        rows = zip(
            self.score_gaps < threshold,
            self.common_labels.tolist(),
            self.best_labels.tolist(),
            strict=True,
        )
        return Labels.from_strings(
            [common if is_close else best for is_close, common, best in rows]
        )


def get_common_label(scheme: Scheme, first: str, second: str) -> str:
    """Return the common prefix of the classes `first` and `second` on each axis, as a label.

    Distinct classes of a flat `scheme` have only the wildcard in common.
    """
    if first == second:
        return first
    if scheme.flat:
        return scheme.wildcard
    if isinstance(scheme, CodeScheme):
        axes = zip(first.split("-"), second.split("-"), strict=True)
        return "-".join("".join(_get_common_prefix(a, b)).ljust(len(a), "*") for a, b in axes)
    return "/".join(_get_common_prefix(first.split("/"), second.split("/"))) or scheme.wildcard


def _get_common_prefix(first: Sequence[str], second: Sequence[str]) -> list[str]:
    pairs = zip(first, second, strict=False)
    return [node for node, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
