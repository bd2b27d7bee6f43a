"""`irmaboard baseline list` and `irmaboard baseline run`."""

import json
import shutil

import pytest

import irmaboard
from irmaboard.cli import root_group
from tests.helpers.errors import raises_problem
from tests.helpers.site import read_label_table


def test_list_prints_every_preset(deployment):
    presets = json.loads(deployment.run_command("baseline", "list", "--json").stdout)
    assert {"dont-know", "majority", "nearest"} <= presets.keys()
    output = deployment.run_command("baseline", "list").stdout
    assert all(name in output for name in presets)


def test_run_needs_no_test_labels(deployment, dataset_directory, truth, tmp_path):
    deployment.run_command("baseline", "run", "nearest", dataset_directory, "--out", "a.csv")
    directory = shutil.copytree(dataset_directory, tmp_path / "copy")
    (directory / "synthetic_test_codes.csv").write_text("\n".join(["image_id", *truth]))
    deployment.run_command("baseline", "run", "nearest", directory, "--out", "b.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    result = irmaboard.score(tmp_path / "a.csv", dataset_directory / "synthetic_test_codes.csv")
    assert result.error_rates["2005"] < 0.7


def test_features_option_replaces_the_images(deployment, dataset_directory, truth, tmp_path):
    labels = read_label_table(dataset_directory / "synthetic_train_codes.csv") | truth
    codes = sorted({row["2008"] for row in labels.values()})
    lines = [f"{image_id} {codes.index(row['2008'])} 0.5" for image_id, row in labels.items()]
    (tmp_path / "features.txt").write_text("\n".join(lines))
    options = ["--features", "features.txt", "--out", "run.csv"]
    deployment.run_command("baseline", "run", "nearest", dataset_directory, *options)
    result = irmaboard.score(tmp_path / "run.csv", dataset_directory / "synthetic_test_codes.csv")
    assert result.scores["total"] == 0


@pytest.mark.parametrize("name", ["training.csv", "training.zip", "shape.csv", "challenge.toml"])
def test_run_does_not_overwrite_an_input(shapes_directory, tmp_path, monkeypatch, name):
    directory = shutil.copytree(shapes_directory, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    options = ["--phase", "final", "--out", str(directory / name)]
    with raises_problem("output_overwrites_input", match=name):
        root_group(["baseline", "run", "majority", "data", *options], standalone_mode=False)
    assert (directory / name).read_bytes() == (shapes_directory / name).read_bytes()
