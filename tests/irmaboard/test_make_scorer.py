"""`make_scorer` in scikit-learn's model selection."""

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier

import irmaboard
from tests.helpers.errors import raises_problem
from tests.helpers.findings import write_findings_dataset

X, Y = make_classification(90, 6, n_informative=4, n_classes=3, random_state=0)
CODES = np.array(["1121-127-700-500", "1121-127-700-400", "1121-120-800-700"])[Y]
X_SETS, Y_SETS = make_multilabel_classification(90, 6, n_classes=4, random_state=0)
FOREST = RandomForestClassifier(5, random_state=0)


def test_error_is_negated_and_uses_the_least_error_rule():
    model = LogisticRegression().fit(X, CODES)
    labels = irmaboard.least_error_labels(model.predict_proba(X), model.classes_)
    expected = irmaboard.score_labels(CODES, labels).score
    assert irmaboard.make_scorer("2008")(model, X, CODES) == pytest.approx(-expected)


@pytest.mark.parametrize(
    ("model", "least_error"), [(RidgeClassifier(), True), (LogisticRegression(), False)]
)
def test_error_of_plain_predictions(model, least_error):
    expected = irmaboard.score_labels(Y + 1, model.fit(X, Y + 1).predict(X), 2005).score
    assert irmaboard.make_scorer(2005, least_error=least_error)(model, X, Y + 1) == -expected


@pytest.mark.parametrize(
    ("model", "y", "metric", "reference"),
    [
        (LogisticRegression(), Y, "f1", "f1_macro"),
        (LogisticRegression(), Y, "log_loss", "neg_log_loss"),
        (LogisticRegression(), Y, "roc_auc", "roc_auc_ovr"),
        (LogisticRegression(), Y, "top_k_accuracy:k=2", "top_k_accuracy"),
        (LogisticRegression(), Y % 2, "average_precision", "average_precision"),
        (RidgeClassifier(), Y % 2, "roc_auc", "roc_auc"),
    ],
)
def test_single_label_metric_equals_scikit_learn(model, y, metric, reference):
    scorer = irmaboard.make_scorer(irmaboard.FlatScheme("label", np.unique(y)), metric)
    expected = cross_val_score(model, X, y, cv=2, scoring=reference)
    assert cross_val_score(model, X, y, cv=2, scoring=scorer) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "metric", "reference"),
    [
        (FOREST, None, "roc_auc"),
        (FOREST, "f1", "f1_macro"),
        (OneVsRestClassifier(LogisticRegression()), None, "roc_auc"),
        (RidgeClassifier(), None, "roc_auc"),
    ],
)
def test_multilabel_metric_equals_scikit_learn(tmp_path, model, metric, reference):
    dataset = irmaboard.load_dataset(write_findings_dataset(tmp_path))
    scorer = irmaboard.make_scorer("findings", metric, dataset=dataset)
    expected = cross_val_score(model, X_SETS, Y_SETS, cv=2, scoring=reference)
    assert cross_val_score(model, X_SETS, Y_SETS, cv=2, scoring=scorer) == pytest.approx(expected)


def test_grid_search_in_worker_processes_selects_the_least_error():
    scorer, grid = irmaboard.make_scorer(2008), {"n_neighbors": [45, 5]}
    search = GridSearchCV(KNeighborsClassifier(), grid, scoring=scorer, cv=2, n_jobs=2)
    search.fit(X, CODES)
    expected = cross_val_score(KNeighborsClassifier(), X, CODES, scoring=scorer, cv=2).mean()
    assert (search.best_params_, search.best_score_) == (
        {"n_neighbors": 5},
        pytest.approx(expected),
    )


def test_metric_of_probabilities_refuses_margins():
    with raises_problem("scores_required"):
        irmaboard.make_scorer(2008, "log_loss")(RidgeClassifier().fit(X, CODES), X, CODES)


def test_unknown_scheme_is_refused():
    with raises_problem("unknown_scheme"):
        irmaboard.make_scorer("findings")
