"""Converts probabilities over the classes of one scheme into those of a coarser scheme."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.class_codes import infer_class_codes
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.irma import NumberedScheme

#: A scheme determines another if it removes all but this fraction of the errors that the other's
#: most frequent class makes. The remainder allows for mislabeled training images.
_MAX_REMAINING_ERROR_FRACTION = 0.02

#: For each class of the source scheme, its number of images in each class of the target scheme.
type ClassMapping = list[Counter[str]]


def find_class_mapping(
    source: Scheme, classes: Sequence[str], target: Scheme, training: Mapping[str, Labels]
) -> ClassMapping | None:
    """Return the mapping of `classes` of `source`, or None if they do not determine `target`.

    It is counted in the `training` labels. An IRMA code without a training image is mapped by its
    own positions.
    """
    if source.is_multilabel:
        return None
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pairs = zip(training[source.name].tolist(), training[target.name].tolist(), strict=True)
    for (label, target_label), count in Counter(pairs).items():
        counts[label][target_label] = count
    is_irma_code = source.is_irma and target.is_irma and isinstance(source, CodeScheme)
    if not (is_irma_code and source.name >= target.name) and not _is_determined(
        [row for label, row in counts.items() if label != source.clutter], target
    ):
        return None
    if unseen_classes := [label for label in classes if label not in counts]:
        if not is_irma_code:
            return None
        codes = infer_class_codes(target, [source], training)
        if not codes and isinstance(target, NumberedScheme):
            return None
        for label in unseen_classes:
            counts[label][_map_code(label, target, codes)] = 1
    return [counts[label] for label in classes]


def map_probabilities(
    probabilities: FloatArray, mapping: ClassMapping
) -> tuple[list[str], FloatArray]:
    """Return the target's labels and their probabilities, of shape (images, labels)."""
    labels = sorted({label for counts in mapping for label in counts})
    index_by_label = {label: index for index, label in enumerate(labels)}
    mapped = np.zeros((len(labels), len(probabilities)))
    for column, counts in zip(probabilities.T, mapping, strict=True):
        for label, count in counts.items():
            mapped[index_by_label[label]] += column * (count / counts.total())
    return labels, mapped.T


def _is_determined(rows: Sequence[Counter[str]], target: Scheme) -> bool:
    totals: Counter[str] = Counter()
    error_count = 0
    for row in rows:
        scored = {label: count for label, count in row.items() if label != target.clutter}
        totals.update(scored)
        error_count += sum(scored.values()) - max(scored.values(), default=0)
    majority_error_count = totals.total() - max(totals.values(), default=0)
    return bool(totals) and error_count <= _MAX_REMAINING_ERROR_FRACTION * majority_error_count


def _map_code(code: str, target: Scheme, codes: Mapping[str, str]) -> str:
    """Return the label in `target` of the IRMA `code`. `codes` has the code of each class."""
    assert target.clutter
    if not isinstance(target, NumberedScheme) or code == target.clutter:
        return code
    parts = zip(code.split("-"), target.code_lengths, strict=True)
    prefix = "-".join(part[:length] for part, length in parts)
    return next((label for label, other in codes.items() if other == prefix), target.clutter)
