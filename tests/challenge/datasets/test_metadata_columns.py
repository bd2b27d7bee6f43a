"""Metadata columns that are served under the random test ids."""

import io

import pytest
from PIL import Image

from tests.helpers.content import build_image
from tests.helpers.datasets import read_zip_members
from tests.helpers.errors import raises_problem
from tests.helpers.manifests import parse_rows, write_dataset
from tests.helpers.site import publish_directory

CLASSES = ("cat", "dog", "fox")
#: By source id. The numbers are not consecutive.
LABELS = {f"scan_{index**2:04}": CLASSES[index % 3] for index in range(36)}


def publish_metadata(directory, build_cell, **phase):
    """Publish a test set whose column `note` has `build_cell(index, source_id, label)`."""
    lines, files = ["image_id,label,note"], {}
    for index, (source_id, label) in enumerate(LABELS.items()):
        lines.append(f"{source_id},{label},{build_cell(index, source_id, label)}")
        files[f"test/{source_id}.png"] = build_image(size=(index + 1, 1))
    files["truth.csv"] = "\n".join(lines)
    phase = {"images": "test", "metadata_columns": ["note"], **phase}
    write_dataset(directory, files, phase=phase)
    publish_directory(directory, "pets")


def test_metadata_follow_their_images_to_the_random_ids(alice, tmp_path):
    publish_metadata(tmp_path / "data", lambda index, *_: f"width {index + 1}")
    alice.join_challenge("pets")
    rows = parse_rows(alice.download_file("pets", "test-ids.csv"))
    images = read_zip_members(alice.download_file("pets", "test-images.zip"))
    assert LABELS.keys().isdisjoint(row["image_id"] for row in rows)
    for row in rows:
        image = Image.open(io.BytesIO(images[f"test/{row['image_id']}.png"]))
        assert row["note"] == f"width {image.width}"


def test_run_may_keep_the_metadata_column(alice, tmp_path):
    publish_metadata(tmp_path / "data", lambda index, *_: ("front", "side")[index % 2])
    alice.join_challenge("pets")
    header, *lines = alice.download_file("pets", "test-ids.csv").decode().split()
    run = "\n".join([f"{header},label", *(f"{line},cat" for line in lines)])
    assert alice.submit_and_score("pets", run.encode())["status"] == "scored"


@pytest.mark.parametrize(
    ("build_cell", "code"),
    [
        (lambda index, source_id, label: f"D:\\raw\\{source_id.upper()}.dcm", "metadata_leaks_ids"),
        (lambda index, source_id, label: index + 1, "metadata_leaks_ids"),
        (lambda index, source_id, label: f"{label}/{index % 7}", "metadata_leaks_labels"),
        (lambda index, source_id, label: label == "dog", "metadata_leaks_labels"),
    ],
    ids=["source path", "row number", "class directory", "class indicator"],
)
def test_disclosing_column_is_rejected(site, tmp_path, build_cell, code):
    with raises_problem(code):
        publish_metadata(tmp_path / "data", build_cell)


def test_source_ids_are_allowed_if_the_ids_are_kept(alice, tmp_path):
    publish_metadata(tmp_path / "data", lambda _index, source_id, _label: source_id, keep_ids=True)
    alice.join_challenge("pets")
    rows = parse_rows(alice.download_file("pets", "test-ids.csv"))
    assert [row["note"] for row in rows] == list(LABELS)
