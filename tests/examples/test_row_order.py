"""Offline values equal the site's to the last digit, whatever the order of the truth's lines."""

import random

import pytest

import irmaboard
from tests.examples.challenge_directories import write_example, write_run
from tests.helpers.site import publish_directory


@pytest.mark.parametrize("name", ["rsna-mammography", "plantclef", "isic-2019"])
def test_shuffled_truth_gives_the_values_of_the_site(name, organizer, alice, tmp_path):
    example = write_example(name, directory := tmp_path / name)
    header, *lines = example.truth.splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    (directory / "test.csv").write_bytes(b"".join([header, *lines]))
    publish_directory(directory, name, owner=organizer, benchmark=True)
    run_paths = write_run(example, tmp_path / "run")
    result = irmaboard.score(run_paths, directory / "test.csv", challenge=directory)
    assert result.metrics == alice.submit_and_score(name, example.run)["metrics"]
