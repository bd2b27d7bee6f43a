import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import RankingConfig, ScoringConfig, ScoringRules
from irmaboard.evaluation.metrics.scores import evaluate_run
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.helpers.errors import raises_problem

SCHEMES = [FlatScheme("view", "ab"), TreeScheme("part", ["x/a", "x/b"])]
TRUTH = {"view": Labels.from_strings(list("aaab")), "part": Labels.from_strings(["x/a"] * 4)}
RUN = {"view": Labels.from_strings(list("aaaa")), "part": Labels.from_strings(["x/a", "x"] * 2)}
METRICS = {"view": ["accuracy", "balanced_accuracy"], "part": ["accuracy"]}


def build_rules(metrics=METRICS, schemes=SCHEMES, **ranking):
    return ScoringRules(schemes, ScoringConfig(metrics=metrics, ranking=RankingConfig(**ranking)))


def compute_values(rules, run=RUN):
    columns = rules.compute_columns(TRUTH, run, np.ones((1, 4)))
    return {name: value.item() for name, value in columns.items()}


def test_the_default_is_the_sum_of_the_error_counts():
    rules = ScoringRules(SCHEMES)
    assert rules.is_error_sum
    assert compute_values(rules) == pytest.approx(evaluate_run(SCHEMES, TRUTH, RUN).scores)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "mean"},
        {"terms": {"view/error": 1}},
        {"terms": {"view/error": 1, "part/error": 2}},
        {"metrics": {"view": ["error", "accuracy"]}},
    ],
)
def test_any_other_total_or_metric_is_no_error_sum(settings):
    assert not build_rules(**{"metrics": {}} | settings).is_error_sum


def test_a_multilabel_scheme_defaults_to_f1():
    assert ScoringRules([MultiLabelScheme("sets", "ab")]).metrics["sets"][0].spec == "f1"


def test_the_first_metric_has_the_name_of_its_scheme():
    assert list(build_rules().columns) == ["total", "view", "view/balanced_accuracy", "part"]


def test_parameters_distinguish_equal_titles():
    rules = build_rules({"view": ["f1", "f1:average=micro"], "part": ["f1:average=micro"]})
    titles = [column.title for column in rules.columns.values()]
    assert titles == ["Total", "F1", "F1 (average=micro)", "F1"]


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        ({}, 0.75 + 0.5),
        ({"method": "mean"}, 0.625),
        ({"method": "mean", "terms": {"view/accuracy": 3, "view/balanced_accuracy": 1}}, 0.6875),
    ],
)
def test_total_combines_the_terms(ranking, expected):
    assert compute_values(build_rules(**ranking))["total"] == expected


def test_a_partial_run_has_no_total():
    assert compute_values(build_rules(), {"part": RUN["part"]}) == {"part": 0.5}


def test_an_undefined_term_makes_the_total_undefined():
    assert np.isnan(compute_values(build_rules(METRICS | {"view": ["roc_auc"]}))["total"])


def test_opposite_directions_cannot_be_summed():
    with raises_problem("mixed_metric_directions"):
        build_rules({"view": ["accuracy"]})


def test_a_mean_rank_combines_opposite_directions_but_needs_other_runs():
    rules = build_rules({"view": ["accuracy"]}, method="mean_rank")
    assert not rules.columns["total"].higher_is_better
    assert "total" not in compute_values(rules)


@pytest.mark.parametrize(
    "ranking", [{"terms": {"view/f1": 1}}, {"terms": {"veiw/accuracy": 1}}, {"tie_break": "later"}]
)
def test_the_ranking_must_name_listed_metrics(ranking):
    with raises_problem("unknown_ranking_metric"):
        build_rules(**ranking)


def test_a_tie_break_names_a_column():
    assert build_rules(tie_break="view/accuracy").tie_break_column.name == "view"


def test_the_terms_of_a_scheme_that_the_phase_omits_are_ignored():
    metrics, terms = METRICS | {"part": ["f1:classes=x/a"]}, {"part/f1:classes=x/a": 1}
    rules = build_rules(metrics, SCHEMES[:1], terms=terms | {"view/balanced_accuracy": 2})
    assert compute_values(rules)["total"] == 1


@pytest.mark.parametrize(
    ("specs", "expected"),
    [
        (["accuracy"], PredictionKind.LABELS),
        (["accuracy:ties=wrong"], PredictionKind.RANKED_LABELS),
        (["accuracy", "log_loss", "roc_auc"], PredictionKind.PROBABILITIES),
    ],
)
def test_the_reader_keeps_what_any_metric_needs(specs, expected):
    assert build_rules(METRICS | {"view": specs}).required_kinds["view"] == expected


def test_values_are_nested_by_scheme_and_spec():
    rules = build_rules()
    assert rules.nest_by_scheme(compute_values(rules)) == {
        "view": {"accuracy": 0.75, "balanced_accuracy": 0.5},
        "part": {"accuracy": 0.5},
    }
