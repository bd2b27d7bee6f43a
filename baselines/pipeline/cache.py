"""A disk cache of arrays, addressed by a digest of the inputs that determine them."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GIGABYTE = 1024**3


class ArrayCache:
    """A least-recently-used cache of `.npy` files. Several processes may share its directory."""

    def __init__(self, directory: Path, gigabytes: float) -> None:
        self.directory, self.max_bytes = directory, gigabytes * _GIGABYTE
        self._version = version("irmaboard")
        directory.mkdir(parents=True, exist_ok=True)

    def get_path(self, key: Sequence[object]) -> Path:
        """Return the path of the entry for `key`, which holds strings, numbers and arrays.

        Arrays are hashed by content. The irmaboard version is part of every key.
        """
        digest = hashlib.sha256(self._version.encode())
        for component in key:
            if isinstance(component, np.ndarray):
                digest.update(f"{component.dtype}{component.shape}".encode())
                digest.update(np.ascontiguousarray(component).reshape(-1).view(np.uint8).data)
            else:
                digest.update(f"{component!r}\0".encode())
        return self.directory / f"{digest.hexdigest()}.npy"

    def load_array(self, path: Path) -> NDArray[Any] | None:
        """Return the array at `path` and mark it as used, or None if it is missing or damaged."""
        try:
            os.utime(path)
            array: NDArray[Any] = np.load(path, allow_pickle=False)
        except FileNotFoundError, ValueError, EOFError:
            # A power failure can truncate a file. The caller recomputes the array.
            return None
        return array

    def save_array(self, path: Path, array: NDArray[Any]) -> None:
        """Write `array` to `path` atomically."""
        with tempfile.NamedTemporaryFile(dir=self.directory, suffix=".tmp", delete=False) as file:
            try:
                np.save(file, array, allow_pickle=False)
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)

    def evict_oldest(self) -> None:
        """Delete the least recently used files until the rest fit in `max_bytes`."""
        files = []
        for path in self.directory.iterdir():
            with suppress(FileNotFoundError):
                files.append((path.stat(), path))
        total_bytes = 0
        for file_stat, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total_bytes += file_stat.st_size
            if total_bytes > self.max_bytes:
                path.unlink(missing_ok=True)
