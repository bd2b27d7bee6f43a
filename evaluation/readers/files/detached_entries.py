"""References to files and zip members that hold no open file.

They can be pickled, and read from any thread or process. An open `ZipFile` cannot: forked
processes share its file offset, and on Windows it keeps the zip from being replaced.
"""

import os
import shutil
import struct
import tempfile
import weakref
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, override

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.archives import ARCHIVE_ERRORS
from irmaboard.evaluation.readers.files.entries import FileEntry

#: A member's local header, which ends with the lengths of its name and its extra field.
_LOCAL_HEADER = struct.Struct("<26xHH")


class _ArchiveFile:
    """The absolute path of a zip."""

    def __init__(self, path: str) -> None:
        self.path = path


class _TemporaryArchiveFile(_ArchiveFile):
    """A copy of a zip that is inside another. The process that created it deletes it."""

    def __init__(self, stream: IO[bytes]) -> None:
        with tempfile.NamedTemporaryFile(suffix=".zip", delete=False) as copy:
            stream.seek(0)
            shutil.copyfileobj(stream, copy)
        super().__init__(copy.name)
        weakref.finalize(self, _delete_file, Path(copy.name), os.getpid())

    @override
    def __reduce__(self) -> tuple[type[_ArchiveFile], tuple[str]]:
        return _ArchiveFile, (self.path,)


@dataclass(frozen=True)
class DetachedEntry:
    """Like `FileEntry`, but opens its file for each read."""

    name: str
    location: Path | tuple[_ArchiveFile, zipfile.ZipInfo]

    def read(self, limits: Limits) -> bytes:
        """Return the content. Raises `InputError` if it is unreadable or exceeds `limits`."""
        if isinstance(self.location, Path):
            return FileEntry(self.name, self.location).read(limits)
        archive, member = self.location
        if member.file_size > limits.unpacked_mb * MEGABYTE:
            raise limits.build_unpacked_size_error(self.name)
        try:
            with Path(archive.path).open("rb") as stream:
                stream.seek(member.header_offset)
                stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
                # It verifies the checksum, so a zip that was replaced gives an error.
                return zipfile.ZipExtFile(stream, "r", member).read(member.file_size + 1)
        except (*ARCHIVE_ERRORS, struct.error) as error:
            raise InputError.from_message(
                f"cannot be read ({error}). If the zip has changed, load the dataset again.",
                self.name,
                code="unreadable_file",
            ) from error


class EntryDetacher:
    """Converts entries whose zips are still open."""

    def __init__(self) -> None:
        self._files: dict[zipfile.ZipFile, _ArchiveFile] = {}

    def detach_entry(self, entry: FileEntry) -> DetachedEntry:
        if isinstance(entry.location, Path):
            return DetachedEntry(entry.name, entry.location.absolute())
        archive, member = entry.location
        if archive not in self._files:
            assert archive.fp
            # Only the temporary file of an inner zip is open for writing.
            self._files[archive] = (
                _TemporaryArchiveFile(archive.fp)
                if archive.fp.writable()
                else _ArchiveFile(str(Path(archive.fp.name).absolute()))
            )
        return DetachedEntry(entry.name, (self._files[archive], member))


def _delete_file(path: Path, owner_pid: int) -> None:
    if os.getpid() == owner_pid:
        path.unlink(missing_ok=True)
