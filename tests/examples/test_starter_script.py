"""The starter script in a challenge's downloads trains a model and submits a run."""

import ast
import runpy
from functools import partial

import httpx
import pytest
from django.test import Client

import irmaboard
from irmaboard.challenge.accounts.tokens import create_token
from irmaboard.challenge.questions.models import Answer
from irmaboard.challenge.runs.models import Run
from irmaboard.evaluation.metrics.rules import ScoringRules
from irmaboard.evaluation.starter_script import RunQuestion, build_starter_script
from tests.examples.challenge_directories import BUILDERS, write_example
from tests.helpers.manifests import write_dataset
from tests.helpers.questions import EXTERNAL
from tests.helpers.site import drain_queues, publish_directory
from tests.helpers.studies import write_studies_dataset


@pytest.fixture
def run_starter(organizer, alice, tmp_path, monkeypatch):
    """Return a function that publishes a directory, runs its starter and returns the scores."""

    def handle_request(request):
        response = Client().generic(
            request.method,
            request.url.raw_path.decode(),
            request.read(),
            request.headers.get("Content-Type", ""),
            headers={"Authorization": request.headers["Authorization"]},
        )
        drain_queues()
        return httpx.Response(
            response.status_code, headers=dict(response.headers), content=response.getvalue()
        )

    transport = httpx.MockTransport(handle_request)
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=transport))
    monkeypatch.setenv("IRMABOARD_URL", "http://127.0.0.1")
    monkeypatch.setenv("IRMABOARD_TOKEN", create_token(alice.user))

    def publish_and_run(directory):
        publish_directory(directory, "example", owner=organizer, benchmark=True)
        irmaboard.Client().download_dataset("example", tmp_path / "data", accept_terms=True)
        runpy.run_path(str(tmp_path / "data/starter.py"))
        return alice.get(f"/runs/{Run.objects.get(name='starter').pk}").json()["scores"]

    return publish_and_run


def test_irma_starter_learns_from_images(run_starter, dataset_directory, tmp_path):
    scores = run_starter(dataset_directory)
    test = irmaboard.load_dataset(dataset_directory).test
    for name, labels in test.labels.items():
        assert scores[name] < irmaboard.score_labels(labels, ["*"] * len(labels), name).score


def test_auc_starter_learns_from_features(run_starter, tmp_path):
    files = {}
    for name, ids in (("train", range(100, 160)), ("truth", range(200, 240))):
        files[f"{name}.csv"] = "id,label\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in ids)
        rows = (f"{i},{i % 2 + i % 7 / 5},{i % 3}.5\n" for i in ids)
        files[f"{name}-features.csv"] = "id,size,noise\n" + "".join(rows)
    directory = write_dataset(
        tmp_path / "source",
        files,
        scheme={"metrics": ["roc_auc"]},
        phase={"features": "truth-features.csv"},
        training={"labels": "train.csv", "features": "train-features.csv"},
    )
    assert run_starter(directory)["label"] > 0.9


def test_multilabel_starter_with_cases_is_scored(run_starter, tmp_path):
    directory = write_studies_dataset(tmp_path / "source")
    scores = run_starter(directory)
    expected = irmaboard.score(
        tmp_path / "data/starter-run.csv", irmaboard.load_dataset(directory).test
    )
    assert scores["label"] == pytest.approx(expected.scores["label"])


@pytest.mark.parametrize("name", BUILDERS)
def test_starter_of_an_example_has_a_total(run_starter, tmp_path, name):
    write_example(name, tmp_path / name)
    assert run_starter(tmp_path / name)["total"] is not None


def test_released_labels_are_loaded(run_starter, organizer_client, tmp_path):
    run_starter(directory := write_studies_dataset(tmp_path / "source"))
    assert irmaboard.load_dataset(tmp_path / "data").test.labels == {}
    organizer_client.post_action("example", "close-phase")
    organizer_client.post_action("example", "release-labels")
    irmaboard.Client().download_dataset("example", tmp_path / "data")
    actual, expected = (
        irmaboard.load_dataset(path).test for path in (tmp_path / "data", directory)
    )
    assert actual.label_sets == expected.label_sets


def test_starter_submits_the_answers_that_are_filled_in(run_starter, organizer_client, tmp_path):
    run_starter(write_studies_dataset(tmp_path / "source"))
    Run.objects.update(name="without answers")
    organizer_client.post_action("example", "add-question", **EXTERNAL, required=True)
    irmaboard.Client().download_dataset("example", tmp_path / "data")
    path = tmp_path / "data/starter.py"
    # Another seed gives other predictions, and so a new run.
    script = path.read_text("utf-8").replace("default_rng(0)", "default_rng(1)")
    path.write_text(script.replace('''['external'] = ""''', "['external'] = 'no'"), "utf-8")
    runpy.run_path(str(path))
    assert Answer.objects.get(run__name="starter", key="external").value == "no"


def test_organizer_text_stays_in_string_literals():
    def parse_script(text):
        schemes = (irmaboard.FlatScheme(text, [text, "other"]),)
        script = build_starter_script(
            text,
            text,
            ScoringRules(schemes),
            schemes,
            has_images=True,
            has_features=False,
            questions=[RunQuestion(text, text, text, is_required=True)],
        )
        return ast.dump(ast.parse(script))

    text = 'a\'"""\nraise SystemExit # {slug} \\ \u202e\r'
    description = "Required: {0} ({0})"
    expected = parse_script("marker").replace("'marker'", repr(text))
    expected = expected.replace(repr(description.format("marker")), repr(description.format(text)))
    assert parse_script(text) == expected
