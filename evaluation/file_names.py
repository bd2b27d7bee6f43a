"""Rules for the names of the files that participants download into one directory."""

import ntpath
import re
from unicodedata import normalize

from irmaboard.evaluation.problems import InputError, quote_value

MAX_FILE_NAME_LENGTH = 100
#: File systems allow 255 bytes, and the name of a partial download adds to it.
_MAX_FILE_NAME_BYTES = 200
#: A hidden file, a path, a drive or stream, or a Windows short name such as `TRAIN-~1.CSV`.
_UNSAFE_NAME = re.compile(r"^[.\s]|[/\\:]|~[0-9]")
#: The downloads that the site generates, and the directories to which their zips unpack.
_GENERATED_NAME = re.compile(
    r"(train|test)(-(images\.zip|(images|labels|features|ids)\.csv))?"
    r"|sample-run\.csv|challenge\.toml|codes\.txt|hierarchy-[0-9]+\.txt|starter\.py"
)


def validate_file_name(name: str) -> None:
    """Raise InputError unless `name` is an ordinary file name on Linux, macOS and Windows."""
    if not (
        0 < len(name) <= MAX_FILE_NAME_LENGTH
        and name.isprintable()
        and len(name.encode()) <= _MAX_FILE_NAME_BYTES
        and not _UNSAFE_NAME.search(name)
        and not ntpath.isreserved(name)
    ):
        raise InputError.from_message(
            f"{quote_value(name)} is not a valid file name on every system. Use up to "
            f'{MAX_FILE_NAME_LENGTH} characters, without / \\ : * ? " < > | or ~1, without a '
            "leading or trailing dot, and no device name such as CON or NUL.",
            code="invalid_file_name",
        )


def get_file_name_key(name: str) -> str:
    """Return a key that is equal for two names if some file system does not distinguish them."""
    return normalize("NFC", name).upper().casefold()


def is_generated_file_name(name: str) -> bool:
    """Return whether a generated download can have `name`, on a case-insensitive file system."""
    return _GENERATED_NAME.fullmatch(get_file_name_key(name)) is not None
