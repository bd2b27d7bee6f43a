"""Other users of the machine must not be able to read test labels."""

import os
import stat
from pathlib import Path

import pytest

from irmaboard.challenge.datasets.downloads import Download
from irmaboard.challenge.workflows.export import write_export_directory
from irmaboard.config.data_directory import get_data_directory


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """A data directory as `mkdir` creates it."""
    previous_umask = os.umask(0o022)
    (path := tmp_path / "data").mkdir()
    monkeypatch.setenv("IRMABOARD_HOME", str(path))
    yield path
    os.umask(previous_umask)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_existing_data_directory_becomes_private(directory):
    assert get_mode(get_data_directory()) == 0o700


@pytest.mark.parametrize("is_sticky", [False, True])
def test_shared_directory_keeps_its_mode_and_gets_private_entries(
    directory, monkeypatch, is_sticky
):
    directory.chmod(mode := 0o1777 if is_sticky else 0o777)
    (directory / "files").mkdir()
    for name in ("irmaboard.sqlite3", "unrelated"):
        (directory / name).touch()

    def chmod_as_non_owner(path, mode):
        if path == directory:
            raise PermissionError
        os.chmod(path, mode)  # noqa: PTH101

    if not is_sticky:
        monkeypatch.setattr(Path, "chmod", chmod_as_non_owner)
    (get_data_directory() / "cache").mkdir()
    modes = {path.name: get_mode(path) for path in directory.iterdir()}
    assert modes == {"files": 0o700, "cache": 0o700, "irmaboard.sqlite3": 0o600, "unrelated": 0o644}
    assert get_mode(directory) == mode


def test_export_into_an_existing_directory_is_private(directory):
    write_export_directory(
        {"phases/final/labels.csv": Download("", build_content=lambda: b"labels")}, directory
    )
    assert get_mode(directory) == 0o700
    assert get_mode(directory / "phases/final/labels.csv") == 0o600
