import subprocess
import sys

import pytest

import irmaboard
from tests.evaluation.run_files import (
    HEADER,
    IDS,
    OFFICIAL_RUN_FILES,
    ROWS,
    RUN_CSV,
    TRUE_ROWS,
    format_rows,
    write_files,
)
from tests.helpers.errors import raises_problem


@pytest.fixture
def write_file(tmp_path):
    return lambda name, content: write_files(tmp_path, {name: content})[0]


@pytest.fixture
def truth_path(write_file):
    return write_file("truth.csv", format_rows([HEADER, *TRUE_ROWS]))


def test_complete_run_is_scored_in_every_scheme(write_file, truth_path):
    result = irmaboard.score(str(write_file("run.csv", RUN_CSV)), str(truth_path))
    expected = {
        year: irmaboard.image_error(TRUE_ROWS[-1][i], ROWS[-1][i], year)
        for i, year in enumerate(HEADER[1:], 1)
    }
    assert result.scores == pytest.approx({**expected, "total": sum(expected.values())})
    assert result.error_rates == {"2005": 1 / 40, "2006": 1 / 40}
    assert (result.ids, result.truth_size) == (IDS, 40)


def test_scores_do_not_depend_on_file_layout_or_row_order(tmp_path, write_file, truth_path):
    reversed_result = irmaboard.score(
        write_file("run.csv", format_rows([HEADER, *ROWS[::-1]])), truth_path
    )
    per_scheme_result = irmaboard.score(
        write_files(tmp_path, OFFICIAL_RUN_FILES), irmaboard.read_truth(truth_path)
    )
    assert reversed_result.scores == per_scheme_result.scores
    assert reversed_result.schemes["2006"].image_errors.tolist() == [0] * 39 + [1]


@pytest.mark.parametrize("scheme", [2005, "2005", [2005], ["run.txt=2005"]])
def test_partial_run_has_no_total(write_file, truth_path, scheme):
    result = irmaboard.score(
        write_file("run.txt", OFFICIAL_RUN_FILES["sub_05.txt"]), truth_path, scheme=scheme
    )
    assert (result.scores, result.complete) == ({"2005": 0.5}, False)
    assert str(result.readings[0]).endswith("run.txt was read as 2005")


def test_subset_scores_only_listed_images(write_file, truth_path):
    result = irmaboard.score(write_file("sub_05.txt", "3001 1\n1877 17"), truth_path, subset=True)
    assert (result.scores, result.ids, result.truth_size) == ({"2005": 1}, ["1877", "3001"], 40)


def test_missing_images_are_rejected_without_subset(write_file, truth_path):
    with raises_problem("missing_image_id", irmaboard.InputError):
        irmaboard.score(write_file("sub_05.txt", "3001 1\n1877 17"), truth_path)


@pytest.mark.parametrize(
    ("run_name", "truth_name", "scheme"),
    [
        ("sub_05.txt", "truth.txt", None),
        ("run.txt", "truth.txt", 2005),
        ("run.txt", "2005.txt", None),
    ],
)
def test_two_column_truth_gets_scheme_from_argument_or_file_name(
    write_file, run_name, truth_name, scheme
):
    result = irmaboard.score(
        write_file(run_name, "1 1\n2 *"), write_file(truth_name, "1 2\n2 2"), scheme=scheme
    )
    assert result.scores["2005"] == 1.5


def test_ambiguous_scheme_is_rejected_with_candidates(write_file):
    with raises_problem("ambiguous_scheme", irmaboard.InputError) as error:
        irmaboard.score(write_file("run.txt", "1 1"), write_file("truth.txt", "1 2"))
    assert error.value.problems[0].schemes == ("2005", "2006")


def test_reported_problems_do_not_depend_on_true_labels(write_file, truth_path):
    run = write_file("run.csv", format_rows([HEADER, *ROWS[1:], [99, 0, "", "x", "*"]]))
    clutter_rows = [[image_id, *"CCCC"] for image_id in IDS]
    with pytest.raises(irmaboard.InputError) as error:
        irmaboard.score(run, truth_path)
    with pytest.raises(irmaboard.InputError) as clutter_error:
        irmaboard.score(run, write_file("clutter.csv", format_rows([HEADER, *clutter_rows])))
    assert error.value.problems == clutter_error.value.problems


@pytest.mark.parametrize("name", ["absent.csv", ""], ids=["missing file", "directory"])
def test_unreadable_path_is_rejected(tmp_path, truth_path, name):
    with raises_problem("unreadable_file", irmaboard.InputError):
        irmaboard.score(tmp_path / name, truth_path)


def test_limits_are_read_from_environment(monkeypatch, truth_path):
    monkeypatch.setenv("IRMABOARD_MAX_ROWS", "10")
    with raises_problem("too_many_rows", irmaboard.InputError, match=" 10 rows"):
        irmaboard.score(truth_path, truth_path)


def test_files_are_scored_in_custom_tree_scheme(write_file):
    tree = irmaboard.TreeScheme("nature", ["animal/dog", "animal/cat", "animal/bird", "plant"])
    truth = irmaboard.read_truth(write_file("truth.csv", "id,nature\na,dog\nb,dog"), schemes=[tree])
    result = irmaboard.score(write_file("run.txt", "b.png Animal/Cat\na.png animal"), truth)
    assert result.scores == pytest.approx({"nature": 0.375, "total": 0.375})


def test_scoring_imports_neither_django_nor_learners(truth_path):
    program = (
        "import irmaboard, sys; irmaboard.score(sys.argv[1], sys.argv[1]); print(*sys.modules)"
    )
    module_names = subprocess.check_output(
        [sys.executable, "-c", program, truth_path], text=True
    ).split()
    assert "irmaboard.evaluation.metrics.scores" in module_names
    assert not {"django", "sklearn", "celery", "cv2"} & set(module_names)
