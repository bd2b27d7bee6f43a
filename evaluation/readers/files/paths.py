"""Normalization of the relative paths that users write."""

from pathlib import PurePosixPath


def normalize_path(path: str) -> str:
    """Return `path` with forward slashes, without `.` components or a trailing slash."""
    return str(PurePosixPath(path.replace("\\", "/")))
