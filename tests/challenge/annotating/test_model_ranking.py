"""Which models the site stores and offers for annotation, and in which order."""

import pytest

from irmaboard.challenge.annotating.models import Annotation, KeptModel
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.runs.models import Score
from irmaboard.challenge.tasks.models import Phase
from tests.helpers.site import build_upload_form, drain_queues

PAGE_URL = "/challenges/blind/annotate/"
#: A leaf size that allows no split, so the model predicts one label for all images.
OVERSIZED_LEAF = 1000


@pytest.fixture
def train_model(blind, organizer_client, alice, django_capture_on_commit_callbacks):
    """Return a function that trains a small forest and returns the model's id."""
    organizer_client.post_action("blind", "edit-settings", open_annotate=True)
    alice.join_challenge("blind")

    def train_forest(leaf_size):
        options = {"cues": "edges", "trees": 5, "leaf_size": leaf_size}
        if leaf_size >= OVERSIZED_LEAF:
            options["threshold"] = 0  # without wildcards, it is worse on any split
        response = organizer_client.post(
            "/challenges/blind/baselines", preset="pct-forest", options=options
        )
        with django_capture_on_commit_callbacks(execute=True):
            drain_queues()
        return KeptModel.objects.get(baseline=response.json()["id"]).pk

    return train_forest


def list_models(client):
    """Return the API's rows, after checking that the page has the same order."""
    rows = client.get("/challenges/blind/models").json()["rows"]
    page_models = client.browser.get(PAGE_URL).context["models"]
    assert [ranked_model.model.pk for ranked_model in page_models] == [row["id"] for row in rows]
    return rows


def list_model_ids(client):
    return [row["id"] for row in list_models(client)]


def request_annotation(client, **fields):
    response = client.api.post(
        "/api/v1/challenges/blind/annotations", build_upload_form(b"image", **fields)
    )
    assert response.status_code == 202, response.content
    return Annotation.objects.get(pk=response.json()["id"])


def get_run_id(model_id):
    return Baseline.objects.get(keptmodel=model_id).run_id


def test_models_are_listed_by_score_and_the_best_is_the_default(train_model, alice):
    best_id, worse_id = train_model(1), train_model(OVERSIZED_LEAF)
    rows = list_models(alice)
    assert [row["id"] for row in rows] == [best_id, worse_id]
    for row in rows:
        total = alice.get(f"/runs/{get_run_id(row['id'])}").json()["scores"]["total"]
        assert (row["score"]["total"], row["score"]["split"]) == (total, "public")
        assert f"{total:.2f}" in alice.browser.get(PAGE_URL).text
    assert request_annotation(alice).model_id == best_id
    assert request_annotation(alice, model="pct-forest").model_id == best_id
    assert request_annotation(alice, model=worse_id).model_id == worse_id


def test_order_depends_only_on_scores_that_the_viewer_may_see(train_model, organizer_client, alice):
    public_best_id, private_best_id = train_model(1), train_model(OVERSIZED_LEAF)
    rows_before = list_models(alice)
    score = Score.objects.get(run=get_run_id(private_best_id))
    score.private["scores"]["total"] = 0.0
    score.save()
    assert list_models(alice) == rows_before
    assert list_model_ids(organizer_client) == [private_best_id, public_best_id]
    assert request_annotation(alice).model_id == public_best_id

    organizer_client.post_action("blind", "close-phase")
    organizer_client.post_action("blind", "reveal")
    assert list_models(alice) == list_models(organizer_client)
    assert list_models(alice)[0]["score"] == {"total": 0, "mean": 0, "split": "private"}


def test_hidden_run_gives_participants_no_score(train_model, organizer_client, alice):
    hidden_id, worse_id = train_model(1), train_model(OVERSIZED_LEAF)
    organizer_client.post_action(
        "blind", "exclude-run", run=get_run_id(hidden_id), reason="A trial"
    )
    assert [(row["id"], row["score"] is None) for row in list_models(alice)] == [
        (worse_id, False),
        (hidden_id, True),
    ]


def test_under_the_ladder_participants_get_only_its_values(train_model, alice):
    Phase.objects.update(ladder=True)
    expected_ids = [train_model(1), train_model(OVERSIZED_LEAF)]
    first, second = list_models(alice)
    assert [first["id"], second["id"]] == expected_ids
    assert first["score"] == second["score"]
    assert first["score"]["split"] == "ladder"


def test_worst_models_are_deleted_unless_a_result_refers_to_them(train_model, alice):
    best_id = train_model(1)
    older_id, used_id = train_model(OVERSIZED_LEAF), train_model(OVERSIZED_LEAF + 1)
    request_annotation(alice, model=used_id)
    train_model(OVERSIZED_LEAF + 2)
    latest_id = train_model(OVERSIZED_LEAF + 3)
    assert list_model_ids(alice) == [best_id, older_id, used_id, latest_id]
    assert train_model(1) == best_id  # a repetition replaces the file
    assert set(file_storage.list_files("models")) == {
        model.file["name"] for model in KeptModel.objects.all()
    }
