"""The data report: counts, and what an import assumed or ignored."""

from tests.challenge.imports.warning_dataset import EXTRA_FILES, IMAGES, TEST_TABLE, TRAINING_TABLE
from tests.evaluation.run_files import build_zip
from tests.helpers.datasets import (
    DRAFT_PATH,
    LABEL_COLUMNS,
    create_draft,
    import_uploads,
    read_zip_members,
    upload_to_draft,
)


def upload_tables(organizer, training_table, test_table):
    """Create a draft with both label tables, and one archive with the images of both sets."""
    create_draft(organizer)
    upload_to_draft(organizer, "training", "labels", "a.csv", training_table)
    upload_to_draft(organizer, "training", "images", "all.zip", build_zip(IMAGES | EXTRA_FILES))
    upload_to_draft(organizer, "test", "labels", "b.csv", test_table)


def test_report_counts_images_by_set_and_class(draft, organizer_client):
    report = import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["report"]
    sizes = [(summary["images"], summary["public"]) for summary in report["sets"]]
    assert sizes == [(200, None), (100, 30)]
    assert sum(counts[0] for counts in report["classes"][0]["counts"].values()) == 200


def test_report_lists_shared_patients_unused_files_and_encoding(organizer_client):
    upload_tables(organizer_client, TRAINING_TABLE, TEST_TABLE)
    training, test = import_uploads(organizer_client, patient_column="patient")["report"]["sets"]
    assert test["shared_patients"] == ["p-17"]
    assert (training["unused"], test["unused"]) == (7, 0)
    assert training["unused_names"] == [f"all.zip/{name}" for name in EXTRA_FILES]
    assert (len(training["notes"]), test["notes"]) == (1, [])
    for path in ("manage/files/", "do/publish/"):
        page = organizer_client.browser.get(f"{DRAFT_PATH}/{path}").text
        for expected_text in ("p-17", "scan6.heic", "Windows-1252", "muñeca"):
            assert expected_text in page


def test_report_counts_unlabeled_and_unsupported_files(draft, organizer_client):
    archive = build_zip({"a.heic": b"x", "b.png": b"x"})
    upload_to_draft(organizer_client, "test", "images", "more.zip", archive)
    report = import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["report"]
    assert report["sets"][1]["unused"] == 2


def test_report_lists_an_image_that_is_in_two_sets(draft, organizer_client, shapes_directory):
    test_images = read_zip_members((shapes_directory / "validation.zip").read_bytes())
    training_images = read_zip_members((shapes_directory / "training.zip").read_bytes())
    original_name, copy_name = min(training_images), list(test_images)[2]
    archive = build_zip(test_images | {copy_name: training_images[original_name]})
    upload_to_draft(organizer_client, "test", "images", "validation.zip", archive)
    report = import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["report"]
    assert report["shared_images"] == [[f"training/{original_name}", f"test/{copy_name}"]]
    page = organizer_client.browser.get(f"{DRAFT_PATH}/manage/files/").text
    assert f"training/{original_name} = test/{copy_name}" in page


def test_report_lists_probable_typos_in_class_names(draft, organizer_client, shapes_directory):
    for name, kind, correct_text, typo in (
        ("training.csv", "labels", b"outline", b"outlne"),
        ("shape.csv", "hierarchy", b"round,circle", b"ruond,circle"),
    ):
        content = (shapes_directory / name).read_bytes().replace(correct_text, typo, 1)
        upload_to_draft(organizer_client, "training", kind, name, content)
    schemes = import_uploads(organizer_client, label_columns=LABEL_COLUMNS)["report"]["classes"]
    pairs = [sorted(pair) for scheme in schemes for pair in scheme["alike"]]
    assert pairs == [["round", "ruond"], ["outline", "outlne"]]
    page = organizer_client.browser.get(f"{DRAFT_PATH}/do/publish/").text
    assert "ruond" in page
    assert "outlne" in page


def test_one_hot_columns_are_suggested_and_counted(organizer_client):
    training_table = b"image,MEL,NV,age\n1,1,0,50\n2,0,1,60\n3,0,1,70"
    upload_tables(organizer_client, training_table, b"image,NV,MEL\n4,1,0\n5,0,1\n6,1,0\n7,1,0")
    assert "one-hot" in import_uploads(organizer_client)["reason"]
    (scheme,) = import_uploads(organizer_client, one_hot=True)["report"]["classes"]
    assert scheme["counts"] == {"NV": [2, 3], "MEL": [1, 1]}
