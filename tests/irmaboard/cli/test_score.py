"""`irmaboard score`, as a subprocess."""

import json
import re
import subprocess
import sys

import pytest

from tests.helpers.site import build_run_csv, corrupt_labels


@pytest.fixture
def score_labels(deployment, dataset_directory, tmp_path):
    """Return a function that writes labels to run.csv and scores it with the given options."""

    def run_score_command(labels, *options):
        (tmp_path / "run.csv").write_bytes(build_run_csv(labels))
        truth_path = dataset_directory / "synthetic_test_codes.csv"
        return deployment.run_command(
            "score", "run.csv", "--truth", truth_path, *options, check=False
        )

    return run_score_command


def test_json_option_prints_only_json(score_labels, truth):
    output = json.loads(score_labels(corrupt_labels(truth, 4), "--json").stdout)
    assert output["scores"] == {"2005": 4, "2006": 0, "2007": 0, "2008": 0, "total": 4}


def test_table_has_the_schemes_and_the_total(score_labels, truth):
    output = score_labels(corrupt_labels(truth, 4)).stdout
    assert re.search(r"run\.csv .* 2005, 2006, 2007, 2008", output)
    assert output.split()[-2:] == ["total", "4.00"]


def test_missing_images_are_an_error(score_labels, truth):
    result = score_labels(dict(list(truth.items())[:10]), "--json")
    assert (result.returncode, result.stdout) == (1, "")
    assert "is missing" in result.stderr


def test_subset_option_scores_only_the_listed_images(score_labels, truth):
    result = score_labels(dict(list(truth.items())[:10]), "--subset")
    assert "Scored 10 of the truth's 60 images" in result.stdout


def test_command_imports_no_site_and_no_learner(dataset_directory):
    path = dataset_directory / "synthetic_test_codes.csv"
    python = [sys.executable, "-X", "importtime"]
    command = [*python, "-m", "irmaboard", "score", path, "--truth", path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert not [
        name for name in ("django", "sklearn", "celery", "cv2", "pydantic") if name in imports
    ]


def test_report_is_one_self_contained_file(score_labels, dataset_directory, truth, tmp_path):
    options = ["--training", dataset_directory / "synthetic_train_codes.csv"]
    result = score_labels(corrupt_labels(truth, 3), *options, "--report", "report.html")
    assert result.returncode == 0, result.stderr
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'ranked">([\d.]+)', page)[:5] == ["3.00", "0.00", "0.00", "0.00", "3.00"]
    assert {url[:5] for url in re.findall(r'(?:src|href)="([^"#]+)', page)} == {"data:"}


def test_report_does_not_overwrite_an_input(score_labels, truth, tmp_path):
    result = score_labels(truth, "--report", "run.csv")
    assert result.returncode == 1
    assert "--report" in result.stderr
    assert (tmp_path / "run.csv").read_bytes() == build_run_csv(truth)
