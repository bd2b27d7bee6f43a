"""Reading and validation of feature tables."""

import gzip

import pytest

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.features import read_features
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from tests.evaluation.run_files import (
    CODES,
    IDS,
    SCHEMES,
    assert_problem,
    build_input_files,
    build_workbook,
    build_zip,
    capture_input_error,
    format_rows,
    replace_cell,
)

VALUES = [[n + 0.5, -n, 0.25] for n in range(len(IDS))]
ROWS = [[image_id, *values] for image_id, values in zip(IDS, VALUES, strict=True)]
TABLE = [["image_id", "a", "b", "c"], *ROWS]
INDEXED_ROWS = [[n, *row] for n, row in enumerate(ROWS)]


def read_feature_rows(content, ids=IDS):
    return read_features(build_input_files(content)[0], ImageIds(ids), SCHEMES, Limits()).tolist()


def build_table_with_column(name, value):
    return format_rows([[*TABLE[0], name], *([*row, value] for row in ROWS)])


FORMATS = {
    "no header": format_rows(([f"{image_id}.jpg", *values] for image_id, *values in ROWS), " "),
    "header": format_rows(TABLE),
    "title": "Edge histograms 2009\n" + format_rows(TABLE),
    "unknown id name": format_rows([["radiograph", "a", "b", "c"], *ROWS]),
    "ids last": format_rows([*row[1:], row[0]] for row in TABLE),
    "rows in another order": format_rows(ROWS[::-1]),
    "rows for other images": format_rows([*ROWS, [99, 1, 1, 1]]),
    "decimal commas": format_rows(TABLE, ";").replace(".", ","),
    "notes": build_table_with_column("note", "checked twice"),
    "pandas index": format_rows([["", *TABLE[0]], *INDEXED_ROWS]),
    "pandas index read back": format_rows([["Unnamed: 0.1", *TABLE[0]], *INDEXED_ROWS]),
    "named index": format_rows([["row", *TABLE[0]], *INDEXED_ROWS]),
    "index and unknown id name": format_rows([["", "radiograph", "a", "b", "c"], *INDEXED_ROWS]),
    "index without header": format_rows(INDEXED_ROWS),
    "ids as the index": format_rows([["", 0, 1, 2], *ROWS]),
    "gzip": gzip.compress(format_rows(TABLE).encode()),
    "zip": build_zip({"f/features.csv": format_rows(TABLE), "README": "Made in 2009"}),
    "workbook": build_workbook({"Notes": [["Edge histograms"]], "Features": TABLE}),
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_gives_the_same_matrix(format_name):
    assert read_feature_rows(FORMATS[format_name]) == VALUES


def test_sequential_ids_are_not_an_index_column():
    assert read_feature_rows("1 70 5\n2 80 6", ids=["1", "2"]) == [[70, 5], [80, 6]]


def test_non_numeric_ids_are_accepted():
    assert read_feature_rows("name,a\nleft,1\nright,2", ids=["right", "left"]) == [[2], [1]]


@pytest.mark.parametrize("name", ["{}", "x{}", "f{}"])
def test_numbered_feature_2005_is_not_a_label_column(name):
    table = [["image_id", *map(name.format, range(2048))], [1877, *range(2048)]]
    assert read_feature_rows(format_rows(table), ids=["1877"]) == [list(range(2048))]


def test_label_column_among_numbered_features_is_rejected():
    table = [["image_id", *range(2048), 2005], [1877, *range(2048), 17]]
    error = capture_input_error(format_rows(table), ["1877"], reader=read_feature_rows)
    assert_problem(error, "label_column_in_features", "'2005'")


@pytest.mark.parametrize(
    ("name", "value"), [("2005", 17), ("06_class", 17), ("label", 1), ("06_irma_code", CODES[0])]
)
def test_label_column_is_rejected(name, value):
    error = capture_input_error(build_table_with_column(name, value), reader=read_feature_rows)
    assert_problem(error, "label_column_in_features", "line 1", f"'{name}'", "Remove it")


@pytest.mark.parametrize("value", ["nan", "inf", "", "1e99", "high", "1,234"])
def test_non_finite_or_ambiguous_value_is_rejected(value):
    error = capture_input_error(
        format_rows(replace_cell(TABLE, 35, 2, value), ";"), reader=read_feature_rows
    )
    assert_problem(error, "invalid_feature_value", "line 36", f"'{value}'")


@pytest.mark.parametrize("value", ["NaN", "", "True", "93%"])
def test_invalid_numeric_column_is_rejected_not_ignored(value):
    error = capture_input_error(build_table_with_column("d", value), reader=read_feature_rows)
    assert_problem(error, "invalid_feature_value", "line 2")


@pytest.mark.parametrize(
    ("content", "code", "parts"),
    [
        (format_rows(ROWS[1:]), "missing_image_id", ["'1877'"]),
        (format_rows([*ROWS, ROWS[0]]), "duplicate_image_id", ["'1877'", "line 1"]),
        (format_rows(row[:1] for row in ROWS), "no_feature_columns", []),
        (
            build_zip({"a.csv": format_rows(ROWS), "b.csv": format_rows(ROWS)}),
            "multiple_feature_tables",
            [],
        ),
    ],
    ids=["missing id", "duplicate id", "only ids", "two tables"],
)
def test_invalid_table_is_rejected(content, code, parts):
    assert_problem(capture_input_error(content, reader=read_feature_rows), code, "run.csv", *parts)


def test_unicode_minus_sign_is_accepted():
    assert read_feature_rows(format_rows(TABLE).replace("-", "\N{MINUS SIGN}")) == VALUES


def test_possible_thousands_separator_is_rejected():
    error = capture_input_error("1;17,568;3\n2;950;4", ["1", "2"], reader=read_feature_rows)
    assert_problem(error, "invalid_feature_value", "line 1", "'17,568'", "thousands separator")


def test_unambiguous_decimal_commas_are_accepted():
    assert read_feature_rows("1;17,500;3\n2;0,250;4", ["1", "2"]) == [[17.5, 3], [0.25, 4]]
