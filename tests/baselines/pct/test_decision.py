import numpy as np
import pytest

from irmaboard.baselines.core.interfaces import FeatureDataset
from irmaboard.baselines.pct.axis_tree import AxisTree
from irmaboard.baselines.pct.decision import select_labels, tune_threshold
from irmaboard.baselines.pct.label_codec import LabelCodec
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme


def build_codec(scheme, labels):
    """Return the codec of `scheme` for the training `labels`."""
    truth = Labels.from_strings(labels)
    dataset = FeatureDataset([scheme], {scheme.name: truth}, {}, {}, 0)
    return LabelCodec.from_scheme(scheme, truth.vocabulary, dataset, modified_direction=True)


def compute_descent(class_paths, votes):
    """Return the descent for `votes` of shape (n_classes, n_samples)."""
    tree = AxisTree(class_paths, class_paths)
    return tree.compute_descent(tree.score_nodes(np.array(votes, np.float32).T.copy()))


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (0, ["animal/dog", "plant"]),
        (0.35, ["animal/dog", "plant"]),
        (0.5, ["animal", "plant"]),
        (0.7, ["*", "plant"]),
        (1, ["*", "*"]),
    ],
)
def test_descent_follows_best_child_while_score_reaches_threshold(threshold, expected):
    classes = ["animal/cat", "animal/dog", "plant"]
    class_paths = [("animal", "cat"), ("animal", "dog"), ("plant",)]
    descent = compute_descent(class_paths, [[0.25, 0.1], [0.35, 0], [0.4, 0.9]])
    codec = build_codec(TreeScheme("life", classes), classes)
    assert select_labels(codec, [descent], threshold).tolist() == expected


def test_tuned_threshold_excludes_mostly_wrong_predictions():
    scheme = FlatScheme("pets", ["cat", "dog"])
    cat_votes = np.array([0.9, 0.1, 0.6, 0.4])
    truth = Labels.from_strings(["cat", "dog", "dog", "cat"])
    descent = compute_descent([("cat",), ("dog",)], [cat_votes, 1 - cat_votes])
    codec = build_codec(scheme, truth.tolist())
    assert 0.6 < tune_threshold(scheme, codec, [descent], truth) <= 0.9


def test_threshold_tuning_upweights_rare_classes():
    scheme = FlatScheme("pets", ["cat", "dog"])
    # At 0.6, "cat" is correct for three images and incorrect for two, which are the only dogs.
    cat_votes = np.array([1.0] * 20 + [0.6] * 5)
    truth = Labels.from_strings(["cat"] * 23 + ["dog"] * 2)
    descent = compute_descent([("cat",), ("dog",)], [cat_votes, 1 - cat_votes])
    assert tune_threshold(scheme, build_codec(scheme, truth.tolist()), [descent], truth) > 0.6
