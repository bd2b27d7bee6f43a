"""Imports of label sets, attribute columns, costs, and test sets without a training set."""

from unittest import mock

import pytest
from django.utils.html import escape

from irmaboard.challenge.datasets.ground_truth import load_origins, load_truth
from irmaboard.challenge.datasets.scoring import load_row_attributes
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.evaluation.problems import InputError
from tests.helpers import datasets
from tests.helpers.datasets import DRAFT_PATH, DRAFT_SLUG, import_uploads, upload_to_draft
from tests.helpers.errors import get_problem_codes
from tests.helpers.findings import FINDINGS, write_findings_dataset
from tests.helpers.site import drain_queues, publish_directory
from tests.helpers.studies import COLUMNS, HIERARCHY, build_study_table, write_studies_dataset

GRADES = b"image,grade\n" + b"".join(
    b"%d,%s\n" % (n, [b"none", b"severe"][n % 2]) for n in range(20)
)


@pytest.fixture
def linked_draft(organizer_client):
    """The organizer of an empty draft whose images are hosted elsewhere."""
    datasets.create_draft(organizer_client)
    Challenge.objects.update(images_url="https://example.org/images")
    return organizer_client


@pytest.fixture
def studies_draft(organizer_client, tmp_path):
    """The organizer of a draft that was created from a directory."""
    directory = write_studies_dataset(tmp_path / "data")
    publish_directory(directory, DRAFT_SLUG, owner=organizer_client.user, draft=True)
    return organizer_client


def import_successfully(organizer, **options):
    status = import_uploads(organizer, **options)
    assert (status["status"], status["pending"]) == ("done", []), status["reason"]
    return status["report"]


def get_weights_by_source_id():
    test_set_id = Phase.objects.get().test_set_id
    source_ids, weights = (
        load_origins(test_set_id).source_names,
        load_row_attributes(test_set_id).weights,
    )
    return dict(zip(source_ids, weights, strict=True))


def test_test_set_alone_is_imported_and_reported(linked_draft):
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", build_study_table(200))
    upload_to_draft(linked_draft, "training", "hierarchy", "tree.csv", HIERARCHY)
    report = import_successfully(linked_draft, test_only=True, multilabel=True, **COLUMNS)
    training, test = report["sets"]
    assert (training["images"], test["images"], test["cases"], test["unscored"]) == (0, 24, 12, 2)
    assert test["subgroups"] == {"site": {"north": 8, "south": 8, "east": 8}}
    assert report["classes"][0]["counts"]["bone"] == [0, 12]
    assert report["classes"][0]["unseen"] == []
    linked_draft.post_action(DRAFT_SLUG, "publish")


def test_training_table_may_lack_the_attribute_columns(linked_draft):
    upload_to_draft(
        linked_draft, "training", "labels", "train.csv", "image,label\n1,arm\n2,leg;lung\n"
    )
    upload_to_draft(linked_draft, "training", "hierarchy", "tree.csv", HIERARCHY)
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", build_study_table(200))
    report = import_successfully(linked_draft, multilabel=True, **COLUMNS)
    assert [summary["cases"] for summary in report["sets"]] == [None, 12]


def test_multi_hot_columns_are_one_scheme(linked_draft, tmp_path):
    content = (write_findings_dataset(tmp_path / "data") / "truth.csv").read_bytes()
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", content)
    report = import_successfully(
        linked_draft, test_only=True, multilabel=True, subgroup_columns=["site"]
    )
    assert [set(scheme["counts"]) for scheme in report["classes"]] == [set(FINDINGS)]


def test_new_test_labels_replace_the_inferred_classes(linked_draft):
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", GRADES)
    import_successfully(linked_draft, test_only=True)
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", GRADES.replace(b"none", b"mild"))
    assert set(import_successfully(linked_draft)["classes"][0]["counts"]) == {"mild", "severe"}


def test_test_only_is_rejected_beside_training_files(linked_draft):
    upload_to_draft(linked_draft, "training", "labels", "train.csv", GRADES)
    response = linked_draft.post_action_expecting_error(DRAFT_SLUG, "import-data", test_only=True)
    assert get_problem_codes(response) == ["training_set_present"]


def test_class_order_and_costs_are_stored(linked_draft):
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", GRADES)
    upload_to_draft(
        linked_draft, "training", "costs", "costs.csv", ",none,severe\nnone,0,1\nsevere,9,0\n"
    )
    import_successfully(linked_draft, test_only=True, classes=["severe", "none"])
    (scheme,) = Challenge.objects.get().dataset.schemes
    assert (scheme["classes"], scheme["ordered"]) == (["severe", "none"], True)
    assert scheme["costs"] == {"severe": {"none": 9}}


def test_new_hierarchy_keeps_attributes_and_metrics(studies_draft):
    weights, scoring = get_weights_by_source_id(), Phase.objects.get().truth.scoring
    upload_to_draft(
        studies_draft, "training", "hierarchy", "tree.csv", HIERARCHY.replace("bone", "limb")
    )
    assert [summary["cases"] for summary in import_successfully(studies_draft)["sets"]] == [12, 12]
    phase = Phase.objects.get()
    assert (get_weights_by_source_id(), phase.truth.scoring) == (weights, scoring)
    assert "limb;limb/leg;lung" in load_truth(phase.truth_id)["label"].vocabulary


def test_new_table_keeps_attributes_with_a_note(studies_draft):
    weights = get_weights_by_source_id()
    upload_to_draft(studies_draft, "test", "labels", "new.csv", build_study_table(200))
    assert "Weight column" in import_successfully(studies_draft)["sets"][1]["notes"][0]
    assert get_weights_by_source_id() == weights


def test_new_image_needs_attributes(studies_draft):
    upload_to_draft(studies_draft, "test", "labels", "new.csv", build_study_table(202))
    status = import_uploads(studies_draft)
    assert status["status"] == "failed"
    assert "Case column" in status["reason"]


def test_metrics_that_no_longer_fit_are_removed_with_a_note(linked_draft):
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", GRADES)
    Challenge.objects.update(scoring={"metrics": {"grade": ["error", "f1"]}})
    import_successfully(linked_draft, test_only=True)
    notes = import_successfully(linked_draft, multilabel=True)["sets"][0]["notes"]
    assert Phase.objects.get().truth.scoring == {"metrics": {"grade": ["f1"]}}
    assert any("'error'" in note for note in notes)


def test_scarce_public_positives_are_a_publication_warning(studies_draft):
    warning = datasets.get_import_status(studies_draft)["report"]["metric_warnings"][0]
    assert "bone/arm" in warning
    page = studies_draft.browser.get(f"{DRAFT_PATH}/do/publish/")
    assert escape(warning) in page.text


def test_failed_import_without_training_set_shows_nothing_as_imported(linked_draft):
    upload_to_draft(linked_draft, "test", "labels", "truth.csv", GRADES)
    linked_draft.post_action(DRAFT_SLUG, "import-data", test_only=True)
    with mock.patch(
        "irmaboard.challenge.imports.runner.PhaseStep.import_test_set",
        side_effect=InputError.from_message("The file cannot be read.", code="unreadable_file"),
    ):
        drain_queues()
    page = linked_draft.browser.get(f"{DRAFT_PATH}/manage/files/").text
    assert "The import failed" in page
    assert ">Imported<" not in page
    assert "Data report" not in page
