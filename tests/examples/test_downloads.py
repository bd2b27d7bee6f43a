"""A challenge's downloads are enough to repeat its scores and its baselines offline."""

import json
import re

import pytest
from click.testing import CliRunner

from irmaboard.cli.baseline import run_offline_baseline
from irmaboard.cli.score import score_run
from tests.examples.challenge_directories import write_example, write_run
from tests.helpers.site import publish_directory


@pytest.mark.parametrize("name", ["isic-2019", "rsna-mammography", "snakeclef"])
def test_released_labels_give_the_scores_of_the_site(name, organizer_client, alice, tmp_path):
    example = write_example(name, tmp_path / name)
    publish_directory(tmp_path / name, name, owner=organizer_client.user, benchmark=True)
    site_metrics = alice.submit_and_score(name, example.run)["metrics"]
    organizer_client.post_action(name, "close-phase")
    organizer_client.post_action(name, "release-labels")
    directory = download_files(alice, name, tmp_path / "data")
    (run_path,) = write_run(example, tmp_path / "run")

    arguments = [str(run_path), "--truth", str(directory / "test-labels.csv"), "--json"]
    result = CliRunner().invoke(score_run, arguments, catch_exceptions=False)
    assert (json.loads(result.stdout)["metrics"], result.stderr) == (site_metrics, "")


@pytest.mark.parametrize("name", ["rfmid", "rsna-mammography", "imagenet"])
def test_offline_baseline_is_accepted_by_the_site(name, organizer, alice, tmp_path, monkeypatch):
    monkeypatch.setenv("IRMABOARD_HOME", str(tmp_path / "offline-home"))
    write_example(name, tmp_path / name)
    publish_directory(tmp_path / name, name, owner=organizer, benchmark=True)
    alice.join_challenge(name)
    directory = download_files(alice, name, tmp_path / "data")

    arguments = ["majority", str(directory), "--out", str(tmp_path / "run.csv")]
    CliRunner().invoke(run_offline_baseline, arguments, catch_exceptions=False)
    run = alice.submit_and_score(name, (tmp_path / "run.csv").read_bytes())
    assert run["scores"]["total"] > 0


def download_files(client, slug, directory):
    """Save every file that the data page links to in the new `directory`, and return it."""
    directory.mkdir()
    page = client.browser.get(f"/challenges/{slug}/data/").text
    for name in set(re.findall(rf'href="/challenges/{slug}/data/([\w.-]+)', page)):
        (directory / name).write_bytes(client.download_file(slug, name))
    return directory
