"""A repeated import preserves the data that no upload replaces."""

import shutil

import pytest

from irmaboard.challenge.datasets.models import ImageSet
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.tasks.models import Challenge, Phase
from tests.helpers.datasets import (
    DRAFT_PATH,
    DRAFT_SLUG,
    LABEL_COLUMNS,
    create_draft,
    get_import_status,
    import_uploads,
    list_stored_files,
    upload_shapes,
    upload_to_draft,
)
from tests.helpers.errors import assert_error_response
from tests.helpers.site import RunFactory, build_upload_form, drain_queues, publish_directory

PHASES = ("validation", "final")


@pytest.fixture
def directory_draft(organizer_client, shapes_directory):
    """A draft that was created from a directory, and so has data but no uploads."""
    publish_directory(shapes_directory, DRAFT_SLUG, owner=organizer_client.user, draft=True)


@pytest.fixture
def imported_draft(organizer_client, shapes_directory):
    """A draft whose data were imported from uploads."""
    create_draft(organizer_client)
    upload_shapes(organizer_client, shapes_directory, with_hierarchy=False)
    assert import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["status"] == "done"


def get_truth_rows(organizer, phase):
    return RunFactory(organizer, DRAFT_SLUG).get_truth_rows(phase)


def get_truth(organizer, phase, columns=("shape", "style", "public")):
    """Return the values of `columns` by source id, which a new import does not change."""
    rows = get_truth_rows(organizer, phase)
    return {row["source_id"]: [row[column] for column in columns] for row in rows}


def get_training_set():
    return load_training_set(Challenge.objects.get().dataset_id)


def upload_labels(organizer, set_name, content):
    return upload_to_draft(organizer, set_name, "labels", "labels.csv", content)


def post_confirmed(organizer, action, phase="", **body):
    response = organizer.post(f"{DRAFT_PATH}/{action}?phase={phase}&confirm=true", **body)
    assert response.status_code == 200, response.content


def correct_one_label(organizer, phase):
    """Publish the draft, apply a correction to `phase`, and unpublish the challenge."""
    organizer.post_action(DRAFT_SLUG, "publish")
    row = get_truth_rows(organizer, phase)[0]
    style = "filled" if row["style"] == "outline" else "outline"
    form = build_upload_form(f"image_id,style\n{row['source_id']},{style}\n".encode())
    response = organizer.api.post(f"/api/v1{DRAFT_PATH}/correction?phase={phase}", form)
    assert response.status_code < 300, response.content
    drain_queues()
    post_confirmed(organizer, "apply-correction", phase)
    drain_queues()
    assert get_truth(organizer, phase, ["style"])[row["source_id"]] == [style]
    post_confirmed(organizer, "unpublish")


def test_new_training_table_preserves_images_hierarchy_and_test_sets(
    directory_draft, organizer_client, shapes_directory
):
    expected_rows = [get_truth_rows(organizer_client, phase) for phase in PHASES]
    original = get_training_set()
    lines = (shapes_directory / "training.csv").read_bytes().splitlines(keepends=True)
    upload_labels(organizer_client, "training", b"".join(lines[:-10]))
    status = import_uploads(organizer_client)
    assert (status["status"], status["pending"], status["unimported"]) == ("done", [], [])
    assert [status["report"]["sets"][0][key] for key in ("images", "unused")] == [190, 10]
    assert [get_truth_rows(organizer_client, phase) for phase in PHASES] == expected_rows
    expected_classes = [scheme.classes for scheme in original.schemes]
    assert [scheme.classes for scheme in get_training_set().schemes] == expected_classes

    upload_labels(organizer_client, "training", b"".join(lines))
    assert import_uploads(organizer_client)["status"] == "done"
    assert get_training_set().images.digest == original.images.digest


def test_deleting_a_draft_deletes_base_image_sets(
    directory_draft, organizer_client, shapes_directory
):
    upload_labels(organizer_client, "training", (shapes_directory / "training.csv").read_bytes())
    import_uploads(organizer_client)
    assert ImageSet.objects.exclude(base=None).exists()
    post_confirmed(organizer_client, "delete-draft")
    assert not ImageSet.objects.exists()


def test_replaced_and_deleted_data_leave_no_files(
    draft, organizer_client, site, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        import_uploads(organizer_client, label_columns=LABEL_COLUMNS)
        schemes = import_uploads(organizer_client, label_columns="shape")["report"]["classes"]
    assert [scheme["scheme"] for scheme in schemes] == ["shape"]
    assert len(list_stored_files(site)) == 5 + 2  # The uploads, and an image archive per set.
    with django_capture_on_commit_callbacks(execute=True):
        organizer_client.post_action(DRAFT_SLUG, "delete-draft")
    assert (list_stored_files(site), ImageSet.objects.count()) == (set(), 0)


def test_label_columns_apply_to_stored_data_and_can_be_restored(directory_draft, organizer_client):
    expected_truths = [get_truth(organizer_client, phase) for phase in PHASES]
    assert import_uploads(organizer_client, label_columns="style")["status"] == "done"
    assert [phase.schemes for phase in Phase.objects.all()] == [["style"]] * 2
    assert import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["status"] == "done"
    assert [get_truth(organizer_client, phase) for phase in PHASES] == expected_truths


def test_unknown_label_column_fails_until_the_option_is_reverted(directory_draft, organizer_client):
    status = import_uploads(organizer_client, label_columns="color")
    assert (status["status"], status["pending"]) == ("failed", ["training"])
    assert import_uploads(organizer_client, label_columns="")["pending"] == []


def test_new_hierarchy_applies_to_stored_labels(
    directory_draft, organizer_client, shapes_directory
):
    hierarchy = (shapes_directory / "shape.csv").read_bytes().replace(b"round", b"curved")
    upload_to_draft(organizer_client, "training", "hierarchy", "shape.csv", hierarchy)
    assert import_uploads(organizer_client)["status"] == "done"
    truth = get_truth(organizer_client, "final", ["shape"])
    assert any("curved/circle" in label for (label,) in truth.values())


def test_incompatible_test_set_is_preserved_and_blocks_publication(
    directory_draft, organizer_client, shapes_directory
):
    expected_truth = get_truth(organizer_client, "validation")
    table = (shapes_directory / "training.csv").read_bytes()
    upload_labels(organizer_client, "training", table.replace(b"outline", b"hollow"))
    status = import_uploads(organizer_client)
    assert (status["status"], status["pending"]) == ("failed", list(PHASES))
    assert "the imported labels of the phase validation" in status["reason"]
    assert get_truth(organizer_client, "validation") == expected_truth
    response = organizer_client.post_action_expecting_error(DRAFT_SLUG, "publish")
    assert_error_response(response, 422, "import_required")
    for path in ("", "data/", "leaderboard/", "manage/", "manage/files/"):
        assert organizer_client.browser.get(f"{DRAFT_PATH}/{path}").status_code == 200

    upload_labels(organizer_client, "training", table)
    assert import_uploads(organizer_client)["pending"] == []
    assert get_truth(organizer_client, "validation") == expected_truth


def test_stored_features_and_code_schemes_are_preserved(
    organizer_client, dataset_directory, tmp_path
):
    ignore_images = shutil.ignore_patterns("*.png")
    directory = shutil.copytree(dataset_directory, tmp_path / "copy", ignore=ignore_images)
    paths = dataset_directory.rglob("*.png")
    rows = (f"{path.stem},{index / 7},{index / 3}\n" for index, path in enumerate(paths))
    (features_path := tmp_path / "features.csv").write_text("id,a,b\n" + "".join(rows))
    publish_directory(directory, DRAFT_SLUG, features_path, owner=organizer_client.user, draft=True)
    names = ("train-features.csv", "test-features.csv")
    expected_tables = [organizer_client.download_file(DRAFT_SLUG, name) for name in names]
    assert import_uploads(organizer_client, label_columns="2005,2008")["status"] == "done"
    assert [scheme.name for scheme in get_training_set().schemes] == ["2005", "2008"]
    assert [organizer_client.download_file(DRAFT_SLUG, name) for name in names] == expected_tables


def test_removing_a_failed_upload_preserves_the_test_set(directory_draft, organizer_client):
    expected_rows = get_truth_rows(organizer_client, "validation")
    upload_id = upload_labels(organizer_client, "validation", b"image,shape,style\n1,blob,filled")
    assert import_uploads(organizer_client)["status"] == "failed"
    organizer_client.post_action(DRAFT_SLUG, "remove-upload", upload=upload_id)
    assert get_truth_rows(organizer_client, "validation") == expected_rows
    organizer_client.post_action(DRAFT_SLUG, "publish")


def test_removing_the_last_imported_file_requires_confirmation(imported_draft, organizer_client):
    uploads = get_import_status(organizer_client)["files"]
    first_id, last_id = (upload["id"] for upload in uploads if upload["part"] == "test")
    organizer_client.post_action(DRAFT_SLUG, "remove-upload", upload=first_id)
    response = organizer_client.post(f"{DRAFT_PATH}/remove-upload", upload=last_id)
    assert_error_response(response, 409, "confirmation_required")
    assert len(get_truth(organizer_client, "test")) == 100
    post_confirmed(organizer_client, "remove-upload", upload=last_id)
    assert Phase.objects.get().test_set_id is None


def test_new_options_preserve_a_correction(imported_draft, organizer_client):
    correct_one_label(organizer_client, "test")
    corrected_truth = get_truth(organizer_client, "test", ["style"])
    for label_columns in ("style", LABEL_COLUMNS):
        assert import_uploads(organizer_client, label_columns=label_columns)["status"] == "done"
        assert get_truth(organizer_client, "test", ["style"]) == corrected_truth


def test_new_options_preserve_the_correction_of_a_set_without_uploads(
    directory_draft, organizer_client
):
    correct_one_label(organizer_client, "validation")
    corrected_truth = get_truth(organizer_client, "validation")
    for label_columns in ("shape", LABEL_COLUMNS):
        assert import_uploads(organizer_client, label_columns=label_columns)["status"] == "done"
    assert get_truth(organizer_client, "validation") == corrected_truth


def test_new_labels_overwrite_a_correction_after_confirmation(
    imported_draft, organizer_client, shapes_directory
):
    original_truth = get_truth(organizer_client, "test", ["style"])
    correct_one_label(organizer_client, "test")
    # The correction must be detected even after an import has carried it over.
    import_uploads(organizer_client, label_columns="style")
    table = (shapes_directory / "validation.csv").read_bytes() + b"\n"
    upload_labels(organizer_client, "test", table)
    response = organizer_client.post(f"{DRAFT_PATH}/import-data")
    assert_error_response(response, 409, "confirmation_required")
    post_confirmed(organizer_client, "import-data")
    drain_queues()
    assert get_truth(organizer_client, "test", ["style"]) == original_truth


@pytest.mark.parametrize("set_name", ["training", "validation"])
def test_new_images_preserve_stored_labels_and_corrections(
    directory_draft, organizer_client, shapes_directory, set_name
):
    correct_one_label(organizer_client, "validation")
    expected_truth = get_truth(organizer_client, "validation")
    expected_training_labels = get_training_set().labels["style"].tolist()
    archive = (shapes_directory / f"{set_name}.zip").read_bytes()
    upload_to_draft(organizer_client, set_name, "images", "new.zip", archive)
    post_confirmed(organizer_client, "import-data")
    drain_queues()
    assert get_import_status(organizer_client)["status"] == "done"
    assert get_truth(organizer_client, "validation") == expected_truth
    assert get_training_set().labels["style"].tolist() == expected_training_labels


@pytest.mark.parametrize("is_queued", [False, True])
def test_upload_is_blocked_if_the_phase_opens_before_its_import(
    directory_draft, organizer_client, shapes_directory, is_queued
):
    organizer_client.post_action(DRAFT_SLUG, "publish")
    table = (shapes_directory / "final.csv").read_bytes()
    upload_id = upload_labels(organizer_client, "final", table)
    if is_queued:
        organizer_client.post_action(DRAFT_SLUG, "import-data")
    Phase.objects.filter(slug="final").update(opens_at="2020-01-01T00:00Z")
    drain_queues()
    status = get_import_status(organizer_client)
    assert (status["unimported"], status["status"]) == (
        [upload_id],
        "failed" if is_queued else None,
    )
    assert "never imported" in organizer_client.browser.get(f"{DRAFT_PATH}/manage/files/").text
    response = organizer_client.post_action_expecting_error(DRAFT_SLUG, "import-data")
    assert_error_response(response, 422, "image_set_locked")
    organizer_client.post_action(DRAFT_SLUG, "remove-upload", upload=upload_id)
    assert len(get_truth(organizer_client, "final")) == 100


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"label_columns": "style"}, "scheme_options_locked"),
        ({"clutter": "none"}, "scheme_options_locked"),
        ({"one_hot": True}, "scheme_options_locked"),
        ({"patient_column": "p"}, "patient_column_without_table"),
    ],
)
def test_option_that_cannot_apply_after_publication_returns_422(
    imported_draft, organizer_client, options, code
):
    organizer_client.post_action(DRAFT_SLUG, "publish")
    response = organizer_client.post_action_expecting_error(DRAFT_SLUG, "import-data", **options)
    assert_error_response(response, 422, code)
    assert "No import is needed" in organizer_client.post_action(DRAFT_SLUG, "import-data")
