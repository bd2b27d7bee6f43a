"""A challenge with `patient_column` resamples and tests patients through every interface."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest

import irmaboard
from irmaboard.challenge.datasets.ground_truth import load_groups, load_origins, load_split_groups
from irmaboard.challenge.datasets.models import ImageSet
from irmaboard.evaluation.statistics.bootstrap import compute_score_intervals
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.html_report import render_html_report
from tests.helpers.site import (
    build_run_csv,
    build_upload_form,
    drain_queues_with_statistics,
    get_leaderboard,
    publish_directory,
)

#: 20 patients of 10 images. The split cuts patient 9, whose last 5 images are private.
IMAGE_COUNT, PUBLIC_COUNT = 200, 95
PATIENTS = [f"person-{index // 10}" for index in range(IMAGE_COUNT)]
PUBLIC, PRIVATE, ALL = slice(PUBLIC_COUNT), slice(PUBLIC_COUNT, None), slice(None)
GROUP_NOTE = "Groups are resampled"
MANIFEST = """
title = "Patients"
images_url = "https://example.org/images"
[[schemes]]
name = "finding"
[training]
labels = "training.csv"
[[phases]]
name = "test"
labels = "test.csv"
patient_column = "patient"
public_column = "public"
"""


def write_challenge(directory):
    directory.mkdir()
    (directory / "challenge.toml").write_text(MANIFEST)
    (directory / "training.csv").write_text("image_id,finding\nt1,normal\nt2,lesion\n")
    rows = [
        f"i{index},normal,{PATIENTS[index]},{int(index < PUBLIC_COUNT)}"
        for index in range(IMAGE_COUNT)
    ]
    (directory / "test.csv").write_text("\n".join(["image_id,finding,patient,public", *rows]))
    return directory


@pytest.fixture
def source_directory(organizer_client, tmp_path):
    directory = write_challenge(tmp_path / "source")
    publish_directory(directory, "clinic", owner=organizer_client.user)
    return directory


def build_run(wrong_indices):
    labels = ["lesion" if index in wrong_indices else "normal" for index in range(IMAGE_COUNT)]
    return build_run_csv(
        {f"i{index}": {"finding": label} for index, label in enumerate(labels)}, ["finding"]
    )


def compute_expected_interval(wrong_indices, images):
    errors = np.isin(np.arange(IMAGE_COUNT), wrong_indices).astype(float)[None, images]
    interval = compute_score_intervals(errors, 0, Groups.from_keys(PATIENTS[images]), [1])[0]
    return pytest.approx(interval.tolist(), abs=0.006)


def fetch_report(client, run_id, **query):
    client.get(f"/runs/{run_id}/report", **query)
    drain_queues_with_statistics()
    return client.get(f"/runs/{run_id}/report", **query).json()["result"]


def reveal_phase(organizer_client):
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("clinic", action)
    drain_queues_with_statistics()


def test_public_and_final_rankings_resample_the_patients_of_their_images(
    source_directory, alice, bob, organizer_client
):
    wrong_indices = [*range(10), *range(100, 120)]
    run = alice.submit_and_score("clinic", build_run(wrong_indices))
    bob.submit_and_score("clinic", build_run([]))
    drain_queues_with_statistics()
    assert run["intervals"]["total"] == compute_expected_interval(wrong_indices, PUBLIC)
    for images in (PUBLIC, PRIVATE):
        ranking = get_leaderboard("clinic")
        row = ranking["rows"][1]
        assert ranking["resampling_unit"] == "group"
        assert row["interval"] == compute_expected_interval(wrong_indices, images)
        assert (row["tied_with_leader"], row["rank_range"]) == (True, [1, 2])
        assert GROUP_NOTE in alice.browser.get("/challenges/clinic/leaderboard/").text
        if images == PUBLIC:
            reveal_phase(organizer_client)


def test_board_without_groups_resamples_images(shapes, alice):
    alice.submit_and_score("shapes", shapes.build_run(2))
    assert get_leaderboard("shapes")["resampling_unit"] == "image"
    assert GROUP_NOTE not in alice.browser.get("/challenges/shapes/leaderboard/").text


def test_public_intervals_do_not_depend_on_private_groups(source_directory, alice, bob):
    first = alice.submit_and_score("clinic", build_run(range(15)))
    test_set = ImageSet.objects.exclude(groups=[]).get()
    test_set.groups[PRIVATE] = [0] * (IMAGE_COUNT - PUBLIC_COUNT)
    test_set.save()
    for loader in (load_groups, load_split_groups, load_origins):
        loader.cache_clear()
    assert bob.submit_and_score("clinic", build_run(range(15)))["intervals"] == first["intervals"]


def test_ladder_requires_an_improvement_on_several_patients(
    source_directory, alice, organizer_client
):
    organizer_client.post_action("clinic", "edit-phase", ladder=True)
    runs = [build_run(range(wrong_count)) for wrong_count in (50, 40, 10)]
    assert [alice.submit_and_score("clinic", run)["scores"]["total"] for run in runs] == [
        50,
        50,
        10,
    ]


def test_correction_recomputes_intervals_by_patient(source_directory, alice, organizer_client):
    alice.submit_and_score("clinic", build_run(range(10)))
    correction = build_upload_form(b"image_id,finding\ni30,lesion\n")
    assert (
        organizer_client.api.post("/api/v1/challenges/clinic/correction", correction).status_code
        == 202
    )
    drain_queues_with_statistics()
    organizer_client.post_action("clinic", "apply-correction")
    drain_queues_with_statistics()
    (row,) = get_leaderboard("clinic")["rows"]
    assert row["interval"] == compute_expected_interval([*range(10), 30], PUBLIC)


def test_reports_and_comparisons_resample_patients(source_directory, alice, organizer_client):
    first, second = (
        alice.submit_and_score("clinic", build_run(range(error_count)))["id"]
        for error_count in (20, 0)
    )
    report = fetch_report(organizer_client, first)
    assert (report["resampling_unit"], report["resampling_unit_count"]) == ("group", 20)
    assert report["scores"][0]["interval"] == compute_expected_interval(range(20), ALL)
    difference = fetch_report(organizer_client, first, other=second)["boards"][0]
    assert difference["p_value"] == 0.5
    assert difference["interval"][0] < 0 < difference["interval"][1]
    for query in ("", f"?other={second}"):
        assert GROUP_NOTE in organizer_client.browser.get(f"/runs/{first}/report/{query}").text


def test_offline_report_interval_equals_the_site_report(
    source_directory, alice, organizer_client, tmp_path
):
    (run_path := tmp_path / "run.csv").write_bytes(build_run(range(20)))
    run_id = alice.submit_and_score("clinic", run_path.read_bytes())["id"]
    low, high = fetch_report(organizer_client, run_id)["scores"][0]["interval"]
    schemes = irmaboard.read_schemes(source_directory)
    result = irmaboard.score(run_path, source_directory / "test.csv", schemes=schemes)
    html = render_html_report(result, "run.csv", {}, PATIENTS)
    assert f"{low:.2f} to {high:.2f}" in html
    assert GROUP_NOTE in html
    assert GROUP_NOTE not in render_html_report(result, "run.csv", {})


def test_paper_pack_matches_the_final_board(source_directory, alice, bob, organizer_client):
    alice.submit_and_score("clinic", build_run(range(100, 120)))
    bob.submit_and_score("clinic", build_run([]))
    reveal_phase(organizer_client)
    organizer_client.post_action("clinic", "make-paper-pack")
    drain_queues_with_statistics()
    archive = zipfile.ZipFile(
        io.BytesIO(organizer_client.get("/challenges/clinic/paper").getvalue())
    )
    ranking, truth = (
        list(csv.DictReader(archive.read(f"test/{name}.csv").decode("utf-8-sig").splitlines()))
        for name in ("total-ranking", "truth")
    )
    interval = [float(ranking[1][bound]) for bound in ("low", "high")]
    assert interval == pytest.approx(get_leaderboard("clinic")["rows"][1]["interval"])
    assert float(ranking[1]["p against leader"]) == 0.5
    assert [row["patient"] for row in truth] == [str(index // 10) for index in range(IMAGE_COUNT)]
    assert json.loads(archive.read("manifest.json"))["phases"][0]["resampling_unit"] == "group"


@pytest.mark.parametrize("are_copies", [False, True])
def test_released_labels_include_groups_only_for_duplicate_images(
    source_directory, alice, organizer_client, are_copies
):
    if are_copies:
        ImageSet.objects.exclude(groups=[]).update(fingerprints=PATIENTS)
        load_origins.cache_clear()
    alice.join_challenge("clinic")
    reveal_phase(organizer_client)
    organizer_client.post_action("clinic", "release-labels")
    header = alice.download_file("clinic", "test-labels.csv").decode().split()[0]
    assert header == "image_id,finding,public" + ",patient" * are_copies
