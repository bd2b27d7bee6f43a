"""Choosing metrics through the API, while the challenge has no runs."""

import pytest

from tests.helpers.datasets import (
    DRAFT_PATH,
    DRAFT_SLUG,
    LABEL_COLUMNS,
    create_draft,
    import_uploads,
    upload_shapes,
)
from tests.helpers.errors import assert_error_response, raises_problem
from tests.helpers.findings import write_findings_dataset
from tests.helpers.site import publish_directory

ACCURACIES = {"shape": ["accuracy"], "style": ["accuracy", "f1"]}


def get_scoring(client, slug="shapes"):
    return client.get(f"/challenges/{slug}").json()["scoring"]


def post_scoring(client, slug="shapes", **values):
    return client.post(f"/challenges/{slug}/edit-scoring", **values)


def test_detail_names_the_default_metrics(shapes, alice):
    assert get_scoring(alice) == {
        "metrics": {"shape": ["error"], "style": ["error"]},
        "method": "sum",
        "terms": {},
        "tie_break": "shared",
    }


def test_change_without_runs_applies_to_every_phase_at_once(shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES, method="mean")
    detail = alice.get("/challenges/shapes").json()
    assert (detail["scoring"]["metrics"], detail["scoring"]["method"]) == (ACCURACIES, "mean")
    assert [phase["scoring"] for phase in detail["phases"]] == [detail["scoring"]] * 2


def test_omitted_fields_keep_their_values(shapes, organizer_client):
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES)
    organizer_client.post_action("shapes", "edit-scoring", tie_break="style/f1")
    scoring = get_scoring(organizer_client)
    assert (scoring["metrics"], scoring["tie_break"]) == (ACCURACIES, "style/f1")


def test_posting_the_current_rules_is_not_audited(shapes, organizer_client):
    entries = organizer_client.get("/challenges/shapes/audit").json()
    organizer_client.post_action("shapes", "edit-scoring", **get_scoring(organizer_client))
    assert organizer_client.get("/challenges/shapes/audit").json() == entries


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"metrics": {"style": ["acuracy"]}}, "unknown_metric"),
        ({"metrics": {"color": ["accuracy"]}}, "unknown_scheme"),
        ({"metrics": {"style": ["f1:average=median"]}}, "invalid_metric_parameter"),
        ({"metrics": {"style": ["accuracy"]}}, "mixed_metric_directions"),
        ({"terms": {"style/accuracy": 1}}, "unknown_ranking_metric"),
        ({"terms": {"style/error": 0}}, "value_out_of_range"),
        ({"tie_break": "later"}, "unknown_ranking_metric"),
    ],
)
def test_invalid_rules_are_rejected(shapes, organizer_client, values, code):
    assert_error_response(post_scoring(organizer_client, **values), 422, code)


def test_concurrent_edits_of_one_field_conflict(shapes, organizer_client):
    expected = get_scoring(organizer_client)
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES)
    metrics = {"shape": ["f1"], "style": ["f1"]}
    response = post_scoring(organizer_client, metrics=metrics, expected=expected)
    assert_error_response(response, 409, "edit_conflict")


def test_concurrent_edits_of_different_fields_are_merged(shapes, organizer_client):
    expected = get_scoring(organizer_client)
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES)
    post_scoring(organizer_client, **expected | {"tie_break": "earlier"}, expected=expected)
    scoring = get_scoring(organizer_client)
    assert (scoring["metrics"], scoring["tie_break"]) == (ACCURACIES, "earlier")


def test_ladder_phase_rejects_metrics_without_row_values(shapes, organizer_client):
    organizer_client.post_action("shapes", "edit-phase", "validation", ladder=True)
    response = post_scoring(organizer_client, metrics=ACCURACIES)
    assert_error_response(response, 422, "ladder_unsupported")


def test_metrics_without_row_values_reject_the_ladder(shapes, organizer_client):
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES)
    response = organizer_client.post("/challenges/shapes/edit-phase?phase=validation", ladder=True)
    assert_error_response(response, 422, "ladder_unsupported")


def test_new_phase_cannot_use_an_unsupported_ladder(shapes, organizer_client):
    organizer_client.post_action("shapes", "edit-scoring", metrics=ACCURACIES)
    response = organizer_client.post(
        "/challenges/shapes/add-phase", name="extra", opens="2099-01-01", ladder=True
    )
    assert_error_response(response, 422, "ladder_unsupported")


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"metrics": {"style": ["acuracy"]}}, "unknown_metric"),
        ({"metrics": {"style": ["f1:k=3"]}}, "unknown_metric_parameter"),
        ({"tie_break": "style/f1"}, "unknown_ranking_metric"),
    ],
)
def test_draft_without_schemes_checks_names_and_parameters(organizer_client, values, code):
    create_draft(organizer_client)
    assert_error_response(post_scoring(organizer_client, DRAFT_SLUG, **values), 422, code)


def test_metrics_chosen_before_the_import_apply_to_its_test_set(organizer_client, shapes_directory):
    create_draft(organizer_client)
    organizer_client.post_action(DRAFT_SLUG, "edit-scoring", metrics=ACCURACIES)
    upload_shapes(organizer_client, shapes_directory)
    import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
    (phase,) = organizer_client.get(DRAFT_PATH).json()["phases"]
    assert (phase["schemes"], phase["scoring"]["metrics"]) == (["shape", "style"], ACCURACIES)


def test_metrics_of_a_scheme_that_was_not_imported_block_the_test_set(
    organizer_client, shapes_directory
):
    create_draft(organizer_client)
    organizer_client.post_action(DRAFT_SLUG, "edit-scoring", metrics={"color": ["f1"]})
    upload_shapes(organizer_client, shapes_directory)
    import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
    assert organizer_client.get(DRAFT_PATH).json()["phases"][0]["schemes"] == []
    for page in ("", "manage/", "manage/scoring/", "manage/scoring/?edit=1"):
        assert organizer_client.browser.get(f"{DRAFT_PATH}/{page}").status_code == 200
    organizer_client.post_action(DRAFT_SLUG, "edit-scoring", metrics=ACCURACIES)
    assert import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["status"] == "done"


def test_ladder_chosen_before_the_import_cannot_be_published_with_unsupported_metrics(
    organizer_client, shapes_directory
):
    create_draft(organizer_client)
    organizer_client.post_action(DRAFT_SLUG, "edit-scoring", metrics=ACCURACIES)
    organizer_client.post_action(DRAFT_SLUG, "edit-phase", ladder=True)
    upload_shapes(organizer_client, shapes_directory)
    assert import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["status"] == "failed"
    assert organizer_client.post(f"{DRAFT_PATH}/publish").status_code == 422


def test_manifest_with_an_unsupported_ladder_is_not_published(organizer, tmp_path):
    directory = write_findings_dataset(tmp_path / "findings", phase={"ladder": True})
    with raises_problem("ladder_unsupported"):
        publish_directory(directory, "findings", owner=organizer)
