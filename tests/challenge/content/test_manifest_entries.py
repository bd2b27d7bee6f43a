"""Extra files, page images and restricted pages in `challenge.toml`."""

import shutil

import pytest
from django.core.files.storage import default_storage

from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.workflows.export import export_challenge, write_export_directory
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from tests.helpers.content import build_image, put_extra_file
from tests.helpers.errors import raises_problem
from tests.helpers.site import publish_directory

ENTRIES = """
[[extra_files]]
path = "README.md"
description = "Read it first"
audience = "everyone"

[[extra_files]]
path = "README.md"
name = "hints.txt"
with_phase = "final"

[[extra_files]]
path = "final.zip"

[[page_images]]
path = "figure.tif"

[[pages]]
title = "Hints"
text = "![](figure.tif)"
participants_only = true
"""


@pytest.fixture
def publish_entries(organizer, shapes_directory, tmp_path):
    """A function that publishes the shapes example with more lines in its manifest."""

    def publish(lines):
        directory = shutil.copytree(shapes_directory, tmp_path / "dataset")
        (directory / "README.md").write_text("Count corners.")
        (directory / "figure.tif").write_bytes(build_image("TIFF"))
        with (directory / "challenge.toml").open("a") as stream:
            stream.write(lines)
        publish_directory(directory, "shapes", owner=organizer)

    return publish


def test_manifest_entries_are_published(publish_entries, organizer_client, alice):
    publish_entries(ENTRIES)
    alice.join_challenge("shapes")
    rows = organizer_client.get("/challenges/shapes/extra-files").json()
    assert {row["name"]: (row["audience"], bool(row["withheld_reason"])) for row in rows} == {
        "README.md": ("everyone", False),
        "hints.txt": ("phase", False),
        "final.zip": ("participants", True),
    }
    assert alice.browser.get("/challenges/shapes/media/figure.tif").status_code == 200


def test_export_round_trips(publish_entries, organizer_client, tmp_path):
    def get_content(slug):
        rows = organizer_client.get(f"/challenges/{slug}/extra-files").json()
        return (
            [row | {"withheld_reason": bool(row["withheld_reason"])} for row in rows],
            organizer_client.get(f"/challenges/{slug}/page-images").json(),
            organizer_client.get(f"/challenges/{slug}").json()["pages"],
        )

    publish_entries(ENTRIES)
    files = export_challenge(resolve_context(OPERATOR, "shapes"), OPERATOR)
    write_export_directory(files, tmp_path / "export")
    publish_directory(tmp_path / "export", "copy", owner=organizer_client.user, draft=True)
    assert get_content("copy") == get_content("shapes")


@pytest.mark.parametrize(
    ("paths", "code"),
    [
        (["../dataset/README.md"], "manifest_path_not_found"),
        (["README.md", "./README.md"], "duplicate_file_name"),
        (["README.md", "final.csv"], "extra_file_has_truth"),
        (["challenge.toml"], "reserved_file_name"),
    ],
)
def test_invalid_entry_publishes_nothing(publish_entries, paths, code):
    with raises_problem(code):
        publish_entries("".join(f'[[extra_files]]\npath = "{path}"\n' for path in paths))
    assert list(default_storage.list_files()) == []


def test_downloaded_extra_file_is_not_read_as_data(shapes, organizer_client, alice, tmp_path):
    put_extra_file(organizer_client, "code.zip", b"not a zip")
    (directory := tmp_path / "data").mkdir()
    for file in alice.get("/challenges/shapes/data").json()["files"]:
        (directory / file["name"]).write_bytes(alice.download_file("shapes", file["name"]))
    with open_dataset(directory, Limits(), with_truth=False) as dataset:
        assert len(dataset.test.ids) == 100
