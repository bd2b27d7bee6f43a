"""The check that a baseline fits into the workers' memory."""

import numpy as np
import pytest

from irmaboard.baselines.pipeline import memory
from irmaboard.baselines.presets import PRESETS
from irmaboard.challenge.baselines.inputs import load_task
from irmaboard.challenge.baselines.memory import get_task_shape
from irmaboard.challenge.baselines.models import Baseline
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, publish_directory


@pytest.fixture
def small_machine(benchmark, monkeypatch, settings):
    """The site's workers run locally, with exactly the memory that `majority` needs."""
    settings.CELERY_BROKER_URL = "directory://localhost"
    byte_count = memory.estimate_peak_memory(PRESETS["majority"].options, get_task_shape(benchmark))
    monkeypatch.setattr(memory, "get_total_memory", lambda: byte_count)


@pytest.mark.parametrize("has_table", [False, True])
def test_task_shape_equals_that_of_the_loaded_task(
    organizer_client, dataset_directory, tmp_path, has_table
):
    image_ids = [int(path.stem) for path in dataset_directory.rglob("*.png")]
    np.savetxt(
        features_path := tmp_path / "features.txt", np.c_[image_ids, np.ones((len(image_ids), 5))]
    )
    phase = publish_directory(
        dataset_directory,
        "shape",
        owner=organizer_client.user,
        features=features_path if has_table else None,
    )
    assert get_task_shape(phase) == load_task(phase).shape
    assert get_task_shape(phase).table_width == (5 if has_table else None)


@pytest.mark.usefixtures("small_machine")
def test_baseline_over_the_memory_limit_returns_422(organizer_client):
    response = organizer_client.post("/challenges/open/baselines", preset="fusion")
    assert_error_response(response, 422, "insufficient_memory")
    assert not Baseline.objects.exists()
    assert "GB of memory" in organizer_client.browser.get("/challenges/open/baselines/").text


@pytest.mark.usefixtures("small_machine")
def test_run_all_skips_presets_over_the_memory_limit(organizer_client):
    organizer_client.browser.post("/challenges/open/do/run-all-baselines/")
    assert set(Baseline.objects.values_list("preset", flat=True)) == {"dont-know", "majority"}


@pytest.mark.usefixtures("small_machine")
def test_with_a_broker_server_the_worker_checks_its_own_memory(organizer_client, settings):
    settings.CELERY_BROKER_URL = "memory://"
    assert organizer_client.post("/challenges/open/baselines", preset="fusion").status_code == 202
    drain_queues()
    job = Baseline.objects.get().job
    assert (job.state, job.parts.count()) == ("failed", 0)
    assert "GB of memory" in job.reason
