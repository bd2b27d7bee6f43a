"""Scoring of in-memory labels, which are paired by position unless that is ambiguous."""

import numpy as np
import pandas as pd
import pytest

import irmaboard
from tests.helpers.errors import raises_problem

TRUTH = pd.Series([1, 2, 3], index=["a", "b", "c"])


@pytest.mark.parametrize("predicted", [TRUTH[::-1], TRUTH.reset_index(drop=True)])
def test_series_with_different_indexes_are_rejected(predicted):
    with raises_problem("index_mismatch", irmaboard.InputError):
        irmaboard.score_labels(TRUTH, predicted, 2005)


@pytest.mark.parametrize("predicted", [TRUTH[::-1].loc[TRUTH.index], TRUTH.to_numpy(), [1, 2, 3]])
def test_aligned_series_arrays_and_lists_are_scored(predicted):
    assert irmaboard.score_labels(TRUTH, predicted, 2005).score == 0


@pytest.mark.parametrize(
    "predicted",
    [pd.DataFrame(np.eye(3), columns=[1, 2, 3]), {1: 3, 2: 1, 3: 2}, {1, 2, 3}, "123"],
    ids=["data frame", "mapping", "set", "string"],
)
def test_argument_that_does_not_iterate_over_rows_is_rejected(predicted):
    with raises_problem("invalid_label_sequence", irmaboard.InputError, match="^predicted "):
        irmaboard.score_labels([1, 2, 3], predicted, 2005)


def test_probability_columns_must_match_class_order():
    probabilities = pd.DataFrame([[1, 0]], columns=[2, 1])
    assert irmaboard.least_error_labels(probabilities, probabilities.columns, 2005) == ["2"]
    with raises_problem(
        "probability_column_mismatch", irmaboard.InputError, match=r"probabilities\.columns"
    ):
        irmaboard.least_error_labels(probabilities, [1, 2], 2005)


def test_numeric_labels_are_scored():
    errors = irmaboard.score_labels(np.array([1, 2, 3]), np.array([1.0, 2.0, 4.0]), 2005)
    assert (errors.image_errors.tolist(), errors.error_rate) == ([0, 0, 1], 1 / 3)


def test_empty_sequences_score_zero():
    assert irmaboard.score_labels([], []).score == 0


@pytest.mark.parametrize(
    ("predicted", "scheme", "code", "value"),
    [
        ([1, 2], 2005, "label_count_mismatch", "2 predictions"),
        ([58], 2005, "unknown_class", "'58'"),
        ([1], 9, "unknown_scheme", "'9'"),
    ],
)
def test_invalid_argument_is_rejected_with_its_value(predicted, scheme, code, value):
    with raises_problem(code, irmaboard.InputError, match=value):
        irmaboard.score_labels([1], predicted, scheme)
