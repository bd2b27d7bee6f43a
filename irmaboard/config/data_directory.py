"""The data directory, IRMABOARD_HOME. Offline commands use it too, so this imports no Django."""

import os
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from irmaboard.config.environment import get_gigabytes, get_text
from irmaboard.evaluation.problems import InputError

_GROUP_AND_OTHER_BITS = stat.S_IRWXG | stat.S_IRWXO
#: The entries of the data directory that can contain test labels or test images.
_PRIVATE_ENTRY_PATTERNS = ("irmaboard.sqlite3*", "files", "cache", "queues", "demo")


def get_data_directory() -> Path:
    """Return IRMABOARD_HOME, created if necessary, with its contents private to their owner."""
    text = get_text("IRMABOARD_HOME", "~/.irmaboard")
    try:
        directory = Path(text).expanduser().resolve()
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:  # RuntimeError: `~user` does not exist
        cause = getattr(error, "strerror", "Unknown home directory")
        raise InputError.from_message(
            f"IRMABOARD_HOME must be a directory ({cause}).", text, code="invalid_setting"
        ) from None
    # A sticky directory, such as /tmp, is shared on purpose. A mounted volume may belong to root.
    if directory.stat().st_mode & stat.S_ISVTX or not restrict_to_owner(directory):
        os.umask(_GROUP_AND_OTHER_BITS)
        for pattern in _PRIVATE_ENTRY_PATTERNS:
            for path in directory.glob(pattern):
                restrict_to_owner(path)
    return directory


def restrict_to_owner(path: Path) -> bool:
    """Remove the group's and others' permissions from `path`. Return False if chmod fails."""
    try:
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _GROUP_AND_OTHER_BITS:
            path.chmod(mode & ~_GROUP_AND_OTHER_BITS)
    except OSError:
        return False
    return True


def get_or_create_secret_key(directory: Path) -> str:
    """Return the site's secret key from `directory`, generating it on first use.

    The key file is created by a hard link, which is atomic, so concurrent processes get one key.
    """
    path = directory / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=directory) as temp_file:
            temp_file.write(secrets.token_urlsafe(48))
            temp_file.flush()
            os.fsync(temp_file.fileno())
            with suppress(FileExistsError):
                os.link(temp_file.name, path)
    return path.read_text().strip()


def get_cache_size_gb() -> float:
    """Return IRMABOARD_CACHE_GB, the size limit of the baselines' `cache` directory."""
    return get_gigabytes("IRMABOARD_CACHE_GB", 20)
