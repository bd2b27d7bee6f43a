import pytest

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from tests.evaluation.run_files import write_files


@pytest.fixture
def read_dataset(tmp_path):
    """Return a function that writes `challenge.toml` and `files`, and reads them as a dataset."""

    def write_and_read_dataset(manifest, files, **options):
        write_files(tmp_path, {"challenge.toml": manifest, **files})
        with open_dataset(tmp_path, Limits(), **options) as dataset:
            return dataset

    return write_and_read_dataset
