"""The scheme of a file is resolved only if it is unambiguous."""

import pytest

from tests.evaluation.run_files import (
    HEADER,
    IDS,
    LABELS,
    OFFICIAL_RUN_FILES,
    ROWS,
    RUN_CSV,
    SCHEMES,
    assert_problem,
    build_workbook,
    build_zip,
    capture_input_error,
    format_rows,
    list_id_label_pairs,
    read_run_labels,
    replace_cell,
)

CODE_RUN, NUMBER_RUN = OFFICIAL_RUN_FILES["sub_07.txt"], OFFICIAL_RUN_FILES["sub_05.txt"]
ONLY_2008 = {"schemes": SCHEMES[3:], "unscored": SCHEMES[:3]}


@pytest.mark.parametrize(
    "name",
    [
        "sub_07.txt",
        "SUB_07.TXT",
        "run-2007.csv",
        "svm2007",
        "2008/run_2007.txt",
        "clef2009_2007.txt",
    ],
)
def test_unambiguous_file_name_determines_scheme(name):
    assert list(read_run_labels({name: CODE_RUN})) == ["2007"]


@pytest.mark.parametrize(
    "name",
    [
        "run.txt",
        "run_08.txt",
        "2007-2008.txt",
        "run-20071.txt",
        "run-2008-04-14.txt",
        "sub_071.txt",
    ],
)
def test_ambiguous_file_name_is_rejected_with_candidates(name):
    (problem,) = capture_input_error({name: CODE_RUN}).problems
    assert (problem.file, problem.schemes) == (name, ("2007", "2008"))
    assert problem.code == "ambiguous_scheme"


def test_class_numbers_valid_in_two_schemes_are_ambiguous():
    assert capture_input_error(NUMBER_RUN).problems[0].schemes == ("2005", "2006")


def test_one_invalid_label_does_not_exclude_scheme():
    assert capture_input_error(
        format_rows(replace_cell(list_id_label_pairs("2005"), 3, 1, 58))
    ).problems[0].schemes == ("2005", "2006")


def test_wildcard_run_matches_every_scheme():
    assert (
        len(
            capture_input_error(format_rows([image_id, "*"] for image_id in IDS))
            .problems[0]
            .schemes
        )
        == 4
    )


def test_only_compatible_scheme_is_selected():
    assert list(read_run_labels(OFFICIAL_RUN_FILES["sub_06.txt"])) == ["2006"]
    assert list(read_run_labels(CODE_RUN, **ONLY_2008)) == ["2008"]


def test_choice_overrides_file_name():
    assert list(read_run_labels({"sub_07.txt": CODE_RUN}, "2008")) == ["2008"]


def test_default_choice_applies_only_to_files_without_scheme():
    assert list(read_run_labels({"sub_07.txt": CODE_RUN, "b.txt": NUMBER_RUN}, "2005")) == [
        "2005",
        "2007",
    ]


@pytest.mark.parametrize("name", ["runs/a.txt", "./runs/a.txt", "runs\\a.txt", "a.txt"])
def test_per_file_choices_are_applied(name):
    files = {"runs/a.txt": CODE_RUN, "b.txt": NUMBER_RUN}
    assert list(read_run_labels(files, f"{name}=2008", "b.txt=2006")) == ["2006", "2008"]


@pytest.mark.parametrize(
    "content",
    [
        build_zip({"in/a.txt": CODE_RUN}),
        build_workbook({"A": list_id_label_pairs("2007"), "B": []}),
    ],
    ids=["zip", "xlsx"],
)
def test_choice_for_container_applies_to_its_members(content):
    assert list(read_run_labels({"runs/packed": content}, "packed=2008")) == ["2008"]


def test_choice_selects_one_column():
    assert read_run_labels(RUN_CSV, "2006") == {"2006": LABELS["2006"]}


def test_choice_that_contradicts_header_is_rejected():
    error = capture_input_error(
        format_rows([["image_id", "2007"], *list_id_label_pairs("2007")]), "2008"
    )
    assert_problem(error, "scheme_header_mismatch", "2008", "2007")


@pytest.mark.parametrize(
    ("choices", "code", "remedy"),
    [
        (["2009"], "unknown_scheme", "2005, 2006, 2007 or 2008"),
        (["2005", "2006"], "conflicting_scheme_choices", "FILE=SCHEME"),
    ],
)
def test_invalid_choice_is_rejected(choices, code, remedy):
    assert_problem(capture_input_error(NUMBER_RUN, *choices), code, remedy)


@pytest.mark.parametrize(
    "files",
    [
        {"sub_07.txt": CODE_RUN},
        {"a.csv": format_rows([["image_id", "2007"], *list_id_label_pairs("2007")])},
    ],
)
def test_file_for_unscored_scheme_is_rejected(files):
    assert_problem(capture_input_error(files, **ONLY_2008), "unscored_scheme", "2007", "2008")


def test_columns_for_unscored_schemes_are_ignored():
    assert read_run_labels(format_rows([HEADER, *ROWS]), **ONLY_2008) == {"2008": LABELS["2008"]}
