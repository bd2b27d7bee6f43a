"""Checks on the directories that exports write to."""

from pathlib import Path

from irmaboard.evaluation.problems import InputError


def require_empty_directory(output_directory: Path) -> None:
    """Raise InputError unless `output_directory` is empty or absent."""
    if output_directory.exists() and any(output_directory.iterdir()):
        raise InputError.from_message(
            "it is not empty. Choose a new directory.",
            str(output_directory),
            code="directory_not_empty",
        )
