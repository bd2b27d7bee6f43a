import pytest

from tests.helpers.datasets import create_draft, upload_shapes


@pytest.fixture
def draft(organizer_client, shapes_directory):
    """A draft with the files of the shapes example, uploaded but not imported."""
    create_draft(organizer_client)
    upload_shapes(organizer_client, shapes_directory)
