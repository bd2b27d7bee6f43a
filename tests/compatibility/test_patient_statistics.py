"""The upgrade recomputes the statistics that release 0.1 stored by image."""

import csv
import io

import numpy as np
import pytest

from irmaboard.challenge.analyses.models import PaperPack, Report
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import enqueue_job
from irmaboard.challenge.runs.error_arrays import unpack_errors
from irmaboard.challenge.runs.models import Score
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.statistics.bootstrap import compute_score_intervals
from irmaboard.evaluation.statistics.groups import Groups
from tests.compatibility.release_files import load_json
from tests.compatibility.released_site import build_client, open_site_copy
from tests.helpers.site import drain_queues_with_statistics


@pytest.fixture(params=["migrated_site", "restored_site"])
def organizer_client(request, tmp_path, django_db_blocker):
    with open_site_copy(
        request.getfixturevalue(request.param), tmp_path / "home", django_db_blocker
    ):
        yield build_client("organizer")


def compute_expected_interval(run_id, public_flag):
    """Return the run's interval by patient on one side, from the release's own truth table."""
    score = Score.objects.get(run=run_id)
    phase = score.run.phase
    truth_table = load_json("expected/patients")["truth"][phase.slug]
    rows = list(csv.DictReader(io.StringIO(truth_table)))
    mask = np.array([row["public"] == public_flag for row in rows])
    groups = Groups.from_keys(row["patient"] for row in rows if row["public"] == public_flag)
    errors = unpack_errors(score.errors, phase)["total"][None, mask]
    return pytest.approx(compute_score_intervals(errors, 0, groups, [1])[0].tolist(), abs=0.006)


def test_stored_intervals_are_recomputed_by_patient(organizer_client):
    for path, released in load_json("expected/patients")["runs"].items():
        run = organizer_client.get(f"/api/v1{path}").json()
        assert run["private_intervals"]["total"] == compute_expected_interval(run["id"], "0")
        assert run["private_intervals"] != released["private_intervals"]
        assert run["private_scores"] == released["private_scores"]
    ranking = organizer_client.get("/api/v1/challenges/patients/leaderboard?phase=intervals").json()
    assert len(ranking["rows"]) == 3
    for row in ranking["rows"]:
        assert row["interval"] == compute_expected_interval(row["run"], "1")
    assert set(Job.objects.filter(kind="intervals").values_list("state", flat=True)) == {"done"}


def test_ladder_values_that_teams_have_seen_are_kept(organizer_client):
    scores = Score.objects.filter(run__phase__slug="ladder")
    released_runs = load_json("expected/patients")["runs"].values()
    expected = {run["id"]: run["scores"] for run in released_runs if run["phase"] == "ladder"}
    assert len(expected) == 6
    assert dict(scores.values_list("run", "ladder")) == expected
    assert set(Score.objects.filter(ladder_ignores_groups=True)) == set(scores)


def test_stored_reports_and_the_papers_download_are_replaced(released_site):
    client, phase = build_client("organizer"), Phase.objects.get(slug="intervals")
    report_url = f"/api/v1/runs/{phase.runs.first().pk}/report"
    client.get(report_url)
    client.post("/api/v1/challenges/patients/make-paper-pack", {}, "application/json")
    drain_queues_with_statistics()
    Report.objects.filter(run__phase=phase).update(result={"scores": "by image"})
    stale_file = PaperPack.objects.get(challenge=phase.challenge).file
    enqueue_job(Job.Kind.INTERVALS, phase=phase.pk)
    drain_queues_with_statistics()
    client.get(report_url)
    drain_queues_with_statistics()
    assert client.get(report_url).json()["result"]["resampling_unit"] == "group"
    assert PaperPack.objects.get(challenge=phase.challenge).file["name"] != stale_file["name"]
