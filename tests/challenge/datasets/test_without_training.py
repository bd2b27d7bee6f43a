"""A challenge that has a test set and no training set."""

import tomllib

import pytest
from django.conf import settings

from irmaboard.evaluation.readers.datasets.reader import open_dataset
from tests.helpers.findings import FINDINGS, IMAGE_IDS, METRICS


@pytest.mark.parametrize("path", ["", "data/", "classes/", "leaderboard/", "manage/files/"])
def test_pages_render(findings, organizer_client, path):
    assert organizer_client.browser.get(f"/challenges/findings/{path}").status_code == 200


def test_classes_page_lists_every_class(findings, alice):
    page = alice.browser.get("/challenges/findings/classes/").text
    assert all(f"<code>{name}</code>" in page for name in FINDINGS)


def test_downloads_form_a_dataset_with_the_metrics(findings, alice, tmp_path):
    names = [file["name"] for file in alice.get("/challenges/findings/data").json()["files"]]
    assert names == ["test-ids.csv", "sample-run.csv", "starter.py", "challenge.toml"]
    (directory := tmp_path / "downloads").mkdir()
    for name in names:
        (directory / name).write_bytes(alice.download_file("findings", name))
    with open_dataset(directory, settings.LIMITS, with_truth=False) as dataset:
        assert dataset.test.ids == [*IMAGE_IDS]
        assert dataset.scoring_config.metrics == {"findings": [*METRICS]}


def test_subgroups_are_not_served(findings, alice):
    manifest = tomllib.loads(alice.download_file("findings", "challenge.toml").decode())
    assert "subgroup_columns" not in manifest["phases"][0]
    assert alice.download_file("findings", "test-ids.csv").startswith(b"image_id\n")


def test_sample_run_has_a_score_per_class(findings, alice):
    sample = alice.download_file("findings", "sample-run.csv")
    assert sample.decode().split()[0] == ",".join(["image_id", *FINDINGS])
    assert alice.submit_run("findings", sample).status_code == 202


def test_tabs_that_need_a_training_set_are_omitted(findings, shapes, alice):
    for slug, is_shown in (("findings", False), ("shapes", True)):
        page = alice.browser.get(f"/challenges/{slug}/").text
        assert (">Baselines</a>" in page, ">Annotate</a>" in page) == (is_shown, is_shown)


def test_publish_page_offers_ids_if_no_images_are_hosted(findings, organizer_client):
    page = organizer_client.browser.get("/challenges/findings/do/publish/").text
    assert "can download the test ids of" in page
