"""Detection of the header row, title rows, index columns and the id column."""

import pytest

from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.run_files import (
    HEADER,
    IDS,
    LABELS,
    ROWS,
    RUN_CSV,
    assert_problem,
    capture_input_error,
    format_rows,
    list_id_label_pairs,
    read_run_labels,
    read_truth,
    replace_cell,
)

INDEXED_ROWS = [[n, *row] for n, row in enumerate(ROWS)]
ONLY_2005 = {"2005": LABELS["2005"]}


@pytest.mark.parametrize(
    "header",
    [
        "Image ID,2005,2006,2007,2008",
        "IMAGE-ID,05 Class,06_CLASS,07-irma-code,08.IRMA.code",
        "filename,pred_2005,2006 class,X2007,sub_08",
        "radiograph,2005,2006,2007,2008",
        ",2005,2006,2007,2008",
        "# image_id,2005,2006,2007,2008",
    ],
)
def test_header_spellings_are_recognized(header):
    assert read_run_labels(f"{header}\n{format_rows(ROWS)}") == LABELS


@pytest.mark.parametrize(
    "header", ["id label", "image_id guess", "radiograph prediction", "# id class"]
)
def test_two_column_header_is_recognized(header):
    assert (
        read_run_labels(f"{header}\n{format_rows(list_id_label_pairs('2005'), ' ')}", "2005")
        == ONLY_2005
    )


@pytest.mark.parametrize(
    "title",
    ["Our run", "Image annotation run for 2007", "2009 run 3", "ImageCLEF2009,5", "A, B\nC; D\n"],
)
def test_title_above_header_is_skipped(title):
    assert read_run_labels(f"{title}\n{RUN_CSV}") == LABELS


@pytest.mark.parametrize("row", [["l877", "17"], ["1877", "seventeen"], ["1877"], ["Our", "run"]])
def test_malformed_first_row_is_reported_not_skipped(row):
    error = capture_input_error(
        format_rows([row, *list_id_label_pairs("2005")[1:]]), "2005", subset=True
    )
    assert error.problems[0].line == 1


def test_data_row_above_header_is_rejected():
    error = capture_input_error(format_rows([ROWS[0], HEADER, *ROWS[1:]]), reader=read_truth)
    assert_problem(error, "missing_header")


def test_first_row_with_image_2007_is_data():
    assert read_run_labels("2007,17\n2005,18", "2005", ids=["2007", "2005"]) == {
        "2005": ["17", "18"]
    }


@pytest.mark.parametrize("index", ["", "Unnamed: 0", "index", "row"])
def test_index_column_is_ignored(index):
    assert read_run_labels(format_rows([[index, *HEADER], *INDEXED_ROWS])) == LABELS


def test_index_column_is_not_selected_as_id_column():
    truth = read_truth(format_rows([["", "radiograph", *HEADER[1:]], *INDEXED_ROWS[:-1]]))
    assert truth.images.names == IDS[:-1]


def test_unnamed_r_row_names_are_ignored():
    rows = [[f'"{n}"', *row] for n, row in enumerate(ROWS, 1)]
    assert read_run_labels(format_rows([HEADER, *rows], " ")) == LABELS


@pytest.mark.parametrize("step", [1, -1])
def test_index_column_without_header_is_ignored(step):
    assert (
        read_run_labels(format_rows(row[:3] for row in INDEXED_ROWS[::step]), "2005") == ONLY_2005
    )


@pytest.mark.parametrize("note", ["", "image", '"a, b\nc"', "a; b; c; d; e; f; g", "#1"])
def test_content_of_unused_column_is_ignored(note):
    assert (
        read_run_labels(format_rows([[*HEADER, "note"], *([*row, note] for row in ROWS)])) == LABELS
    )


@pytest.mark.parametrize("first_id", ["1", "one"])
def test_first_row_with_class_named_like_column_is_data(first_id):
    scheme = FlatScheme("kind", ["image", "code", "text"])
    truth = read_truth(f"{first_id},code\ntwo,image\nthree,text", schemes=[scheme])
    assert truth.columns["kind"].tolist() == ["code", "image", "text"]


@pytest.mark.parametrize(
    ("rows", "code", "parts"),
    [
        (ROWS, "missing_header", ["image_id,2005,2006,2007,2008"]),
        (
            replace_cell([HEADER, *ROWS], 0, 2, "05_class"),
            "duplicate_scheme_column",
            ["'2005'", "'05_class'"],
        ),
        ([["id", "a", "b", "c", "d"], *ROWS], "ambiguous_label_column", ["'a'", "2005"]),
        (
            [["id", "label1", "label2"], *([image_id, 3, 9] for image_id in IDS)],
            "ambiguous_label_column",
            ["'label1'", "'label2'"],
        ),
        (
            [["scan", "guess"], *list_id_label_pairs("2005")],
            "unknown_image_id",
            ["'scan'", "image_id"],
        ),
    ],
)
def test_missing_or_ambiguous_header_is_rejected(rows, code, parts):
    assert_problem(capture_input_error(format_rows(rows), "2005"), code, "line 1:", *parts)
