import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from irmaboard import InputError
from irmaboard.learners import MultiCueSVC, PctBagging, PctForest, PctTree, pooled_curve
from tests.helpers.errors import raises_problem

# This check forbids probabilities of exactly 0 and 1, which a pure leaf gives.
EXPECTED_FAILURES = {"check_classifiers_multilabel_output_format_predict_proba"}


@pytest.mark.parametrize(
    "model",
    [MultiCueSVC(), PctTree(), PctBagging(n_estimators=5), PctForest(n_estimators=5)],
    ids=repr,
)
def test_estimator_passes_scikit_learn_checks(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    failures = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] == "failed"
    }
    assert failures.keys() <= EXPECTED_FAILURES, failures


@pytest.mark.parametrize("model", [MultiCueSVC(), PctTree(), PctForest(n_estimators=5)], ids=repr)
def test_pandas_arguments_with_different_indexes_are_rejected(model):
    features = pd.DataFrame({"size": np.repeat([1.0, 9.0], 10)})
    labels = pd.Series(np.repeat(["cat", "dog"], 10))
    with raises_problem("index_mismatch", InputError):
        model.fit(features, labels[::-1])
    assert model.fit(features, labels).score(features, labels) == 1
    with raises_problem("index_mismatch", InputError):
        model.score(features, labels[::-1])


def test_target_columns_must_match_node_order():
    features, targets = [[0], [1]], pd.DataFrame({"dog": [1, 0], "cat": [0, 1]})
    model = PctTree({"cat": [], "dog": []})
    with pytest.raises(ValueError, match="another order"):
        model.fit(features, targets)
    assert model.fit(features, targets[["cat", "dog"]]).predict([[0]]).tolist() == [[0, 1]]


def test_pooled_curve_rejects_misaligned_data_frames():
    truth = pd.DataFrame({"cat": [1, 0], "dog": [0, 1]})
    assert pooled_curve(truth, truth * 0.9).area == 1
    with raises_problem("index_mismatch", InputError):
        pooled_curve(truth, truth[::-1])
    with pytest.raises(ValueError, match="different orders"):
        pooled_curve(truth, truth[["dog", "cat"]])
