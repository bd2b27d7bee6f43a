"""The released site accepts new runs after the upgrade."""

import csv
import io

import pytest

from tests.compatibility.release_files import extract_archive, load_json
from tests.compatibility.released_site import build_client
from tests.helpers.site import build_run_csv, build_upload_form, drain_queues_with_statistics

pytestmark = pytest.mark.usefixtures("released_site")


def submit_run(username, slug, phase, content):
    response = build_client(username).post(
        f"/api/v1/challenges/{slug}/runs", build_upload_form(content, phase=phase)
    )
    assert response.status_code == 202, response.content
    drain_queues_with_statistics()
    return response.json()


def assert_perfect_run_leads(slug, phase, content):
    run_id = submit_run("participant3", slug, phase, content)["id"]
    organizer = build_client("organizer")
    assert organizer.get(f"/api/v1/runs/{run_id}").json()["private_scores"]["total"] == 0
    board = organizer.get(f"/api/v1/challenges/{slug}/leaderboard", {"phase": phase}).json()
    assert board["count"] == 3
    assert {row["run"]: row["rank"] for row in board["rows"]}[run_id] == 1


@pytest.mark.parametrize(
    ("slug", "phase", "schemes"),
    [("shapes", "open", ["shape", "style"]), ("patients", "intervals", ["shape"])],
)
def test_run_with_the_served_ids_is_scored(slug, phase, schemes):
    truth = csv.DictReader(io.StringIO(load_json(f"expected/{slug}")["truth"][phase]))
    assert_perfect_run_leads(
        slug, phase, build_run_csv({row["image_id"]: row for row in truth}, schemes)
    )


@pytest.mark.parametrize("phase", ["intervals", "ladder"])
@pytest.mark.parametrize("suffix", [".jpg", ""])
def test_run_with_the_original_id_spelling_is_scored(phase, suffix, tmp_path):
    source_table = extract_archive("sources", tmp_path / "sources") / "patients" / f"{phase}.csv"
    rows = csv.DictReader(io.StringIO(source_table.read_text()))
    labels = {row["image"].removesuffix(".jpg") + suffix: row for row in rows}
    assert all(image_id.startswith("ISIC_") for image_id in labels)
    assert_perfect_run_leads("patients", phase, build_run_csv(labels, ["shape"]))


@pytest.mark.parametrize(("slug", "phase"), [("shapes", "open"), ("patients", "intervals")])
def test_resubmitted_run_is_recognized_as_a_duplicate(slug, phase):
    record = load_json(f"expected/{slug}")
    path, run = next(item for item in record["runs"].items() if item[1]["phase"] == phase)
    response = submit_run(run["team"], slug, phase, record["run_files"][f"{path}/files/0"].encode())
    assert (response["id"], response["is_new"]) == (run["id"], False)
