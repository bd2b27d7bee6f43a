"""Comparison of the labels of two image sets on their shared images, ignoring scheme names.

`other_indexes` has the index in the other set of each image, or -1 if the image is not shared.
Label sets are compared class by class, because two challenges may order their classes differently
or use only some of them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import normalize_token
from irmaboard.evaluation.schemes.multilabel import SET_SEPARATOR, split_label_set

#: Cohen's kappa from which two columns count as one labeling, allowing for corrected labels.
MIN_KAPPA = 0.8
#: An agreement that is likelier than this under independence is no evidence.
MAX_CHANCE_PROBABILITY = 1e-3

type LabelColumns = Mapping[str, Labels]


@dataclass(frozen=True)
class _Agreement:
    image_count: int
    match_count: int
    #: The expected fraction of matches if the two labelings were independent.
    chance: float

    @property
    def is_exact(self) -> bool:
        return self.match_count == self.image_count

    @property
    def is_significant(self) -> bool:
        excess = self.match_count / self.image_count - self.chance
        is_unlikely = self.chance**self.match_count <= MAX_CHANCE_PROBABILITY
        return is_unlikely and excess >= MIN_KAPPA * (1 - self.chance)


def list_agreeing_schemes(
    labels: LabelColumns, other_labels: LabelColumns, other_indexes: IntArray
) -> list[str]:
    """Return the schemes of `labels` that agree beyond chance with one of `other_labels`.

    A multi-label scheme agrees only if all its classes do.
    """
    pairs = _iterate_column_pairs(labels, other_labels, other_indexes)
    return list(dict.fromkeys(name for name, *columns in pairs if _is_covered(*columns)))


def has_agreeing_class(
    labels: LabelColumns, other_labels: LabelColumns, other_indexes: IntArray
) -> bool:
    """Return whether a scheme, or one class of a multi-label scheme, agrees beyond chance."""
    return any(
        agreement.is_significant
        for _, *columns in _iterate_column_pairs(labels, other_labels, other_indexes)
        for agreement in _measure_agreement(*columns)
    )


def has_equal_labels(
    labels: LabelColumns, other_labels: LabelColumns, other_indexes: IntArray
) -> bool:
    """Return whether a scheme of `labels` equals one of `other_labels` on every shared image.

    A multi-label scheme of `labels` may have further classes.
    """
    return any(
        (agreements := _measure_agreement(other_column, column))
        and all(agreement.is_exact for agreement in agreements)
        for _, column, other_column in _iterate_column_pairs(labels, other_labels, other_indexes)
    )


def _iterate_column_pairs(
    labels: LabelColumns, other_labels: LabelColumns, other_indexes: IntArray
) -> Iterator[tuple[str, Labels, Labels]]:
    """Yield each scheme's name and shared rows with those of each scheme of the other set."""
    is_shared = other_indexes >= 0
    if is_shared.any():
        other_columns = [column[other_indexes[is_shared]] for column in other_labels.values()]
        for name, column in labels.items():
            for other_column in other_columns:
                yield name, column[is_shared], other_column


def _is_covered(column: Labels, other_column: Labels) -> bool:
    """Return whether `other_column` gives all that `column` does, allowing for corrections."""
    agreements = _measure_agreement(column, other_column)
    # A rare class can be equal on both sides without being significant.
    return any(agreement.is_significant for agreement in agreements) and all(
        agreement.is_significant or agreement.is_exact for agreement in agreements
    )


def _measure_agreement(column: Labels, other_column: Labels) -> list[_Agreement]:
    """Return the agreement of the labels or, for label sets, of each class of `column`."""
    size = len(other_column.vocabulary)
    pairs, pair_counts = np.unique(
        column.index.astype(np.int64) * size + other_column.index, return_counts=True
    )
    vocabulary = (*column.vocabulary, *other_column.vocabulary)
    has_sets = any(not label or SET_SEPARATOR in label for label in vocabulary)
    class_sets, other_class_sets = (
        [set(map(normalize_token, split_label_set(label))) for label in side.vocabulary]
        for side in (column, other_column)
    )
    counts, other_counts, match_counts = Counter[str](), Counter[str](), Counter[str]()
    for pair, pair_count in zip(pairs.tolist(), pair_counts.tolist(), strict=True):
        classes, other_classes = class_sets[pair // size], other_class_sets[pair % size]
        for counter, names in (
            (counts, classes),
            (other_counts, other_classes),
            (match_counts, classes & other_classes),
        ):
            for name in names:
                counter[name] += pair_count
    total = len(column)
    if not has_sets:
        chance = sum(count * other_counts[name] for name, count in counts.items()) / total**2
        return [_Agreement(total, match_counts.total(), chance)]
    return [
        _Agreement(
            total,
            total - count - other_counts[name] + 2 * match_counts[name],
            (count * other_counts[name] + (total - count) * (total - other_counts[name]))
            / total**2,
        )
        for name, count in counts.items()
    ]
