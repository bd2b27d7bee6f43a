"""Ensembles of runs in each form."""

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.prediction_columns import ClassScores, RankedLabels
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.ensembles import combine_predictions
from tests.evaluation.statistics.metric_samples import CLASSES, SCHEME, sample_scores, sample_truth


def test_vote_takes_the_majority_and_the_best_run_breaks_ties():
    runs = [Labels.from_strings(labels) for labels in ("acb", "bab", "bba")]
    method, ensemble = combine_predictions(SCHEME, runs)
    assert (method, ensemble.tolist()) == ("vote", ["b", "c", "b"])


def test_label_sets_are_voted_by_class():
    runs = [Labels.from_strings(labels) for labels in (["a;b", "c"], ["a;c", ""], ["b", ""])]
    assert combine_predictions(MultiLabelScheme("set", CLASSES), runs)[1].tolist() == ["a;b", ""]


def test_ranked_lists_are_fused_by_reciprocal_rank():
    runs = [RankedLabels(CLASSES, np.array([row, [2, -1]])) for row in ([0, 1], [1, 2], [2, 1])]
    method, ensemble = combine_predictions(SCHEME, runs)
    assert (method, ensemble.index.tolist()) == ("rank_fusion", [[1, 2], [2, -1]])


def test_probabilities_of_opposite_binary_classes_are_averaged():
    runs = [ClassScores(("no",), np.array([[0.2]])), ClassScores(("yes",), np.array([[0.6]]))]
    method, ensemble = combine_predictions(FlatScheme("binary", ["no", "yes"]), runs)
    assert method == "mean_probability"
    np.testing.assert_allclose(ensemble.values, [[0.3, 0.7]])


def test_scale_of_unbounded_scores_does_not_matter():
    first, second = (sample_scores(sample_truth(), 1, seed) for seed in range(2))
    results = [
        combine_predictions(SCHEME, [first, ClassScores(CLASSES, second.values * scale)])
        for scale in (5, 5000)
    ]
    assert results[0][0] == "mean_rank"
    np.testing.assert_array_equal(results[0][1].values, results[1][1].values)
