"""Uploads, imports and exports of datasets through the API, on the challenge `DRAFT_SLUG`."""

import io
import zipfile

from tests.helpers.site import drain_queues

DRAFT_SLUG = "draft"
DRAFT_PATH = f"/challenges/{DRAFT_SLUG}"
#: The stem of each set's files in the shapes example.
FILE_STEMS = {"training": "training", "test": "validation"}
#: The label columns of the shapes example.
LABEL_COLUMNS = "shape,style"


def create_draft(organizer):
    """Create an empty draft titled "Shapes", which has the one phase `test`."""
    assert organizer.post("/challenges", title="Shapes", slug=DRAFT_SLUG).status_code == 201


def upload_to_draft(organizer, set_name, kind, name, content):
    """Upload a file, assert success, and return the upload's id."""
    response = organizer.upload_file(DRAFT_SLUG, set_name, kind, name, content)
    assert response.status_code == 201, response.content
    return response.json()["id"]


def upload_shapes(organizer, directory, *, with_hierarchy=True):
    """Upload the training set and a test set of the shapes example in `directory`."""
    files = [("training", "hierarchy", "shape.csv")] if with_hierarchy else []
    for set_name, stem in FILE_STEMS.items():
        files += [(set_name, "labels", f"{stem}.csv"), (set_name, "images", f"{stem}.zip")]
    for set_name, kind, name in files:
        upload_to_draft(organizer, set_name, kind, name, (directory / name).read_bytes())


def remove_uploads(organizer, **fields):
    """Remove each upload whose JSON has the values `fields`, confirming any warning."""
    for upload in get_import_status(organizer)["files"]:
        if fields.items() <= upload.items():
            path = f"{DRAFT_PATH}/remove-upload?confirm=true"
            assert organizer.post(path, upload=upload["id"]).status_code == 200


def get_import_status(organizer):
    return organizer.get(f"{DRAFT_PATH}/files").json()


def import_uploads(organizer, **options):
    """Start an import with `options`, run it, and return the import status."""
    organizer.post_action(DRAFT_SLUG, "import-data", **options)
    drain_queues()
    return get_import_status(organizer)


def extract_export(organizer, slug, output_directory):
    """Download the export of the challenge `slug`, and return `output_directory` with its files."""
    content = organizer.get(f"/challenges/{slug}/export").getvalue()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(output_directory)
    return output_directory


def read_zip_members(content):
    """Return the members of the zip archive `content`, as {name: bytes}."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def list_stored_files(site):
    return {path for path in site.MEDIA_ROOT.rglob("*") if path.is_file()}
