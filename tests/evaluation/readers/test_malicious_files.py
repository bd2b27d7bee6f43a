"""At the default limits, malicious files are rejected within bounded memory and time."""

import gzip
import json
import random
import subprocess
import sys
import zipfile
import zlib

import pytest
from pydicom import uid

from irmaboard.evaluation.problems import InputError, Problem
from tests.evaluation import malicious_files
from tests.evaluation.malicious_files import (
    build_dicom,
    build_gzip_bomb,
    build_patched_workbook,
    build_zip_bomb,
)
from tests.evaluation.run_files import RUN_CSV, assert_problem, build_zip

TRAVERSAL_PATHS = ["../1.png", "a/../../1.png", "..\\1.png", "/data/1.png", "C:\\1.png"]
#: Expected problems: the code, then the limit that the message must state.
UNPACKED = ("unpacked_size_exceeded", "512 MB")
CELLS = ("too_many_cells", "40,000,000")
ROWS = ("too_many_rows", "2,000,000")
PIXELS = ("too_many_pixels", "100 megapixels")
EXPANSION = ("compression_ratio_exceeded", "100")
NOISE = random.Random(0).randbytes(500_000).hex()

#: By file name, whose first word selects the reader: a builder, and the expected problem.
CASES = {
    **{
        f"{reader} escape {n}": (
            lambda name=name: build_zip({name: RUN_CSV}),
            ("unsafe_archive_path",),
        )
        for n, name in enumerate(TRAVERSAL_PATHS)
        for reader in ("table", "images")
    },
    "table link": (lambda: malicious_files.build_zip_with_symlink("run.csv"), ("archive_symlink",)),
    "table gzip": (lambda: build_gzip_bomb(b"1 1\n", 4000), UNPACKED),
    "table gzip within the size limit": (lambda: build_gzip_bomb(b"1", 200), EXPANSION),
    "table zip": (lambda: build_zip_bomb("run.csv", 4000), UNPACKED),
    "table zip in a zip": (lambda: build_zip({"a.zip": build_zip_bomb("run.csv", 4000)}), UNPACKED),
    "table zip that understates": (
        lambda: build_zip_bomb("run.csv", 4000, 100),
        ("damaged_archive",),
    ),
    "table rows": (lambda: build_gzip_bomb(b"1 1\n", 32), ROWS),
    "table blank lines": (lambda: build_gzip_bomb(b"\n", 32) + gzip.compress(b"1 1"), ROWS),
    "table cells": (lambda: build_gzip_bomb(b"1,", 80), CELLS),
    "table one cell": (lambda: build_gzip_bomb(b"1", 32), ("unparsable_row",)),
    "table open quote": (lambda: b'1,"' + b"1" * 1_000_000, ("unparsable_row",)),
    "table columns": (lambda: b"1," * 200_000, ("too_many_columns", "100,000")),
    "table ragged": (lambda: b"1,1\n" * 100_000 + b"1," * 90_000, CELLS),
    "table workbook part": (lambda: build_zip_bomb("[Content_Types].xml", 4000), UNPACKED),
    "table workbook markup": (
        lambda: build_patched_workbook(sheet=f"<row>{'<c/>' * 5_000_000}</row>"),
        EXPANSION,
    ),
    "table workbook far row": (lambda: build_patched_workbook(sheet='<row r="2000000000"/>'), ROWS),
    "table workbook far cells": (
        lambda: build_patched_workbook(sheet='<row><c r="ZZZ1"/></row>' * 3000),
        CELLS,
    ),
    "table workbook sheets": (
        lambda: build_patched_workbook(sheets=5000),
        ("too_many_sheets", "100"),
    ),
    "table workbook entities": (
        malicious_files.build_entity_expansion_workbook,
        ("unreadable_workbook",),
    ),
    "table workbook repeated text": (
        lambda: build_patched_workbook(
            strings=f"<si><t>{NOISE}</t></si>",
            sheet=f"""<row>{'<c t="s"><v>0</v></c>' * 5000}</row>""",
        ),
        UNPACKED,
    ),
    "images link": (lambda: malicious_files.build_zip_with_symlink("1.png"), ("archive_symlink",)),
    "images zip": (lambda: build_zip_bomb("1.png", 4000), EXPANSION),
    "images inner zip": (lambda: build_zip_bomb("a.zip", 4000), EXPANSION),
    "images zip in a zip": (lambda: build_zip({"a.zip": build_zip_bomb("1.png", 4000)}), EXPANSION),
    "images zip that understates": (
        lambda: build_zip_bomb("1.png", 4000, 100),
        ("unreadable_file",),
    ),
    "images bzip2": (
        lambda: build_zip({"1.png": "x"}, zipfile.ZIP_BZIP2),
        ("unsupported_zip_compression", "Deflate"),
    ),
    "image PNG": (lambda: malicious_files.build_png(2**31 - 1), PIXELS),
    "image PNG just over": (lambda: malicious_files.build_png(10_001), PIXELS),
    "image PNG animated": (lambda: malicious_files.build_animated_png(60_000), PIXELS),
    "image PNG text": (
        lambda: malicious_files.build_png(
            1, (b"zTXt", b"a\0\0" + zlib.compress(b"")[:2] + malicious_files.compress_zeros(4000))
        ),
        ("damaged_image",),
    ),
    "image GIF": (lambda: malicious_files.build_gif(65_535), PIXELS),
    "image JPEG": (lambda: malicious_files.build_jpeg(65_000), PIXELS),
    "image BMP": (
        lambda: malicious_files.patch_bytes(
            malicious_files.encode_small_image("BMP"), 18, "<ii", 2**30, 2**30
        ),
        PIXELS,
    ),
    "image PGM": (lambda: b"P5 900000 900000 255 ", PIXELS),
    "image TIFF": (lambda: malicious_files.build_tiff(2**31 - 1), PIXELS),
    "image TIFF tile": (lambda: malicious_files.build_tiff(16, tile=40_000), PIXELS),
    "image DICOM": (lambda: build_dicom(Rows=65_535, Columns=65_535), PIXELS),
    "image DICOM frames": (lambda: build_dicom(NumberOfFrames=2**31 - 1), ("multi_frame_image",)),
    "image DICOM samples": (
        lambda: build_dicom(
            uid.RLELossless, bytes(64), Rows=9999, Columns=9999, SamplesPerPixel=60_000
        ),
        ("damaged_dicom",),
    ),
    "image DICOM JPEG": (
        lambda: build_dicom(uid.JPEGBaseline8Bit, malicious_files.build_jpeg(65_000)),
        ("damaged_dicom",),
    ),
    "image DICOM deflated": (lambda: malicious_files.build_deflated_dicom(4000), UNPACKED),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, pytestconfig):
    directory = tmp_path_factory.mktemp("malicious")
    for name, (build_file, _) in CASES.items():
        (directory / name).write_bytes(build_file())
    command = [sys.executable, "-m", "tests.evaluation.limited_reader", directory]
    return json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))


@pytest.mark.parametrize("name", CASES)
def test_malicious_file_is_rejected(outcomes, name):
    assert isinstance(outcomes[name], list), outcomes[name]
    problems = [Problem(**fields) for fields in outcomes[name]]
    code, *parts = CASES[name][1]
    assert_problem(InputError(problems), code, name, *parts)
