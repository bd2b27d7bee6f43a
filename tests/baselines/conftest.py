import pytest

from irmaboard.baselines.pipeline.cache import ArrayCache
from irmaboard.baselines.pipeline.directory_task import build_task
from irmaboard.baselines.pipeline.tracker import Tracker
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.reader import open_dataset


@pytest.fixture(scope="session")
def task(dataset_directory):
    """The baseline task of `dataset_directory`."""
    with open_dataset(dataset_directory, Limits()) as dataset:
        yield build_task(dataset)


@pytest.fixture
def array_cache(tmp_path):
    return ArrayCache(tmp_path / "cache", gigabytes=10)


@pytest.fixture
def tracker(array_cache):
    return Tracker(array_cache)
