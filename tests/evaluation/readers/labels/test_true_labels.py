"""Reading and validation of true labels."""

import pytest

from tests.evaluation.run_files import (
    CODES,
    HEADER,
    IDS,
    RELEASE_HEADER,
    TRUE_ROWS,
    assert_problem,
    build_workbook,
    build_zip,
    capture_input_error,
    format_rows,
    read_truth,
    replace_cell,
    to_lists,
)
from tests.helpers.errors import get_problem_codes

EXPECTED = {year: [row[i] for row in TRUE_ROWS] for i, year in enumerate(HEADER[1:], 1)}
TWO_COLUMNS = {
    f"truth-{year}.txt": format_rows(zip(IDS, labels, strict=True), " ")
    for year, labels in EXPECTED.items()
}
FORMATS = {
    "table": format_rows([HEADER, *TRUE_ROWS]),
    "from a spreadsheet": ("sep=;\n" + format_rows([HEADER, *TRUE_ROWS], ";", "\r\n")).encode(
        "utf-16"
    ),
    "workbook": build_workbook({"Sheet": [RELEASE_HEADER, *TRUE_ROWS]}),
    "two columns": TWO_COLUMNS,
    "zip": build_zip(TWO_COLUMNS),
    "release": format_rows(
        [
            [*RELEASE_HEADER, "irma_code", "05_irma_code_submask", "06_irma_code"],
            *([*row, CODES[0], "11-1-70-5", "\\N"] for row in TRUE_ROWS),
        ],
        ";",
    ),
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_gives_the_same_truth(format_name):
    truth = read_truth(FORMATS[format_name])
    assert (truth.images.names, to_lists(truth.columns)) == (IDS, EXPECTED)


def test_clutter_spellings_are_normalized():
    truth = read_truth("1 \\N\n2 C\n3 CCCC-CCC-CCC-CCC", "2007")
    assert truth.columns["2007"].tolist() == ["C"] * 3


@pytest.mark.parametrize(
    ("column", "value", "code", "parts"),
    [
        (0, "001877.png", "duplicate_image_id", ["line 2"]),
        (0, "", "empty_image_id", []),
        (1, "*", "invalid_true_label", ["'*'"]),
        (1, "", "empty_label", ["or C"]),
        (3, "1121-127-7**-500", "invalid_true_label", ["'1121-127-7**-500'"]),
        (3, "zzzz-127-700-500", "invalid_true_label", ["'zzzz-127-700-500'"]),
    ],
)
def test_invalid_truth_row_is_rejected(column, value, code, parts):
    content = format_rows([HEADER, *replace_cell(TRUE_ROWS, 1, column, value)])
    assert_problem(capture_input_error(content, reader=read_truth), code, "line 3:", *parts)


def test_truth_files_must_list_the_same_images():
    error = capture_input_error({"sub_05.txt": "1 1\n2 2", "sub_06.txt": "1 1"}, reader=read_truth)
    assert get_problem_codes(error) == ["missing_image_id"]
    assert_problem(error, "missing_image_id", "sub_06.txt", "'2'")
    assert "*" not in str(error), "the remedy must not suggest a wildcard"
