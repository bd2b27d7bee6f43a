"""The weighted confusion matrix of a single-label scheme."""

from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array

from irmaboard.evaluation.metrics.conversions import convert_to_class_indexes
from irmaboard.evaluation.reports.scheme_sample import SchemeSample
from irmaboard.evaluation.reports.values import find_largest_indexes

#: A matrix of more classes would not fit a phone's screen.
MAX_MATRIX_CLASSES = 12
_MAX_LISTED_CONFUSIONS = 15


def compute_confusion_weights(sample: SchemeSample) -> coo_array:
    """Return the weight of each pair of true and predicted class, in the order of `classes`.

    A last column has the predictions of no class, such as wildcards.
    """
    class_count = len(sample.classes)
    true_index = convert_to_class_indexes(sample.truth, sample.classes)
    predicted_index = convert_to_class_indexes(sample.labels, sample.classes) % (class_count + 1)
    shape = class_count, class_count + 1
    matrix = coo_array((sample.weights, (true_index, predicted_index)), shape)
    matrix.sum_duplicates()
    return matrix


def list_confusion_cells(sample: SchemeSample, limit: int | None = None) -> list[dict[str, Any]]:
    """Return every nonzero cell or, with `limit`, the largest cells off the diagonal.

    `predicted` is None for predictions of no class.
    """
    matrix, names = compute_confusion_weights(sample), (*sample.classes, None)
    indexes = (
        range(matrix.nnz)
        if limit is None
        else find_largest_indexes(matrix.data * (matrix.row != matrix.col), limit)
    )
    return [
        {
            "truth": names[matrix.row[index]],
            "predicted": names[matrix.col[index]],
            "weight": float(matrix.data[index]),
        }
        for index in indexes
    ]


def build_confusion_matrix(sample: SchemeSample) -> dict[str, Any]:
    """Return the matrix of at most MAX_MATRIX_CLASSES classes, with the true classes as rows.

    If more occur, it keeps those with the most false positives and false negatives, and adds one
    row and column for the `other_class_count` others. If `has_unclassified`, a last column has
    the predictions of no class. `largest_confusions` is listed from the complete matrix.
    """
    counts, matrix = sample.counts, compute_confusion_weights(sample)
    present = np.flatnonzero(counts.support + counts.predicted)
    errors = (counts.false_positives + counts.false_negatives)[present]
    order = np.lexsort((-counts.support[present], -errors))
    selected = np.sort(present[order[:MAX_MATRIX_CLASSES]])
    other_class_count = len(present) - len(selected)
    size = len(selected) + bool(other_class_count)
    cell_index = np.full(len(sample.classes) + 1, len(selected))
    cell_index[selected], cell_index[-1] = np.arange(len(selected)), size
    cells = np.zeros((size, size + 1))
    np.add.at(cells, (cell_index[matrix.row], cell_index[matrix.col]), matrix.data)
    has_unclassified = bool(cells[:, -1].any())
    return {
        "classes": [sample.classes[index] for index in selected],
        "other_class_count": other_class_count,
        "has_unclassified": has_unclassified,
        "weights": cells[:, : size + has_unclassified].tolist(),
        "largest_confusions": list_confusion_cells(sample, _MAX_LISTED_CONFUSIONS),
    }
