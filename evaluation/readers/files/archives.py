"""Size-limited reading of files and zip members.

Members are read into memory, and never written to disk under the names in the archive.
"""

import io
import os
import re
import stat
import zipfile
import zlib
from pathlib import Path

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.normalization import has_image_extension
from irmaboard.evaluation.problems import InputError, quote_value

GZIP_SIGNATURE = b"\x1f\x8b"
#: The exceptions of the standard library for a damaged, encrypted or unsupported archive.
ARCHIVE_ERRORS = (
    zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, OverflowError,
)  # fmt: skip
#: Deflate reaches about 1000:1 on repetitive input. Real data stays far below that.
_MAX_COMPRESSION_RATIO = 100
_OS_METADATA_PATH = re.compile(
    r"(^|/)(__macosx/|\.[^./]|(~\$|thumbs\.db$|desktop\.ini$)[^/]*$)", re.IGNORECASE
)
_README_PATH = re.compile(r"(^|/)read[_ -]?me[^/]*$", re.IGNORECASE)
_UNSAFE_PATH = re.compile(r"^(/|[a-zA-Z]:/)|(^|/)\.\.(/|$)")


def is_archive(data: bytes) -> bool:
    """Return whether `data` starts as a zip (which includes XLSX) or a gzip file does."""
    return data.startswith((b"PK\3\4", b"PK\5\6", GZIP_SIGNATURE))


def is_os_metadata_file(path: str) -> bool:
    """Return whether `path` is an operating system's metadata, a hidden file or a readme."""
    path = path.replace("\\", "/")
    return bool(
        _OS_METADATA_PATH.search(path)
        or (_README_PATH.search(path) and not has_image_extension(path))
    )


def list_members(archive: zipfile.ZipFile, file: str) -> list[zipfile.ZipInfo]:
    """Return the files in `archive`, except those that `is_os_metadata_file` matches.

    Raises `InputError`, naming `file`, for a path that leaves the archive, a symbolic link or an
    unsupported compression method.
    """
    # ZipInfo.is_dir fails on an empty name.
    files = [member for member in archive.infolist() if not member.filename.endswith("/")]
    members = [member for member in files if not is_os_metadata_file(member.filename)]
    for member in members:
        if _UNSAFE_PATH.search(member.filename.replace("\\", "/")):
            raise InputError.from_message(
                f"the path {quote_value(member.filename)} points outside the zip. "
                "Create the zip again, from the directory that contains the files.",
                file,
                code="unsafe_archive_path",
            )
        if stat.S_ISLNK(member.external_attr >> 16):
            message = f"{quote_value(member.filename)} is a symbolic link. Add the file itself."
            raise InputError.from_message(message, file, code="archive_symlink")
        _require_deflate(member, file)
    return members


def extract_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: str) -> bytes:
    """Return the content of `member`, reading no further than its declared size."""
    _require_deflate(member, file)
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def check_compression_ratio(
    file: str, *, compressed_size: int, uncompressed_size: int, exempt_size: int
) -> None:
    """Raise `InputError` if `file` expands like a decompression bomb. Sizes are in bytes.

    Any ratio is allowed while `uncompressed_size` is at most `exempt_size`.
    """
    if uncompressed_size > max(exempt_size, _MAX_COMPRESSION_RATIO * compressed_size):
        raise InputError.from_message(
            f"the archive expands to {uncompressed_size // MEGABYTE:,} MB, which exceeds the "
            f"limit of {_MAX_COMPRESSION_RATIO} times its size. "
            "Save tables as plain CSV, and images as PNG.",
            file,
            code="compression_ratio_exceeded",
        )


def read_file(path: Path, limits: Limits) -> bytes | None:
    """Return the content of `path`, or None if it exceeds `limits.unpacked_mb`.

    A pipe or device reports a size of 0, so it is read in chunks up to the limit.
    """
    max_bytes = limits.unpacked_mb * MEGABYTE
    with path.open("rb") as stream:
        if (size := os.fstat(stream.fileno()).st_size) > max_bytes:
            return None
        return stream.read() if size else read_stream(stream, max_bytes)


def read_stream(stream: io.BufferedIOBase, max_bytes: int) -> bytes | None:
    """Return the rest of `stream`, or None if that exceeds `max_bytes`."""
    buffer = io.BytesIO()
    while chunk := stream.read(MEGABYTE):
        if buffer.tell() + len(chunk) > max_bytes:
            return None
        buffer.write(chunk)
    return buffer.getvalue()


def _require_deflate(member: zipfile.ZipInfo, file: str) -> None:
    """Reject bzip2 and LZMA members, whose output size zipfile cannot limit."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError.from_message(
            f"the zip uses the unsupported compression method {member.compress_type}. "
            "Create it again with the default method, Deflate.",
            file,
            code="unsupported_zip_compression",
        )
