"""The export of a static archive to a directory, and its build and download on the site."""

from irmaboard.challenge.archives.services import export_archive
from irmaboard.challenge.workflows.account_deletion import delete_account
from tests.helpers.archives import list_dead_references, read_zip
from tests.helpers.errors import assert_error_response, raises_problem
from tests.helpers.site import drain_queues, publish_directory


def export_directory(slug, output_directory):
    return export_archive(slug, output_directory, lambda page_count, known_count: None)


def test_export_writes_files_that_a_web_server_can_read(shapes, tmp_path):
    page_count = export_directory("shapes", tmp_path / "www" / "archive")
    assert page_count == len(list((tmp_path / "www" / "archive").glob("*.html")))
    assert (tmp_path / "www/archive/index.html").stat().st_mode & 0o777 == 0o644


def test_export_does_not_overwrite_a_directory(shapes, tmp_path):
    (tmp_path / "www").mkdir()
    (tmp_path / "www/index.html").write_text("mine")
    with raises_problem("directory_not_empty"):
        export_directory("shapes", tmp_path / "www")
    assert [path.read_text() for path in (tmp_path / "www").iterdir()] == ["mine"]


def test_draft_has_no_archive(organizer, shapes_directory, tmp_path):
    publish_directory(shapes_directory, "draft", owner=organizer, draft=True)
    with raises_problem("challenge_not_published"):
        export_directory("draft", tmp_path / "www")
    assert not (tmp_path / "www").exists()


def test_worker_builds_the_zip(shapes, organizer_client):
    organizer_client.post_action("shapes", "make-archive")
    response = organizer_client.get("/challenges/shapes/archive")
    assert_error_response(response, 404, "archive_not_ready")
    drain_queues()
    files = read_zip(organizer_client.get("/challenges/shapes/archive"))
    assert "index.html" in files
    assert list_dead_references(files) == []


def test_account_deletion_discards_the_zip(shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "make-archive")
    drain_queues()
    delete_account(alice.user, confirmed_username="alice")
    response = organizer_client.get("/challenges/shapes/archive")
    assert_error_response(response, 404, "archive_not_ready")
