"""Checks that the features and metadata that are served with a test set do not give its labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.class_membership import ClassMembership
from irmaboard.evaluation.labels import RARE_CLASS_THRESHOLD, Labels
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.word_matching import Words, find_keys, split_words
from irmaboard.evaluation.schemes.base import Scheme

_SAMPLED_CLASS_COUNT = 50
_SAMPLED_ROWS_PER_CLASS = 50


def reject_leaking_features(
    features: NDArray[np.float32],
    labels: Mapping[str, Labels],
    schemes: Sequence[Scheme],
    file: str,
) -> None:
    """Raise `InputError` if a feature's values correspond one-to-one to the labels of a scheme.

    In a multi-label scheme, the presence of one class counts as a label too.
    """
    for description, target in _iterate_targets(labels, schemes):
        if (column := _find_leaking_column(features, target)) is not None:
            message = (
                f"feature {column + 1} {description}, which would leak the true labels. Remove it."
            )
            raise InputError.from_message(message, file, code="feature_leaks_labels")


def reject_leaking_metadata(
    metadata: Mapping[str, Sequence[str]],
    labels: Mapping[str, Labels],
    schemes: Sequence[Scheme],
    file: str,
) -> None:
    """Raise `InputError` if `find_label_column` finds one among the columns of `metadata`."""
    if match := find_label_column(metadata, labels, schemes):
        name, description = match
        message = (
            f"the column {quote_value(name)} {description}, which would leak the true labels. "
            "Remove it from the metadata columns."
        )
        raise InputError.from_message(message, file, code="metadata_leaks_labels")


def find_label_column(
    columns: Mapping[str, Sequence[str]],
    labels: Mapping[str, Labels],
    schemes: Sequence[Scheme],
    *,
    min_agreement: float = 0.9,
) -> tuple[str, str] | None:
    """Return the name of one of `columns` that gives `labels`, and a phrase that says how.

    A column does if it is a renaming of the labels, if it marks one class, or if the fraction
    `min_agreement` of its cells name their row's label, as the path `cat/1.png` does.
    """
    if not columns:
        return None
    values = {name: Labels.from_strings(cells) for name, cells in columns.items()}
    matrix = np.column_stack([column.index for column in values.values()]).astype(np.float32)
    for description, target in _iterate_targets(labels, schemes):
        if (column_index := _find_leaking_column(matrix, target)) is not None:
            return list(columns)[column_index], description
    for scheme in (scheme for scheme in schemes if scheme.name in labels):
        pairs = _sample_label_keys(labels[scheme.name], scheme)
        for name, cells in columns.items():
            if label := _find_marked_label(values[name], labels[scheme.name]):
                return name, f"tells which images have the class {quote_value(label)}"
            if _compute_agreement(cells, pairs) >= min_agreement:
                return name, f"names the class of {scheme.name}"
    return None


def _find_marked_label(column: Labels, labels: Labels) -> str | None:
    """Return the label of exactly those rows that have one of the two values of `column`."""
    if len(column.vocabulary) != 2 or min(np.bincount(column.index)) < RARE_CLASS_THRESHOLD:
        return None
    for is_marked in (column.index == 0, column.index == 1):
        label = labels.get_label(int(is_marked.argmax()))
        if np.array_equal(is_marked, labels.match_label(label)):
            return label
    return None


def _sample_label_keys(labels: Labels, scheme: Scheme) -> list[tuple[int, Words]]:
    """Return rows with the words of their label, with equally many of each class where possible."""
    pairs = []
    for label, _ in Counter(labels.count_labels()).most_common(_SAMPLED_CLASS_COUNT):
        key = split_words(label if scheme.is_multilabel else label.rpartition("/")[2])
        if key and label != scheme.clutter:
            rows = np.flatnonzero(labels.match_label(label))[:_SAMPLED_ROWS_PER_CLASS]
            pairs += [(row, key) for row in rows.tolist()]
    return pairs


def _compute_agreement(cells: Sequence[str], pairs: list[tuple[int, Words]]) -> float:
    """Return the mean over the classes of the fraction of their cells that name the class.

    It is 0 if the cells name other classes about as often, as a constant column would.
    """
    keys = list(dict.fromkeys(key for _, key in pairs))
    if len(keys) < 2 or len(pairs) < RARE_CLASS_THRESHOLD:
        return 0
    next_keys = dict(zip(keys, keys[1:] + keys[:1], strict=True))
    hits: dict[Words, list[bool]] = {key: [] for key in keys}
    other_count = 0
    for row, key in pairs:
        matches = find_keys(cells[row], [key, next_keys[key]])
        hits[key].append(key in matches)
        other_count += next_keys[key] in matches
    return 0 if 2 * other_count >= len(pairs) else fmean(map(fmean, hits.values()))


def _iterate_targets(
    labels: Mapping[str, Labels], schemes: Sequence[Scheme]
) -> Iterator[tuple[str, Labels]]:
    """Yield each column that must stay secret, with a phrase for a column that matches it."""
    for scheme in schemes:
        if (column := labels.get(scheme.name)) is None:
            continue
        yield f"has one value for each class of {scheme.name}", column
        if not scheme.is_multilabel:
            continue
        membership = ClassMembership(column, is_multilabel=True)
        for label, count in membership.count_images().items():
            # A sparse feature can match a rare class by coincidence.
            if min(count, len(column) - count) >= RARE_CLASS_THRESHOLD:
                presence = Labels(("0", "1"), membership.match_class(label).astype(np.int32))
                yield f"tells which images have the class {quote_value(label)}", presence


def _find_leaking_column(features: NDArray[np.float32], labels: Labels) -> int | None:
    _, first_rows, class_indexes = np.unique(labels.index, return_index=True, return_inverse=True)
    # With under three images per class, a correspondence can be a coincidence.
    if not 1 < len(first_rows) <= len(class_indexes) // 3:
        return None
    # About 200 rows rule out nearly all columns.
    sample = slice(0, None, max(len(class_indexes) // 200, 1))
    is_candidate = (features[sample] == features[first_rows[class_indexes[sample]]]).all(axis=0)
    for column in np.flatnonzero(is_candidate):
        values, class_values = features[:, column], features[first_rows, column]
        is_distinct = len(set(class_values)) == len(class_values)
        if is_distinct and np.array_equal(values, class_values[class_indexes]):
            return int(column)
    return None
