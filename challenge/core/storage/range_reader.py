"""Random access to a stored file, without a local copy of all of it."""

import io
from collections.abc import Buffer, Mapping
from typing import IO, Any, override

from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.evaluation.limits import MEGABYTE


def open_seekable(file: Mapping[str, Any]) -> IO[bytes]:
    """Return a buffered stream of the stored file with `file["name"]` and `file["size"]`."""
    return io.BufferedReader(_RangeReader(file["name"], file["size"]), MEGABYTE)


class _RangeReader(io.RawIOBase):
    def __init__(self, storage_name: str, size: int) -> None:
        self._storage_name, self._size, self._offset = storage_name, size, 0

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._offset, io.SEEK_END: self._size}
        self._offset = max(origins[whence] + offset, 0)
        return self._offset

    @override
    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        size = min(len(view), self._size - self._offset)
        data = file_storage.read_range(self._storage_name, self._offset, size) if size > 0 else b""
        view[: len(data)] = data
        self._offset += len(data)
        return len(data)
