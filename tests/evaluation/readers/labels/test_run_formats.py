"""Runs as text files, workbooks and archives."""

import gzip

import pytest

from tests.evaluation.run_files import (
    HEADER,
    IDS,
    LABELS,
    OFFICIAL_RUN_FILES,
    RELEASE_HEADER,
    ROWS,
    RUN_CSV,
    YEARS,
    assert_problem,
    build_workbook,
    build_zip,
    capture_input_error,
    format_rows,
    list_id_label_pairs,
    read_run,
    read_run_labels,
)

IGNORED_MEMBERS = {
    "run/": "",
    "README.md": "Our run 3",
    "run/Read me.txt": "1877 17",
    "run/.DS_Store": b"\0\0\0\1Bud1",
    "run/.ipynb_checkpoints/sub_07-checkpoint.txt": OFFICIAL_RUN_FILES["sub_07.txt"],
    "__MACOSX/run/._sub_05.txt": b"\0\5\x16\7",
}
TYPED_ROWS = [[int(cell) if cell.isdigit() else cell for cell in row] for row in [HEADER, *ROWS]]
FORMATS = {
    "official": OFFICIAL_RUN_FILES,
    "table": RUN_CSV,
    "release columns": format_rows([RELEASE_HEADER, *ROWS], ";"),
    "R's row names": format_rows([[f'"{cell}"' for cell in row] for row in [YEARS, *ROWS]], " "),
    "a table and a file": {
        "a.csv": format_rows(row[:4] for row in [HEADER, *ROWS]),
        "sub_08.txt": OFFICIAL_RUN_FILES["sub_08.txt"],
    },
    "files with a readme": {
        **OFFICIAL_RUN_FILES,
        "docs/README.txt": "Our run",
        ".DS_Store": b"\0\1",
    },
    "files in a hidden directory": {
        f"../.runs/{name}": content for name, content in OFFICIAL_RUN_FILES.items()
    },
    "zip": {"run.zip": build_zip(OFFICIAL_RUN_FILES)},
    "zip with OS metadata": {
        "run.zip": build_zip(
            {f"run/{name}": content for name, content in OFFICIAL_RUN_FILES.items()}
            | IGNORED_MEMBERS
        )
    },
    "zip from Windows": {
        "run.zip": build_zip(
            {f"run\\{name}": content for name, content in OFFICIAL_RUN_FILES.items()}
        )
    },
    "gzip": {"run.csv.gz": gzip.compress(RUN_CSV.encode())},
    "gzips in a zip": build_zip(
        {
            f"{name}.gz": gzip.compress(content.encode())
            for name, content in OFFICIAL_RUN_FILES.items()
        }
    ),
    "workbook": {"run.xlsx": build_workbook({"Sheet": TYPED_ROWS})},
    "workbook with offset table": build_workbook(
        {"Sheet": [["Run 3"], [], *([None, *row] for row in TYPED_ROWS)]}
    ),
    "workbook of whole lines": build_workbook({"Sheet": [[line] for line in RUN_CSV.splitlines()]}),
    "workbook with notes": build_workbook(
        {"Notes": [["Trained twice"]], "Run": TYPED_ROWS, "Empty": []}
    ),
    "workbook with a hidden sheet": build_workbook(
        {"Run": TYPED_ROWS, "Old": TYPED_ROWS}, hidden=["Old"]
    ),
    "workbook with a sheet per scheme": build_workbook(
        {year: list_id_label_pairs(year) for year in YEARS}
    ),
    "workbook in a zip": build_zip({"run.xlsx": build_workbook({"Sheet": TYPED_ROWS})}),
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_gives_the_same_labels(format_name):
    assert read_run_labels(FORMATS[format_name]) == LABELS


def test_run_can_omit_schemes():
    assert read_run_labels({"sub_06.txt": OFFICIAL_RUN_FILES["sub_06.txt"]}) == {
        "2006": LABELS["2006"]
    }


def test_single_image_run_is_read():
    assert read_run_labels("1877 17", "2005", ids=["1877"]) == {"2005": ["17"]}


def test_interpretation_lists_schemes_and_ignored_columns():
    table = format_rows(
        [["image_id", "2006", "note", "2005"], *([image_id, 1, "", 1] for image_id in IDS)]
    )
    first, second = read_run(
        {"a.csv": table, "b.zip": build_zip({"sub_07.txt": OFFICIAL_RUN_FILES["sub_07.txt"]})}
    ).readings
    assert str(first) == "a.csv was read as 2005, 2006, without 'note'"
    assert str(second) == "b.zip/sub_07.txt was read as 2007"


INVALID_FILES = {
    "empty": (b"", "empty_file"),
    "only a comment": (b"\n# nothing\n", "empty_file"),
    "only a header": (format_rows([HEADER]), "no_data_rows"),
    "only ids": (format_rows([image_id] for image_id in IDS), "missing_label_column"),
    "PNG": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary_file"),
    "truncated zip": (build_zip(OFFICIAL_RUN_FILES)[:-30], "damaged_archive"),
    "truncated gzip": (gzip.compress(RUN_CSV.encode())[:-30], "damaged_archive"),
    "empty zip": (build_zip({}), "empty_archive"),
    "zip of images": (build_zip({f"{n}.png": "" for n in range(99)}), "archive_has_only_images"),
    "other ids": (
        format_rows([HEADER, *([f"9{row[0]}", *row[1:]] for row in ROWS)]),
        "no_matching_image_id",
    ),
    "zip of ignored files": (build_zip(IGNORED_MEMBERS), "empty_archive"),
    "OpenDocument": (
        build_zip({"mimetype": "spreadsheet", "content.xml": ""}),
        "unsupported_document_format",
    ),
    "malformed workbook": (build_zip({"[Content_Types].xml": "<broken"}), "unreadable_workbook"),
    "empty workbook": (build_workbook({"Sheet": []}), "empty_file"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_file_without_predictions_is_rejected(name):
    content, code = INVALID_FILES[name]
    assert_problem(capture_input_error(content), code, "run.csv")


def test_empty_file_list_is_rejected():
    assert_problem(capture_input_error({}), "no_file")


def test_two_files_for_one_scheme_are_rejected():
    error = capture_input_error({"a.csv": RUN_CSV, "sub_07.txt": OFFICIAL_RUN_FILES["sub_07.txt"]})
    assert_problem(error, "duplicate_scheme_file", "sub_07.txt", "a.csv", "2007")
