"""The overview and the metric page describe the rules that a challenge has."""

import pytest
from django.utils.html import escape

from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.tasks.scoring_description import RulesDescription
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.schemes.tree import FlatScheme

SCHEMES = [FlatScheme("grade", ["a", "b"])]


@pytest.mark.parametrize("page", ["", "metric/"])
def test_page_defines_each_metric_and_has_no_error_count(findings, outsider, page):
    response = outsider.browser.get(f"/challenges/findings/{page}")
    assert response.status_code == 200
    for metric in load_scoring_rules(findings).metrics["findings"]:
        assert escape(metric.definition) in response.text
    assert "Higher is better" in response.text
    assert "Lower is better" not in response.text
    assert "Try the metric" not in response.text


def test_calculator_offers_only_schemes_with_the_error_count(shapes, organizer_client):
    organizer_client.post_action(
        "shapes", "edit-scoring", metrics={"shape": ["accuracy"]}, method="mean_rank"
    )
    response = organizer_client.browser.get("/challenges/shapes/metric/?scheme=shape")
    assert response.context["scheme"].name == "style"


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        ({}, "Accuracy"),
        ({"terms": {"grade/accuracy": 2, "grade/roc_auc": 1}}, "2 * Accuracy + ROC AUC"),
        (
            {"method": "mean", "terms": {"grade/accuracy": 0.5, "grade/roc_auc": 1}},
            "(0.5 * Accuracy + ROC AUC) / 1.5",
        ),
        (
            {"method": "mean_rank", "terms": {"grade/accuracy": 1, "grade/roc_auc": 1}},
            "(rank by Accuracy + rank by ROC AUC) / 2",
        ),
    ],
)
def test_total_formula(ranking, expected):
    config = ScoringConfig(metrics={"grade": ["accuracy", "roc_auc"]}, ranking=ranking)
    formula = RulesDescription(ScoringRules(SCHEMES, config)).total_formula
    assert formula.replace("\N{MULTIPLICATION SIGN}", "*") == expected
