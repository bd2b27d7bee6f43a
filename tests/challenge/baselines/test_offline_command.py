"""The command on a run's page reproduces the baseline that the site's worker computed."""

import shlex
from dataclasses import fields
from itertools import combinations, product

import numpy as np
import pytest

from irmaboard.baselines.presets import PRESETS
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.baselines.offline_command import build_offline_command
from irmaboard.cli import main
from irmaboard.cli.baseline import run_offline_baseline
from irmaboard.evaluation.problems import InputError
from tests.helpers.site import drain_queues, publish_directory


def list_sample_values(option):
    low, high = option.metadata["low"], min(option.metadata["high"], 1e6)
    if isinstance(option.default, bool):
        return [True, False]
    if isinstance(option.default, str):
        return option.metadata["choices"]
    return [type(option.default)(value) for value in (low, high, low + (high - low) / 3)]


def generate_form_values(defaults):
    """Yield every option's value, as the page sends them, with up to two options varied."""
    for option_count in (0, 1, 2):
        for options in combinations(fields(defaults), option_count):
            for values in product(*map(list_sample_values, options)):
                names = [option.name for option in options]
                yield defaults.to_settings() | dict(zip(names, values, strict=True))


@pytest.mark.parametrize("preset", PRESETS)
def test_command_round_trips_every_option_and_pair_of_options(preset):
    defaults, tested_count = PRESETS[preset].options, 0
    for values in generate_form_values(defaults):
        try:
            expected = defaults.with_settings(values)
        except InputError:  # an invalid combination of SVM options
            continue
        command = build_offline_command(
            Baseline(preset=preset, settings=expected.to_settings(), seed=7)
        )
        arguments = run_offline_baseline.make_context("run", shlex.split(command)[3:]).params
        assert (arguments["preset"], arguments["seed"]) == (preset, 7)
        assert defaults.with_settings(arguments["settings"]) == expected, command
        tested_count += 1
    assert tested_count > len(fields(defaults))


@pytest.fixture
def assert_command_reproduces_run(organizer_client, tmp_path, monkeypatch):
    """Return a function that runs a baseline's command on the downloads of the challenge `open`."""

    def assert_reproduces_run(baseline):
        command = build_offline_command(baseline)
        assert command in organizer_client.browser.get(f"/runs/{baseline.run_id}/").text
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("IRMABOARD_HOME", str(tmp_path / "offline"))
        (tmp_path / "data").mkdir()
        for file in organizer_client.get("/challenges/open/data").json()["files"]:
            content = organizer_client.download_file("open", file["name"])
            (tmp_path / "data" / file["name"]).write_bytes(content)
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(command)[1:])
        assert not exit_info.value.code
        expected = organizer_client.browser.get(f"/runs/{baseline.run_id}/files/0").getvalue()
        assert (tmp_path / "run.csv").read_bytes() == expected

    return assert_reproduces_run


def test_command_reproduces_a_tuned_tree_with_a_threshold(
    benchmark, organizer_client, assert_command_reproduces_run
):
    values = PRESETS["pct-tree"].options.to_settings() | {"cues": "edges", "threshold": 0.99}
    organizer_client.browser.post("/challenges/open/baselines/start/pct-tree/", values)
    drain_queues()
    baseline = Baseline.objects.get()
    assert baseline.name == "pct-tree cues=edges tune=true threshold=0.99"
    assert_command_reproduces_run(baseline)


@pytest.mark.parametrize("has_features", [False, True])
def test_command_reproduces_a_baseline_of_a_blind_challenge(
    organizer_client, dataset_directory, tmp_path, assert_command_reproduces_run, has_features
):
    image_ids = [int(path.stem) for path in dataset_directory.rglob("*.png")]
    features_path = tmp_path / "features.txt"
    np.savetxt(features_path, np.c_[image_ids, np.random.default_rng(0).normal(size=(200, 5))])
    publish_directory(
        dataset_directory,
        "open",
        owner=organizer_client.user,
        features=features_path if has_features else None,
    )
    organizer_client.post("/challenges/open/baselines", preset="nearest")
    drain_queues()
    assert_command_reproduces_run(Baseline.objects.get())
    assert (tmp_path / "data" / "test-features.csv").exists() == has_features
