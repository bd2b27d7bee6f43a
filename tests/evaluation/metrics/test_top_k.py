import numpy as np
import pytest
from sklearn.metrics import top_k_accuracy_score

from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.prediction_columns import RankedLabels
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.metrics.samples import SEEDS, build_scores, compute_value, generate_sample

SCHEME = FlatScheme("task", "abcd")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("k", [1, 2])
def test_scores_with_ties_equal_scikit_learn(seed, k):
    sample = generate_sample(seed)
    options = {"k": k, "labels": range(sample.scores.shape[1])}
    sample.assert_metric(
        f"top_k_accuracy:k={k}",
        lambda w: top_k_accuracy_score(
            sample.true_index, sample.scores, sample_weight=w, **options
        ),
    )


@pytest.mark.parametrize(("ties", "expected"), [("first", 0.25), ("last", 0.75), ("wrong", 0)])
def test_ties_selects_the_order_of_equal_scores(ties, expected):
    scores, spec = build_scores("abcd", np.ones((2, 4))), f"top_k_accuracy:k=2,ties={ties}"
    assert compute_value(spec, SCHEME, ["b", "c"], scores, [1, 3]) == expected


@pytest.mark.parametrize(("k", "expected"), [(1, 0.25), (2, 0.5), (5, 0.75)])
def test_only_the_first_k_of_a_list_count(k, expected):
    lists = RankedLabels(tuple("abc"), np.array([[0, 1, 2]] * 3 + [[1, -1, -1]]))
    assert compute_value(f"top_k_accuracy:k={k}", SCHEME, list("abcd"), lists) == expected


def test_a_class_without_scores_is_a_miss():
    assert compute_value("top_k_accuracy:k=3", SCHEME, ["d"], build_scores("ab", [[1, 2]])) == 0


def test_the_error_is_the_complement_and_lower_is_better():
    spec = "top_k_accuracy:report=error"
    assert compute_value(spec, SCHEME, list("abcd"), list("abc*")) == 0.25
    assert not parse_metric(spec, SCHEME).higher_is_better
