import numpy as np
import pytest

from benchmarks.stock_svm import compute_mean_distance, compute_stock_kernel, compute_stock_margins
from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.svm.algorithm import fit_predict
from irmaboard.baselines.svm.estimator import MultiCueSVC
from irmaboard.baselines.svm.options import SvmOptions
from tests.baselines.synthetic_data import build_irma_dataset, generate_histograms, select_scheme

CLASSES = np.arange(80) % 4
TRAIN, TEST = (
    [generate_histograms(CLASSES, width, seed, 0.8) for width in (24, 37)] for seed in (1, 2)
)


def test_high_level_integration_sums_stock_svm_margins():
    expected = 0
    for weight, train, test in zip((0.75, 0.25), TRAIN, TEST, strict=True):
        kernels = [
            compute_stock_kernel(x, train, gamma=1 / compute_mean_distance(train))
            for x in (train, test)
        ]
        expected += weight * compute_stock_margins(*kernels, CLASSES, c=10)
    svm = MultiCueSVC(C=10, gamma=1, cue_sizes=[24, 37], cue_weights=[3, 1], integration="high")
    scores = svm.fit(np.hstack(TRAIN), CLASSES).decision_function(np.hstack(TEST))
    np.testing.assert_allclose(scores, expected, atol=0.01)


@pytest.mark.parametrize(
    "parameters", [{"integration": "mid"}, {"integration": "high"}, {"multiclass": "one-vs-one"}]
)
def test_estimator_predicts_the_same_labels_as_the_preset(parameters):
    dataset, options = (
        select_scheme(build_irma_dataset(noise=1.5)[0], "2008"),
        SvmOptions(**parameters),
    )
    weights = [options.cue_weight, 1 - options.cue_weight]
    svm = MultiCueSVC(cue_sizes=[24, 37], cue_weights=weights, **parameters)
    svm.fit(np.hstack(list(dataset.train.values())), dataset.labels["2008"].tolist())
    predictions = svm.predict(np.hstack(list(dataset.test.values())))
    assert predictions.tolist() == fit_predict(options, dataset, RunContext())["2008"].tolist()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"C": 0}, "C and gamma"),
        ({"integration": "top"}, "integration .*'top'"),
        ({"integration": "high", "multiclass": "one-vs-one"}, "multiclass='one-vs-all'"),
        ({"cue_sizes": [20, 5]}, "cue_sizes .* 24"),
        ({"cue_sizes": [20, 4], "cue_weights": [1]}, "cue_weights .* 2 "),
        ({"cue_weights": [0]}, r"cue_weights .*\[0\]"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_invalid_parameter_raises_value_error(parameters, message):
    with pytest.raises(ValueError, match=message):
        MultiCueSVC(**parameters).fit(TRAIN[0], CLASSES)


def test_chi2_kernel_rejects_negative_training_values():
    with pytest.raises(ValueError, match="kernel='rbf'"):
        MultiCueSVC(kernel="chi2").fit(-TRAIN[0], CLASSES)


def test_chi2_kernel_rejects_negative_test_values():
    svm = MultiCueSVC().fit(TRAIN[0], CLASSES)
    with pytest.raises(ValueError, match="kernel='rbf'"):
        svm.predict(-TEST[0])


@pytest.mark.parametrize("n_jobs", [3, -1])
def test_scores_are_independent_of_n_jobs(n_jobs):
    expected = MultiCueSVC().fit(TRAIN[0], CLASSES).decision_function(TEST[0])
    scores = MultiCueSVC(n_jobs=n_jobs).fit(TRAIN[0], CLASSES).decision_function(TEST[0])
    assert np.array_equal(scores, expected)
