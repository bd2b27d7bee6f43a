"""The limits of a run are derived from its test set, and admit every valid format."""

import gzip
import random
import tracemalloc
import zipfile

import pytest

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.labels.run_limits import derive_run_limits
from tests.evaluation import malicious_files
from tests.evaluation.run_files import (
    LABELS,
    RUN_CSV,
    SCHEMES,
    assert_problem,
    build_zip,
    capture_input_error,
    format_rows,
    read_run_labels,
)

TEST_IDS = [str(10_000 + index) for index in range(1733)]
PADDING = random.Random(0).randbytes(9 * MEGABYTE)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (malicious_files.build_gzip_bomb(b"1877," * 19 + b"17\n", 400), "unpacked_size_exceeded"),
        (malicious_files.build_zip_bomb("run.csv", 400), "unpacked_size_exceeded"),
        (malicious_files.build_gzip_bomb(b"1 1\n", 4), "too_many_rows"),
        (malicious_files.build_gzip_bomb(b"1,", 4), "too_many_cells"),
        (b"1," * 5000 + b"1", "too_many_columns"),
        (
            malicious_files.build_patched_workbook(sheet='<row><c r="ZZZ1"/></row>' * 3000),
            "too_many_cells",
        ),
        (
            malicious_files.build_patched_workbook(sheet=f"<row>{'<c/>' * 500_000}</row>"),
            "workbook_markup_too_large",
        ),
        (
            malicious_files.build_patched_workbook(sheet='<x a="1"/>' * 300_000),
            "workbook_markup_too_large",
        ),
    ],
    ids=["gzip", "zip", "rows", "cells", "columns", "far cells", "wide row", "markup"],
)
def test_file_over_run_limits_is_rejected_with_bounded_memory(content, code):
    tracemalloc.start()
    try:
        error = capture_input_error(content, ids=TEST_IDS)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_problem(error, code, "1,733 test images")
    assert peak_bytes < 64 * MEGABYTE


@pytest.mark.parametrize(
    "files",
    [
        {"run.csv": RUN_CSV, "README.txt": PADDING},
        build_zip({"run.csv": RUN_CSV, ".cache/weights": PADDING}, zipfile.ZIP_STORED),
        gzip.compress(RUN_CSV.encode()) + bytes(len(PADDING)),
    ],
    ids=["beside the run", "archive member", "after the archive"],
)
def test_ignored_content_counts_toward_size_limit(files):
    assert_problem(capture_input_error(files), "unpacked_size_exceeded", "8 MB")
    assert read_run_labels(files, run_factor=3) == LABELS


def test_largest_valid_run_is_within_limits():
    files = {}
    for year, class_count in (("2005", 57), ("2006", 116)):
        values = [f'"{0.9:.18e}"', *[f'"{0.001:.18e}"'] * (class_count - 1)]
        paths = (f"/data/{'directory/' * 20}{name}.png" for name in TEST_IDS)
        files[f"run-{year}.csv"] = format_rows(
            ([path, *values] for path in paths), " ; ", "\r\n\r\n"
        )
    files["run-2005.csv"] = files["run-2005.csv"].encode("utf-16")
    assert read_run_labels(files, ids=TEST_IDS) == dict.fromkeys(
        ("2005", "2006"), ["1"] * len(TEST_IDS)
    )


def test_trailing_empty_rows_do_not_count_toward_row_limit():
    assert read_run_labels(RUN_CSV + ",,,,\r\n" * 1_000_000) == LABELS


def test_run_limits_do_not_exceed_general_limits():
    images = ImageIds(list(map(str, range(1, 200_000))))
    limits = derive_run_limits(Limits(), images, SCHEMES)
    assert (limits.unpacked_mb, limits.cells, limits.rows) == (512, 40_000_000, 2 * len(images))
