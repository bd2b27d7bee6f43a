"""The threshold decision rule: descend to the best child while its score reaches a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.baselines.pct.hierarchy import NodePath
from irmaboard.baselines.pct.label_codec import LabelCodec
from irmaboard.evaluation.array_types import FloatArray, IntArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.error_count import compute_axis_errors
from irmaboard.evaluation.schemes.base import Scheme

THRESHOLDS = np.arange(51) / 50
#: Scores are sums of float32 fractions, so a unanimous vote may be slightly below 1.
_SCORE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Descent:
    """The path of each sample on one axis if it always takes the child with the highest score."""

    nodes: list[NodePath]
    #: Shape (max_depth + 1, n_samples): the index in `nodes` at each depth, from the root, and that
    #: node's score. The score is -1 at the root and below a leaf.
    node_indices: IntArray
    scores: FloatArray

    @classmethod
    def from_blocks(cls, blocks: Sequence[Descent]) -> Descent:
        """Concatenate the descents of consecutive blocks of samples on one axis."""
        node_indices, scores = (
            [block.node_indices for block in blocks],
            [block.scores for block in blocks],
        )
        return cls(blocks[0].nodes, np.hstack(node_indices), np.hstack(scores))

    def find_stop_nodes(self, threshold: float) -> IntArray:
        """Return the index of each sample's deepest node whose score reaches `threshold`."""
        # Scores never increase with depth, so the count of passing nodes is the depth.
        depth = np.count_nonzero(self.scores[1:] >= threshold - _SCORE_TOLERANCE, axis=0)
        stop_nodes: IntArray = self.node_indices[depth, np.arange(len(depth))]
        return stop_nodes


def select_labels(codec: LabelCodec, descents: Sequence[Descent], threshold: float) -> Labels:
    """Return the labels at which `descents`, one per axis, stop for `threshold`."""
    node_counts = [len(descent.nodes) for descent in descents]
    keys = np.ravel_multi_index(
        [descent.find_stop_nodes(threshold) for descent in descents], node_counts
    )
    # Each distinct combination of nodes is decoded once.
    unique_keys, inverse = np.unique(keys, return_inverse=True)
    paths_by_axis = [
        [descent.nodes[index] for index in indices.tolist()]
        for descent, indices in zip(
            descents, np.unravel_index(unique_keys, node_counts), strict=True
        )
    ]
    names = tuple(map(codec.decode_paths, zip(*paths_by_axis, strict=True)))
    return Labels(names, inverse).replace_vocabulary(names)


def tune_threshold(
    scheme: Scheme, codec: LabelCodec, descents: Sequence[Descent], truth: Labels
) -> float:
    """Return the threshold with the least error on the holdout `descents`, whose labels are
    `truth`.

    The paper tunes on splits "with different distribution of the images in the classes", since a
    test set need not follow the training set. Here the error is summed over two weightings of all
    holdout images: the training distribution, and a uniform distribution of the classes. Of equally
    good thresholds, the median is returned.
    """
    class_counts = np.bincount(truth.index)
    weights = 1 / len(truth) + 1 / (class_counts[truth.index] * np.count_nonzero(class_counts))
    errors = [
        np.sum(
            compute_axis_errors(scheme, truth, select_labels(codec, descents, threshold)).mean(1)
            * weights
        )
        for threshold in THRESHOLDS
    ]
    best_thresholds = THRESHOLDS[np.flatnonzero(np.array(errors) <= min(errors) + 1e-12)]
    return float(best_thresholds[len(best_thresholds) // 2])
