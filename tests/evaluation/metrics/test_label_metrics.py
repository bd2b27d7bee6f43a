import numpy as np
import pytest
from sklearn import metrics as stock

from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.metrics.samples import SEEDS, build_scores, compute_value, generate_sample
from tests.evaluation.run_files import CODES, SCHEMES

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")

OVERLAPS = {"f1": stock.f1_score, "precision": stock.precision_score, "recall": stock.recall_score}
AGREEMENTS = {"cohen_kappa": stock.cohen_kappa_score, "matthews_corrcoef": stock.matthews_corrcoef}
FLAT, SETS = FlatScheme("task", "abc"), MultiLabelScheme("task", "abc")


def assert_single_label_metric(sample, spec, function, **options):
    """Compare with `function` on the rows that have a weight, so that absent classes drop out."""
    true, predicted = sample.true_index, sample.scores.argmax(axis=1)
    sample.assert_metric(
        spec, lambda w: function(true[w > 0], predicted[w > 0], sample_weight=w[w > 0], **options)
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("spec", "function"),
    [
        ("accuracy", stock.accuracy_score),
        ("hamming_accuracy", stock.accuracy_score),
        ("balanced_accuracy", stock.balanced_accuracy_score),
        *AGREEMENTS.items(),
    ],
)
def test_single_label_metrics_equal_scikit_learn(seed, spec, function):
    assert_single_label_metric(generate_sample(seed), spec, function)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("weighting", ["linear", "quadratic"])
def test_weighted_kappa_uses_the_declared_order(seed, weighting):
    sample = generate_sample(seed)
    options = {"weights": weighting, "labels": range(len(sample.scheme.classes))}
    spec = f"cohen_kappa:weights={weighting}"
    assert_single_label_metric(sample, spec, stock.cohen_kappa_score, **options)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
@pytest.mark.parametrize("name", OVERLAPS)
def test_single_label_overlaps_equal_scikit_learn(seed, average, name):
    spec = f"{name}:average={average}"
    assert_single_label_metric(generate_sample(seed), spec, OVERLAPS[name], average=average)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", OVERLAPS)
def test_the_binary_average_scores_the_last_class(seed, name):
    sample = generate_sample(seed, class_count=2)
    assert_single_label_metric(sample, f"{name}:average=binary", OVERLAPS[name])


@pytest.mark.parametrize("seed", SEEDS)
def test_classes_selects_a_subset(seed):
    sample = generate_sample(seed)
    spec = f"f1:average=micro,classes={sample.scheme.classes[0]};{sample.scheme.classes[2]}"
    assert_single_label_metric(sample, spec, stock.f1_score, average="micro", labels=[0, 2])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("average", ["macro", "micro", "weighted", "samples"])
@pytest.mark.parametrize("name", OVERLAPS)
def test_multilabel_overlaps_equal_scikit_learn(seed, average, name):
    sample = generate_sample(seed, multilabel=True)
    predicted = sample.scores > 0.75

    def compute_expected(weights):
        present = np.flatnonzero(weights @ (sample.is_true | predicted))
        options = {"average": average, "labels": present, "sample_weight": weights}
        return OVERLAPS[name](sample.is_true, predicted, **options)

    sample.assert_metric(f"{name}:average={average},threshold=0.75", compute_expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_hamming_accuracy_is_the_complement_of_the_hamming_loss(seed):
    sample = generate_sample(seed, multilabel=True)
    sample.assert_metric(
        "hamming_accuracy",
        lambda w: 1 - stock.hamming_loss(sample.is_true, sample.scores > 0.5, sample_weight=w),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_multilabel_accuracy_needs_the_exact_set(seed):
    sample = generate_sample(seed, multilabel=True, class_count=3)
    sample.assert_metric(
        "accuracy",
        lambda w: stock.accuracy_score(sample.is_true, sample.scores > 0.5, sample_weight=w),
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", AGREEMENTS)
def test_micro_agreement_is_that_of_the_flattened_matrix(seed, name):
    sample = generate_sample(seed, multilabel=True)
    columns = sample.is_true.ravel(), sample.scores.ravel() > 0.5
    sample.assert_metric(
        f"{name}:average=micro",
        lambda w: AGREEMENTS[name](*columns, sample_weight=w.repeat(sample.scores.shape[1])),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_macro_kappa_is_the_mean_over_classes(seed):
    sample = generate_sample(seed, multilabel=True, class_count=5)
    pairs = list(zip(sample.is_true.T, sample.scores.T > 0.5, strict=True))
    sample.assert_metric(
        "cohen_kappa",
        lambda w: np.nanmean([stock.cohen_kappa_score(*pair, sample_weight=w) for pair in pairs]),
    )


@pytest.mark.parametrize(("parameter", "expected"), [("", 0.25), (",empty=1", 0.75)])
def test_empty_sets_the_f1_of_two_empty_sets(parameter, expected):
    spec = f"f1:average=samples{parameter}"
    assert compute_value(spec, SETS, ["", "", "", "a"], ["", "", "b", "a"]) == expected


@pytest.mark.parametrize(("ties", "expected"), [("first", 1), ("wrong", 0.5)])
def test_a_tied_argmax_can_count_as_wrong(ties, expected):
    scores = build_scores("abc", [[0.4, 0.4, 0.2], [0.1, 0.8, 0.1]])
    assert compute_value(f"balanced_accuracy:ties={ties}", FLAT, ["a", "b"], scores) == expected


def test_a_wildcard_is_a_miss_but_no_false_positive():
    columns = ["a", "a", "b"], ["a", "*", "b"]
    assert compute_value("precision", FLAT, *columns) == 1
    assert compute_value("recall", FLAT, *columns) == 0.75


@pytest.mark.parametrize("name", AGREEMENTS)
def test_a_wildcard_is_one_more_category_in_agreement(name):
    columns = list("aabbcc"), list("a*b*ca")
    assert compute_value(name, FLAT, *columns) == pytest.approx(AGREEMENTS[name](*columns))


def test_a_wildcard_has_the_largest_weight_in_weighted_kappa():
    # The observed weights are 0, 4 and 0. Those of all nine pairs sum to 5 + 12 + 5.
    value = compute_value("cohen_kappa:weights=quadratic", FLAT, list("abc"), list("a*c"))
    assert value == pytest.approx(1 - (4 / 3) / (22 / 9))


@pytest.mark.parametrize("spec", [*AGREEMENTS, "cohen_kappa:weights=linear"])
def test_agreement_is_undefined_for_one_class(spec):
    assert np.isnan(compute_value(spec, FLAT, ["b"] * 3, ["b"] * 3, [0.1, 0.2, 0.7]))


def test_a_constant_run_has_no_correlation():
    assert compute_value("matthews_corrcoef", FLAT, list("abc"), list("aaa"), [0.1, 0.2, 0.7]) == 0


def test_each_irma_code_is_a_class():
    true, partial_code = [CODES[0], CODES[0], CODES[1], "C"], CODES[0][:-1] + "*"
    predicted = [CODES[0], partial_code, CODES[1], CODES[1]]
    assert compute_value("f1", SCHEMES[3], true, predicted) == pytest.approx((2 / 3 + 1) / 2)
