"""The demo's provisioning, on fewer images than the demo has."""

from unittest.mock import Mock

import pytest

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.demo import challenges, datasets
from irmaboard.demo.provisioning import CODES_SLUG, FINDINGS_SLUG, prepare_demo
from irmaboard.workers.handlers import drain_queue
from tests.helpers.site import UserClient, get_leaderboard, publish_directory


@pytest.fixture
def small_demo(site, settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(datasets, "CODES_IMAGE_COUNTS", {"train_count": 80, "test_count": 40})
    monkeypatch.setattr(datasets, "FINDINGS_IMAGE_COUNTS", {"train": 30, "test": 30})


def test_participant_can_open_the_final_ranking_and_a_report_and_can_submit(small_demo):
    prepare_demo()
    board = get_leaderboard(CODES_SLUG, phase=datasets.FINISHED_PHASE)
    assert board["final"] and board["count"] == 6
    (viewer_row,) = (row for row in board["rows"] if not row["team"].startswith("Synthetic"))
    participant = UserClient(User.objects.get(username="participant"))
    assert participant.get(f"/runs/{viewer_row['run']}/report").status_code == 200
    response = participant.submit_run(CODES_SLUG, participant.build_constant_run(CODES_SLUG))
    assert response.status_code == 202


def test_start_after_an_interruption_completes_the_demo_once(small_demo, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(challenges, "reveal_phase", Mock(side_effect=KeyboardInterrupt))
        prepare_demo()
    assert not Challenge.objects.filter(slug=CODES_SLUG).exists()
    notes, run_count = prepare_demo(), Run.objects.count()
    assert get_leaderboard(CODES_SLUG, phase=datasets.FINISHED_PHASE)["final"]
    assert (prepare_demo(), Run.objects.count()) == (notes, run_count)


def test_existing_challenge_is_kept_and_the_findings_are_added(small_demo, dataset_directory):
    phase = publish_directory(dataset_directory, CODES_SLUG, benchmark=True)
    prepare_demo()
    drain_queue("scoring")
    assert list(phase.challenge.phases.all()) == [phase]
    board = get_leaderboard(FINDINGS_SLUG)
    assert (board["count"], board["columns"][0]["label"]) == (5, "ROC AUC")
