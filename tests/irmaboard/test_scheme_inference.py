"""With a metric and no challenge, `irmaboard.score` takes the schemes from the truth table."""

import pytest

import irmaboard
from tests.examples.challenge_directories import write_example, write_run
from tests.helpers.errors import raises_problem

ONE_HOT = "image_id,a,b,c\n1,1,0,0\n2,0,1,0\n3,0,0,1\n"
SIGMOID_RUN = "image_id,a,b,c\n1,0.9,0.8,0\n2,0,0.4,0.1\n3,0,0,0.9\n"


@pytest.fixture
def score_text(tmp_path):
    def score_run(run, truth, metrics, **options):
        (tmp_path / "run.csv").write_text(run)
        (tmp_path / "truth.csv").write_text(truth)
        paths = tmp_path / "run.csv", tmp_path / "truth.csv"
        return irmaboard.score(*paths, metrics=metrics, **options)

    return score_run


@pytest.mark.parametrize(
    "name",
    [
        *("imageclef-modality", "imageclef-concepts", "siim-isic-2020", "aptos", "panda"),
        *("chexpert", "cxr-lt", "unifesp", "medmnist", "inaturalist", "herbarium", "imagenet"),
    ],
)
def test_example_is_scored_without_its_manifest(name, tmp_path):
    example = write_example(name, tmp_path / name)
    (expected,) = example.metrics.values()
    run_paths = write_run(example, tmp_path / "run")
    result = irmaboard.score(run_paths, tmp_path / name / "test.csv", metrics=list(expected))
    assert list(result.metrics.values()) == [pytest.approx(expected, abs=1e-9)]


def test_columns_that_the_run_lacks_are_named(score_text):
    result = score_text("id,a,b\n1,1,0\n2,0,1\n", "id,a,b,extra\n1,1,1,0\n2,0,1,1\n", "f1")
    assert result.rules.schemes[0].classes == ("a", "b")
    assert "'extra'" in result.truth_notes[-1]


def test_one_hot_truth_with_independent_scores_is_ambiguous(score_text):
    with raises_problem("ambiguous_label_type"):
        score_text(SIGMOID_RUN, ONE_HOT, "accuracy")


@pytest.mark.parametrize(("multilabel", "expected"), [(False, 1), (True, 1 / 3)])
def test_multilabel_option_selects_the_decision_rule(score_text, multilabel, expected):
    result = score_text(SIGMOID_RUN, ONE_HOT, "accuracy", multilabel=multilabel)
    assert result.scores["total"] == pytest.approx(expected)


def test_one_hot_truth_with_a_softmax_is_single_label(score_text):
    run = "image_id,a,b,c\n1,0.4,0.3,0.3\n2,0.3,0.4,0.3\n3,0,0,1\n"
    assert score_text(run, ONE_HOT, "accuracy").scores["total"] == 1


def test_score_column_of_an_absent_class_can_be_the_prediction(score_text):
    run, truth = "id,x,y,z\n1,0.3,0.1,0.6\n2,0.1,0.8,0.1\n", "id,organ\n1,x\n2,y\n"
    assert score_text(run, truth, "accuracy").scores["organ"] == 0.5


def test_several_label_columns_need_a_choice(score_text):
    run, truth = "id,guess\n1,x\n2,x\n", "id,organ,site\n1,x,north\n2,y,south\n"
    with raises_problem("ambiguous_label_column"):
        score_text(run, truth, "accuracy")
    assert score_text(run, truth, "accuracy", scheme="organ").scores["organ"] == 0.5


def test_irma_columns_keep_their_hierarchy(score_text):
    run, truth = "id,2008\n1,1121-127-500-500\n", "id,2008\n1,1121-127-700-500\n"
    result = score_text(run, truth, ["error", "accuracy"])
    assert result.metrics == {"2008": {"error": 0.25, "accuracy": 0}}


def test_metric_applies_to_the_scheme_that_it_names(score_text):
    table = "id,2005,2008\n1,52,1121-127-700-500\n"
    result = score_text(table, table, "2005/accuracy")
    assert result.metrics == {"2005": {"accuracy": 1}, "2008": {"error": 0}}


def test_metric_for_an_unknown_scheme_is_refused(score_text):
    with raises_problem("unknown_scheme"):
        score_text(ONE_HOT, ONE_HOT, "organ/accuracy")


def test_other_classes_need_a_metric(score_text):
    with raises_problem("metric_or_challenge_required"):
        score_text(ONE_HOT, ONE_HOT, ())
