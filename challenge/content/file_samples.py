"""Reads a bounded sample of the names, text and tables in a file of any size and format."""

import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.normalization import has_image_extension
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.archives import ARCHIVE_ERRORS, is_archive
from irmaboard.evaluation.readers.files.encoding import decode_text
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.tables.loader import load_file_tables

_MAX_SAMPLE_MB = 16
_MAX_MEMBER_COUNT = 200
_MAX_COLUMN_COUNT = 64
#: A tar has no index, so listing it reads it. The listing stops after this many bytes.
_MAX_TAR_OFFSET = 1024 * MEGABYTE
_TABLE_LIMITS = Limits(unpacked_mb=4 * _MAX_SAMPLE_MB, cells=4_000_000)
_TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".arff", ".csv.gz")
_READ_ERRORS = (*ARCHIVE_ERRORS, tarfile.TarError, lzma.LZMAError)

#: The name of a file, and a function that opens it.
type _Member = tuple[str, Callable[[], IO[bytes] | None]]


@dataclass(frozen=True)
class FileSample:
    #: The names of an archive's members, and the text of the files that were read.
    text: str
    #: The columns of each table, including any header.
    tables: list[list[list[str]]]


def read_file_sample(stream: IO[bytes], name: str) -> FileSample:
    """Sample the seekable `stream`. Any file can be served, so unreadable parts are skipped."""
    names, files = _read_files(stream, name)
    texts, tables = names, []
    for file in files:
        with suppress(InputError):
            if not is_archive(file.data):
                texts.append(decode_text(file.data, file.name))
            for table in load_file_tables(file, _TABLE_LIMITS):
                columns = [list(cells) for cells in table.extract_body(0)[0][:_MAX_COLUMN_COUNT]]
                tables.append(columns)
                if is_archive(file.data):
                    texts += map("\n".join, columns)
    return FileSample("\n".join(texts), tables)


def _read_files(stream: IO[bytes], name: str) -> tuple[list[str], list[InputFile]]:
    """Return the names of all members of an archive and the content of some, or the file's head."""
    remaining_size = _MAX_SAMPLE_MB * MEGABYTE
    members: list[_Member] = []
    with suppress(*_READ_ERRORS):
        members.extend(_iterate_members(stream))
    names = [member_name for member_name, _ in members]
    if not members or "[Content_Types].xml" in names:  # A workbook is a zip too.
        stream.seek(0)
        return [], [InputFile(name, stream.read(remaining_size))]
    candidates = [member for member in members if not has_image_extension(member[0])]
    candidates.sort(key=lambda member: not member[0].lower().endswith(_TABLE_EXTENSIONS))
    files = []
    for member_name, open_member in candidates[:_MAX_MEMBER_COUNT]:
        with suppress(*_READ_ERRORS):
            if remaining_size and (member_stream := open_member()):
                # One large member must leave a part of the sample to the others.
                files.append(InputFile(member_name, member_stream.read(remaining_size // 2 + 1)))
                remaining_size -= files[-1].size
    return names, files


def _iterate_members(stream: IO[bytes]) -> Iterator[_Member]:
    """Yield the files of a zip or tar. The archive objects own no resource except `stream`."""
    stream.seek(0)
    is_zip = stream.read(4) == b"PK\3\4"
    stream.seek(0)
    if is_zip:
        zip_archive = zipfile.ZipFile(stream)
        for info in zip_archive.infolist():
            if not info.filename.endswith("/"):
                yield info.filename, partial(zip_archive.open, info)
        return
    tar_archive = tarfile.open(fileobj=stream)  # noqa: SIM115
    for member in tar_archive:
        if member.isfile():
            yield member.name, partial(tar_archive.extractfile, member)
        if member.offset_data + member.size > _MAX_TAR_OFFSET:
            return
