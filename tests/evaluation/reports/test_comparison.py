import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.reports.comparison import compare_runs
from tests.evaluation.reports.example_run import REPORT_INPUT, RUN


@pytest.fixture(scope="module")
def comparison():
    return compare_runs(REPORT_INPUT, RUN, {"2005": Labels.from_strings(["1", "1", "2", "*"])})


def test_only_schemes_of_both_runs_are_compared(comparison):
    assert [board["name"] for board in comparison["boards"]] == ["2005"]
    assert [scheme["name"] for scheme in comparison["schemes"]] == ["2005"]


def test_difference_is_first_score_minus_second(comparison):
    (board,) = comparison["boards"]
    assert (board["difference"], board["first_better"], board["second_better"]) == (1.5, 0, 2)
    assert board["interval"][0] <= 1.5 <= board["interval"][1]


def test_images_are_sorted_by_descending_absolute_difference(comparison):
    assert [row["image"] for row in comparison["schemes"][0]["images"]] == ["c", "b"]
