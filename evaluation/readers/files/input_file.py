"""An input file in memory, with the name that error messages use for it."""

from dataclasses import dataclass
from pathlib import Path

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.archives import read_file


@dataclass
class InputFile:
    """The content of a file, and the `name` by which error messages refer to it."""

    name: str
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    @classmethod
    def from_path(cls, path: Path, limits: Limits) -> InputFile:
        """Read `path`. Raises `InputError` if it is unreadable or exceeds `limits.unpacked_mb`."""
        try:
            data = read_file(path, limits)
        except OSError as error:
            message = f"cannot be read ({error.strerror}). Give the path of a file."
            raise InputError.from_message(message, str(path), code="unreadable_file") from error
        if data is None:
            raise limits.build_unpacked_size_error(str(path))
        return cls(str(path), data)
