"""Detects the encoding of a text file, and reports names that a legacy encoding may garble."""

import codecs
import io
import re
from collections.abc import Iterable
from functools import partial

import chardet

from irmaboard.evaluation.limits import MEGABYTE
from irmaboard.evaluation.problems import InputError, format_values, quote_value

#: A few class names are too little text to detect a code page, so only one is supported.
_LEGACY_ENCODINGS = {"cp1252": "Windows-1252"}
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le",
    "utf-32-be", *_LEGACY_ENCODINGS,
)  # fmt: skip
#: Cyrillic, Greek, Arabic or CJK text decoded as a Western code page. No Western word matches.
_GARBLED = re.compile(r"[^\x00-\x7f]{4}|\ufffd")


def convert_to_utf8(data: bytes, file: str) -> tuple[bytes, str]:
    """Return `data` in UTF-8, and the name of the legacy encoding that was assumed, or "".

    The result is bytes because one emoji makes a `str` take four bytes for every character. Raises
    `InputError`, naming `file`, if `data` is binary.
    """
    encoding = chardet.detect(
        data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False
    )["encoding"]
    blocks = codecs.iterdecode(
        iter(partial(io.BytesIO(data).read, MEGABYTE), b""), encoding or "ascii", "replace"
    )
    text = b"".join(block.replace("\ufeff", "").encode() for block in blocks)
    if not encoding or b"\0" in text:
        raise InputError.from_message(
            "the file is binary, not a text table. Send plain text, CSV, .xlsx, .gz or .zip.",
            file,
            code="binary_file",
        )
    return text, _LEGACY_ENCODINGS.get(encoding, "")


def decode_text(data: bytes, file: str) -> str:
    """Return `data` as a string, decoded as by `convert_to_utf8`."""
    return convert_to_utf8(data, file)[0].decode()


def build_encoding_notes(file: str, legacy_encoding: str, names: Iterable[str]) -> tuple[str, ...]:
    """Return a sentence that shows the `names` which depend on `legacy_encoding`, if any do."""
    affected = _list_affected_names(legacy_encoding, names)
    if not affected:
        return ()
    message = f"{file} is not UTF-8. As {legacy_encoding}, it has {format_values(affected)}."
    return (f"{message} If that is misspelled, save it as UTF-8.",)


def require_legible_names(file: str, legacy_encoding: str, names: Iterable[str]) -> None:
    """Raise `InputError` if one of `names` shows that `legacy_encoding` is the wrong encoding."""
    for name in _list_affected_names(legacy_encoding, names):
        if _GARBLED.search(name):
            message = (
                f"the file is not UTF-8, and {legacy_encoding} gives the name {quote_value(name)}."
            )
            raise InputError.from_message(
                f"{message} Save it as UTF-8.", file, code="garbled_encoding"
            )


def _list_affected_names(legacy_encoding: str, names: Iterable[str]) -> list[str]:
    return sorted({name for name in names if not name.isascii()}) if legacy_encoding else []
