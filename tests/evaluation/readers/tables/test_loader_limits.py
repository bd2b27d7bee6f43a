"""Size limits are enforced before an archive or a table is loaded into memory."""

import gzip
import io
import struct
import tracemalloc
import zipfile

import pytest

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.readers.files.input_file import InputFile
from tests.evaluation import malicious_files
from tests.evaluation.run_files import (
    HEADER,
    LABELS,
    OFFICIAL_RUN_FILES,
    ROWS,
    RUN_CSV,
    assert_problem,
    build_workbook,
    build_zip,
    capture_input_error,
    format_rows,
    read_run_labels,
)

LARGE_TABLE = b"1 1\n" * (4 * MEGABYTE)
WORKBOOK = build_workbook({"Sheet": [HEADER, *ROWS]})


def capture_error_within_memory(content, megabytes=6, **limits):
    tracemalloc.start()
    try:
        error = capture_input_error(content, **limits)
        assert tracemalloc.get_traced_memory()[1] < megabytes * MEGABYTE
    finally:
        tracemalloc.stop()
    return error


def build_workbook_with_sheet(xml):
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    del parts["xl/worksheets/sheet1.xml"]
    return build_zip({**parts, "xl/worksheets/sheet1.xml": xml})


def patch_declared_size(archive):
    """Return the zip `archive` with the declared size of its last member set to 100 bytes."""
    size_offset = archive.rindex(b"PK\1\2") + 24
    return archive[:size_offset] + struct.pack("<I", 100) + archive[size_offset + 4 :]


@pytest.mark.parametrize(
    "compress_data",
    [
        gzip.compress,
        lambda data: build_zip({"a": data}),
        lambda data: build_zip({"a": gzip.compress(data)}),
        build_workbook_with_sheet,
    ],
    ids=["gzip", "zip", "gzip in zip", "workbook"],
)
def test_decompression_bomb_is_rejected_before_extraction(compress_data):
    error = capture_error_within_memory(compress_data(LARGE_TABLE), unpacked_mb=1)
    assert_problem(error, "unpacked_size_exceeded", "run.csv", "1 MB")


@pytest.mark.parametrize(
    "compress_data",
    [lambda data: build_zip({"a": data}), build_workbook_with_sheet],
    ids=["zip", "workbook"],
)
def test_zip_with_understated_size_is_not_extracted(compress_data):
    error = capture_error_within_memory(patch_declared_size(compress_data(LARGE_TABLE)))
    assert_problem(error, "damaged_archive")


def test_bzip2_zip_is_rejected():
    error = capture_input_error(build_zip(OFFICIAL_RUN_FILES, zipfile.ZIP_BZIP2))
    assert_problem(error, "unsupported_zip_compression", "Deflate")


def test_unpacked_size_limit_applies_to_sum_of_files():
    member = gzip.compress(LARGE_TABLE[:600_000])
    error = capture_input_error({"a.gz": member, "b.gz": member}, unpacked_mb=1)
    assert_problem(error, "unpacked_size_exceeded", "b.gz", "1 MB")


def test_oversized_file_is_rejected(tmp_path):
    (path := tmp_path / "run.csv").write_bytes(LARGE_TABLE[: MEGABYTE + 1])
    error = capture_input_error(path, Limits(unpacked_mb=1), reader=InputFile.from_path)
    assert_problem(error, "unpacked_size_exceeded", "1 MB")


def test_deeply_nested_archive_is_rejected():
    content = RUN_CSV.encode()
    for _ in range(4):
        content = gzip.compress(content)
    assert_problem(capture_input_error(content), "archive_nested_too_deeply")


@pytest.mark.parametrize(
    "files", [OFFICIAL_RUN_FILES, {"run.zip": build_zip(OFFICIAL_RUN_FILES)}], ids=["files", "zip"]
)
def test_member_limit_is_inclusive(files):
    assert read_run_labels(files, members=4) == LABELS
    assert_problem(capture_input_error(files, members=3), "too_many_files", "3 files")


def test_zip_with_many_directories_is_rejected_before_listing():
    archive = build_zip({f"{n}/": "" for n in range(11_000)}, zipfile.ZIP_STORED)
    assert_problem(capture_error_within_memory(archive, megabytes=1), "too_many_files", "64 files")


@pytest.mark.parametrize(
    "content",
    [RUN_CSV, format_rows([HEADER, *ROWS], end="\n\n"), WORKBOOK],
    ids=["text", "spaced", "workbook"],
)
def test_row_limit_is_inclusive(content):
    assert read_run_labels(content, rows=40) == LABELS
    assert_problem(capture_input_error(content, rows=39), "too_many_rows", "39 rows")


@pytest.mark.parametrize(
    ("pattern", "unit"),
    [("12 34\n", "rows"), ("12,", "cells"), ("12 ", "cells"), ("12\t ", "cells")],
)
def test_oversized_text_is_rejected_before_tokenizing(pattern, unit):
    content = pattern.encode() * 600_000
    error = capture_error_within_memory(content, megabytes=25, **{unit: 1000})
    assert_problem(error, f"too_many_{unit}", f"1,000 {unit}")


def test_column_limit_is_inclusive():
    assert read_run_labels(RUN_CSV, columns=5) == LABELS
    assert_problem(capture_input_error(RUN_CSV, columns=4), "too_many_columns", "4 columns")


def test_workbook_over_row_limit_is_rejected_before_parsing():
    error = capture_input_error(
        malicious_files.build_patched_workbook(sheet="<row/>" * 2000), rows=1000
    )
    assert_problem(error, "too_many_rows", "1,000 rows")
