"""The output directory of `irmaboard download`."""

import hashlib

import pytest

from irmaboard.client.download_directory import initialize_download_directory, plan_downloads
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import raises_problem


def simulate_download(directory, contents):
    """Write those of `contents`, {name: text}, that need a download, and return their names."""
    files = [
        {"name": name, "sha256": hashlib.sha256(text.encode()).hexdigest()}
        for name, text in contents.items()
    ]
    pending_files, _ = plan_downloads(directory, files)
    for file in pending_files:
        (directory / file["name"]).write_text(contents[file["name"]])
    return [file["name"] for file in pending_files]


def test_later_phase_replaces_downloads_but_preserves_user_files(tmp_path):
    first_phase = {"train.csv": "t", "test-ids.csv": "a", "test-labels.csv": "a", "run.csv": "a"}
    simulate_download(tmp_path, first_phase)
    (tmp_path / "run.csv").write_text("edited")
    (tmp_path / "notes.txt").write_text("notes")
    second_phase = {"train.csv": "t", "test-ids.csv": "b", "run.csv": "b"}
    assert simulate_download(tmp_path, second_phase) == ["test-ids.csv", "run.csv"]
    contents = {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}
    assert contents == second_phase | {"run-yours-1.csv": "edited", "notes.txt": "notes"}


@pytest.mark.parametrize("name", ["../run.csv", "..", "C:run.csv", "NUL"])
def test_listed_name_must_be_a_plain_file_name(tmp_path, name):
    with raises_problem("invalid_file_name", InputError):
        plan_downloads(tmp_path, [{"name": name, "sha256": "0"}])


def test_directory_of_another_challenge_is_rejected(tmp_path):
    for _ in range(2):
        initialize_download_directory(tmp_path / "data", "shapes")
    with raises_problem("directory_has_other_challenge", InputError, match="'shapes'"):
        initialize_download_directory(tmp_path / "data", "demo")
