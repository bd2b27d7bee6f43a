import math
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as stock

from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.metrics.samples import SEEDS, build_scores, compute_value, generate_sample

LOSSES = {"log_loss": stock.log_loss, "brier_score": stock.brier_score_loss}
FLAT = FlatScheme("task", "abc")


def compute_calibration_error(is_true, probabilities, weights, bin_count=4):
    bins = np.maximum(np.ceil(probabilities * bin_count), 1)
    error = 0
    for index in set(bins[weights > 0]):
        bin_weights = weights * (bins == index)
        frequency, mean = (np.average(x, weights=bin_weights) for x in (is_true, probabilities))
        error += abs(frequency - mean) * bin_weights.sum() / weights.sum()
    return error


def compute_probabilistic_f1(is_true, probabilities, weights):
    if not weights[is_true].any():
        return np.nan
    if not (hits := (weights * probabilities)[is_true].sum()):
        return 0
    precision, recall = hits / (weights @ probabilities), hits / (weights @ is_true)
    return 2 * precision * recall / (precision + recall)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("class_count", [2, 7])
@pytest.mark.parametrize("name", LOSSES)
def test_single_label_losses_equal_scikit_learn(seed, class_count, name):
    sample = generate_sample(seed, class_count=class_count)
    loss = partial(LOSSES[name], sample.true_index, sample.scores, labels=range(class_count))
    sample.assert_metric(name, lambda weights: loss(sample_weight=weights))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", LOSSES)
def test_multilabel_losses_are_those_of_the_flattened_matrix(seed, name):
    sample = generate_sample(seed, multilabel=True)
    loss = partial(LOSSES[name], sample.is_true.ravel(), sample.scores.ravel())
    sample.assert_metric(name, lambda w: loss(sample_weight=w.repeat(sample.scores.shape[1])))


def test_log_loss_clips_a_probability_of_0():
    value = compute_value("log_loss", FLAT, ["a"], build_scores("abc", [[0, 1, 0]]))
    assert value == pytest.approx(52 * math.log(2))


def test_a_probability_of_1_for_every_class_is_a_uniform_guess():
    value = compute_value("log_loss", FLAT, ["a"], build_scores("abc", [[1, 1, 1]]))
    assert value == pytest.approx(math.log(3))


@pytest.mark.parametrize("seed", SEEDS)
def test_calibration_error_bins_the_most_likely_class(seed):
    sample = generate_sample(seed)
    columns = sample.scores.argmax(axis=1) == sample.true_index, sample.scores.max(axis=1)
    spec = "expected_calibration_error:bins=4"
    sample.assert_metric(spec, partial(compute_calibration_error, *columns))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("spec", "function"),
    [
        ("expected_calibration_error:bins=4", compute_calibration_error),
        ("probabilistic_f1", compute_probabilistic_f1),
    ],
)
class TestPerClassMetrics:
    def test_a_binary_scheme_scores_its_positive_class(self, seed, spec, function):
        sample = generate_sample(seed, class_count=2)
        sample.assert_metric(spec, partial(function, sample.is_true[:, 1], sample.scores[:, 1]))

    def test_a_multilabel_scheme_averages_its_classes(self, seed, spec, function):
        sample = generate_sample(seed, multilabel=True)
        pairs = list(zip(sample.is_true.T, sample.scores.T, strict=True))
        sample.assert_metric(spec, lambda w: np.nanmean([function(*pair, w) for pair in pairs]))


@pytest.mark.parametrize("average", ["micro", "weighted", "samples"])
def test_probabilistic_f1_of_decisions_is_f1(average):
    sample = generate_sample(2, multilabel=True)
    sample.scores = sample.scores.round()
    f1 = partial(stock.f1_score, sample.is_true, sample.scores, average=average, zero_division=0)
    sample.assert_metric(f"probabilistic_f1:average={average}", lambda w: f1(sample_weight=w))
