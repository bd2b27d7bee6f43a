"""The errors of an invalid run: code, file, line, offending value and remedy."""

import inspect

import pytest

from irmaboard.evaluation.readers.labels import reader
from tests.evaluation.run_files import (
    HEADER,
    IDS,
    OFFICIAL_RUN_FILES,
    ROWS,
    assert_problem,
    build_workbook,
    capture_input_error,
    format_rows,
    list_id_label_pairs,
    read_run,
    replace_cell,
)
from tests.helpers.errors import get_problem_codes


@pytest.mark.parametrize("row", [0, 35], ids=["head row", "body row"])
@pytest.mark.parametrize(
    ("column", "value", "code", "parts"),
    [
        (0, "99", "unknown_image_id", ["'99'", "Correct the id"]),
        (0, "", "empty_image_id", ["Write the id"]),
        (1, "", "empty_label", ["2005", "*"]),
        (4, "", "empty_label", ["2008", "*"]),
        (1, "58", "unknown_class", ["'58'", "1 to 57"]),
        (2, "117", "unknown_class", ["'117'", "1 to 116"]),
        (3, "1121-127-700", "malformed_code", ["'1121-127-700'", "TTTT-DDD-AAA-BBB"]),
        (4, "*,7", "extra_cell", ["'7'", "Remove"]),
        (4, '"*', "unparsable_row", ["quote"]),
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_problem_has_file_line_value_and_remedy(row, column, value, code, parts, separator):
    rows = replace_cell(ROWS, row, column, value.replace(",", separator))
    error = capture_input_error(format_rows([HEADER, *rows], separator))
    assert_problem(error, code, f"run.csv, line {row + 2}:", *parts)


def test_empty_label_error_names_image():
    error = capture_input_error(
        format_rows(replace_cell(list_id_label_pairs("2005"), 1, 1, ""), " "), "2005"
    )
    assert_problem(error, "empty_label", "line 2", "'2007'")


def test_missing_image_is_rejected():
    error = capture_input_error(format_rows([HEADER, *ROWS[1:]]))
    assert_problem(error, "missing_image_id", "run.csv", "'1877'", "Add a line")


def test_duplicate_id_error_names_both_lines_and_spellings():
    error = capture_input_error(format_rows([HEADER, *ROWS, ["01877.png", *ROWS[0][1:]]]))
    assert_problem(error, "duplicate_image_id", "line 42", "'01877.png'", "line 2", "'1877'")


def test_line_numbers_include_titles_comments_and_blank_lines():
    preamble = "sep=,\r\nOur run\r\n\r\n# comment\r\n"
    error = capture_input_error(
        preamble + format_rows([HEADER, *replace_cell(ROWS, 38, 1, "x")], end="\r\n")
    )
    assert [problem.line for problem in error.problems] == [44]


def test_workbook_problem_names_sheet_and_row():
    workbook = build_workbook({"Notes": [], "Run": [[], HEADER, *replace_cell(ROWS, 0, 1, 58)]})
    error = capture_input_error({"run.xlsx": workbook})
    assert_problem(error, "unknown_class", "run.xlsx [Run], line 3", "'58'")


def test_problems_beyond_the_first_twenty_are_counted():
    error = capture_input_error(
        format_rows([HEADER, *([image_id, 58, 117, "*", "*"] for image_id in IDS)])
    )
    assert [problem.line for problem in error.problems] == sorted([*range(2, 12)] * 2)
    assert (error.more, str(error).splitlines()[-1]) == (60, "... and 60 more.")


def test_problems_of_all_files_are_reported_together():
    files = {
        "sub_05.txt": "",
        "sub_06.txt": format_rows(list_id_label_pairs("2006")[1:]),
        "x.txt": OFFICIAL_RUN_FILES["sub_07.txt"],
    }
    assert {problem.file for problem in capture_input_error(files).problems} == set(files)


def test_label_zero_gets_zero_based_hint():
    content = format_rows([image_id, index] for index, image_id in enumerate(IDS))
    assert_problem(capture_input_error(content, "2005"), "unknown_class", "'0'", "zero-based")


def test_other_unknown_class_gets_no_zero_based_hint():
    content = format_rows(replace_cell(list_id_label_pairs("2005"), 0, 1, 58))
    error = capture_input_error(content, "2005")
    assert get_problem_codes(error) == ["unknown_class"]
    assert "zero-based" not in str(error)


def test_offending_value_is_truncated_and_sanitized():
    message = str(
        capture_input_error(
            format_rows(replace_cell(list_id_label_pairs("2005"), 0, 1, "\x1b[31m" + "x" * 500)),
            "2005",
        )
    )
    assert len(message) < 250
    assert message.isprintable()


def test_subset_run_can_omit_images():
    run = read_run(format_rows([HEADER, ROWS[5], ROWS[1]]), subset=True)
    assert (run.image_indexes.tolist(), run.columns["2005"].tolist()) == ([1, 5], ["18", "22"])


def test_subset_run_rejects_unknown_ids_and_inconsistent_files():
    error = capture_input_error(
        {"sub_05.txt": "1877 1\n2007 1", "sub_06.txt": "1877 1\n99 1"}, subset=True
    )
    assert_problem(error, "unknown_image_id", "sub_06.txt", "'99'")
    assert_problem(error, "missing_image_id", "sub_06.txt", "'2007'")


def test_read_run_has_no_truth_parameter():
    parameters = inspect.signature(reader.read_run).parameters
    assert list(parameters) == [
        "files",
        "images",
        "resolver",
        "limits",
        "subset",
        "required_kinds",
        "cases",
    ]
