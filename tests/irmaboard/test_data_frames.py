"""DataFrames as runs and as truth."""

import numpy as np
import pandas as pd
import pytest

import irmaboard
from tests.helpers.errors import raises_problem

TRUTH = pd.DataFrame({"image_id": [11, 12, 13], "2005": [1, 2, 3]})
RUN = pd.DataFrame({"image_id": [13, 12, 11], "2005": [3, "*", 2]})
INDEXED_RUN = RUN.set_index("image_id")


@pytest.mark.parametrize(
    "run",
    [
        RUN,
        RUN[::-1],
        RUN.set_axis([11, 12, 13]),
        RUN[["2005", "image_id"]],
        RUN.rename(columns={"2005": 2005}),
        RUN.rename(columns={"image_id": "scan"}),
        RUN.astype({"image_id": float}),
        RUN.set_index("image_id", drop=False),
        INDEXED_RUN,
        INDEXED_RUN.rename_axis(None),
        INDEXED_RUN["2005"],
    ],
)
def test_ids_are_found_in_a_column_or_the_index(run):
    assert irmaboard.score(run, TRUTH).scores["2005"] == 1.5


def test_cells_may_be_lists_and_sets():
    scheme = irmaboard.MultiLabelScheme("label", ["a", "b,c"])
    truth = pd.DataFrame({"label": [{"a", "b,c"}, set()]}, index=["x1", "x2"])
    run = pd.Series([["a"], []], index=truth.index)
    result = irmaboard.score(run, truth, schemes=[scheme], metrics="hamming_accuracy")
    assert result.scores["label"] == 0.75


def test_missing_value_is_an_empty_label():
    with raises_problem("empty_label"):
        irmaboard.score(RUN.assign(**{"2005": [1, np.nan, 2]}), TRUTH)


def test_frame_without_ids_is_refused():
    with pytest.raises(irmaboard.InputError):
        irmaboard.score(RUN[["2005"]], TRUTH.assign(image_id=[0, 1, 2]))


@pytest.mark.parametrize("run", [np.zeros((3, 2)), {11: 1}, [1, 2, 3], None])
def test_other_types_are_refused(run):
    with raises_problem("unsupported_input_type"):
        irmaboard.score(run, TRUTH)
