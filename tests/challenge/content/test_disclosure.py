"""Extra files that would disclose the labels or the source ids of a blind test set."""

import gzip
import io
import tarfile
import zipfile

import pytest

from irmaboard.challenge.content.models import ExtraFile
from tests.helpers.content import put_extra_file
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues


def build_table(rows, *names, separator=","):
    lines = [names, *([row[name] for name in names] for row in rows)]
    return "\r\n".join(map(separator.join, lines))


def build_zip(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def build_tar(members):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return stream.getvalue()


ENCODERS = {
    "plain": str.encode,
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: build_zip({"train.py": "pass", "data/t.csv": text}),
    "tar": lambda text: build_tar({"data/t.csv": text.encode()}),
}


@pytest.mark.parametrize(
    ("id_column", "encoding"), [("image_id", "plain"), *(("source_id", name) for name in ENCODERS)]
)
def test_truth_is_rejected(shapes, organizer_client, id_column, encoding):
    table = build_table(shapes.get_truth_rows("final"), "style", id_column, separator=";")
    response = put_extra_file(organizer_client, "notes.dat", ENCODERS[encoding](table))
    assert_error_response(response, 422, "extra_file_has_truth")


def test_id_mapping_is_rejected(shapes, organizer_client):
    table = build_table(shapes.get_truth_rows(), "image_id", "source_id")
    response = put_extra_file(organizer_client, "ids.csv", table.encode())
    assert_error_response(response, 422, "extra_file_has_id_mapping")


def test_nearly_correct_labels_are_withheld(shapes, organizer_client):
    rows = shapes.get_truth_rows()
    rows[0]["style"] = "unknown"
    table = build_table(rows, "image_id", "style").encode()
    assert put_extra_file(organizer_client, "run.csv", table).json()["withheld_reason"]


@pytest.mark.parametrize("build_archive", [build_zip, build_tar])
def test_masks_named_by_source_id_are_withheld_until_released(
    shapes, organizer_client, alice, build_archive
):
    stems = (row["source_id"].partition(".")[0] for row in shapes.get_truth_rows())
    data = build_archive({f"masks/{stem}_mask.png": b"x" for stem in stems})
    assert put_extra_file(organizer_client, "masks", data).json()["withheld_reason"]
    assert_error_response(alice.get("/challenges/shapes/data/masks"), 404, "download_not_found")
    organizer_client.post_action("shapes", "release-extra-file", name="masks")
    assert alice.download_file("shapes", "masks") == data


def test_harmless_files_are_served(shapes, organizer_client, alice, shapes_directory):
    files = {
        "masks.zip": build_zip({f"{row['image_id']}.png": "x" for row in shapes.get_truth_rows()}),
        "example.csv": alice.download_file("shapes", "sample-run.csv"),
        "training.csv": (shapes_directory / "training.csv").read_bytes(),
        "damaged.zip": b"PK\3\4 truncated",
        "weights.bin": bytes(range(256)) * 100,
    }
    for name, data in files.items():
        assert put_extra_file(organizer_client, name, data).json()["withheld_reason"] == "", name


def test_benchmark_may_publish_its_truth(benchmark, organizer_client, dataset_directory):
    data = (dataset_directory / "synthetic_test_codes.csv").read_bytes()
    response = put_extra_file(organizer_client, "truth.csv", data, slug="open")
    assert response.json()["withheld_reason"] == ""


@pytest.fixture
def import_with_extra_file(organizer_client, shapes_directory):
    """A function that adds a file of the shapes example to a draft, then imports the data."""

    def run_import(name):
        organizer_client.post("/challenges", title="Draft", slug="draft")
        put_extra_file(organizer_client, name, (shapes_directory / name).read_bytes(), slug="draft")
        for part, stem in (("training", "training"), ("test", "final")):
            for kind, file_name in (("labels", f"{stem}.csv"), ("images", f"{stem}.zip")):
                data = (shapes_directory / file_name).read_bytes()
                organizer_client.upload_file("draft", part, kind, file_name, data)
        organizer_client.post_action("draft", "import-data", label_columns=["shape", "style"])
        drain_queues()
        return organizer_client.get("/challenges/draft/files").json()

    return run_import


def test_import_fails_if_an_earlier_extra_file_is_its_truth(import_with_extra_file):
    status = import_with_extra_file("final.csv")
    assert status["status"] == "failed"
    assert "the extra file final.csv" in status["reason"]


def test_import_withholds_an_earlier_extra_file_with_its_source_ids(import_with_extra_file):
    assert import_with_extra_file("final.zip")["status"] == "done"
    assert ExtraFile.objects.get().withheld_reason
