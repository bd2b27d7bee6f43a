"""Extra files, page images and pages for participants in a static archive."""

import pytest

from irmaboard.challenge.archives.builder import build_archive
from irmaboard.challenge.content.models import ExtraFile
from tests.helpers.archives import list_dead_references, read_archive
from tests.helpers.content import put_extra_file, put_page_image
from tests.helpers.errors import raises_problem

PAPER_NAME = "The paper (v2+).pdf"


@pytest.fixture
def content(shapes, organizer_client):
    """A file, an image and a page for everyone, and one of each for participants."""
    put_extra_file(organizer_client, PAPER_NAME, b"For everyone.", audience="everyone")
    put_extra_file(organizer_client, "hidden.txt", b"For participants.")
    for name in ("shown", "hidden"):
        assert put_page_image(organizer_client, f"{name}.png").status_code < 300
        organizer_client.post_action(
            "shapes",
            "save-page",
            title=f"{name} page",
            text=f"![A figure]({name}.png)",
            participants_only=name == "hidden",
        )


def test_archive_has_only_the_public_files_images_and_pages(content):
    files = read_archive("shapes")
    assert files[f"files/{PAPER_NAME}"] == b"For everyone."
    assert {name for name in files if name.startswith(("files/", "media/", "page-"))} == {
        f"files/{PAPER_NAME}",
        "media/shown.png",
        "page-shown-page.html",
    }
    assert not any(b"hidden page" in data or b"hidden.txt" in data for data in files.values())
    assert list_dead_references(files) == []


def test_file_that_is_restricted_during_the_build_is_not_copied(content, tmp_path):
    def restrict_files(page_count, known_count):
        if page_count == known_count:
            ExtraFile.objects.update(audience="participants")

    (output_directory := tmp_path / "archive").mkdir()
    with raises_problem("archive_file_changed"):
        build_archive("shapes", output_directory, restrict_files)
    assert not (output_directory / "files").exists()
