import numpy as np
import pandas as pd
import pytest

from irmaboard.evaluation.probabilities import require_column_order, validate_probabilities
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.helpers.errors import raises_problem

PETS = FlatScheme("pets", ["cat", "dog", "fish"])
DIGITS = FlatScheme("digits", "0123")


def draw_probabilities(class_count: int, alpha: float = 0.1) -> np.ndarray:
    return np.random.default_rng(0).dirichlet([alpha] * class_count, 200)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("alpha", [0.1, 1])
@pytest.mark.parametrize(
    ("class_count", "decimals"), [(3, 2), (57, 2), (193, 3), (1000, 3), (10_000, 4), (10_000, 15)]
)
def test_rounded_probabilities_are_accepted_without_a_copy(class_count, decimals, alpha, dtype):
    rows = draw_probabilities(class_count, alpha).round(decimals).astype(dtype)
    assert validate_probabilities(rows, class_count) is rows


@pytest.mark.parametrize("factor", [0.5, 0.98, 1.02, 100])
@pytest.mark.parametrize("class_count", [2, 193, 10_000])
def test_scaled_row_is_rejected_with_its_index_and_sum(class_count, factor):
    rows = draw_probabilities(class_count, 1)
    rows[150] *= factor
    with raises_problem("invalid_probability_sum", match=f"Row 150 .* {factor},"):
        validate_probabilities(rows, class_count)


@pytest.mark.parametrize("values", [[0.3, 0.3], [1, 1], [0.7, 0.35]])
def test_zeros_do_not_widen_the_sum_tolerance(values):
    with raises_problem("invalid_probability_sum"):
        validate_probabilities([values + [0] * 998], 1000)


@pytest.mark.parametrize(
    ("scheme", "columns", "labels"),
    [
        (PETS, ["dog", "cat", "fish"], ["cat", "dog", "fish"]),
        (PETS, ["Dog", "Cat", "other"], ["cat", "dog", "fish"]),
        (build_irma_schemes()[0], [1, 2, 10], ["1", "10", "2"]),
        (DIGITS, range(3), ["2", "0", "1"]),
    ],
)
def test_column_names_that_contradict_classes_are_rejected(scheme, columns, labels):
    with raises_problem("probability_column_mismatch", match=r"classes=probabilities\.columns"):
        require_column_order(pd.DataFrame(np.eye(3), columns=columns), labels, scheme)


@pytest.mark.parametrize(
    ("scheme", "columns", "labels"),
    [
        (PETS, ["dog", "cat", "fish"], ["dog", "cat", "fish"]),
        (PETS, ["p0", "p1", "p2"], ["dog", "cat", "fish"]),
        (DIGITS, range(3), ["1", "2", "3"]),
    ],
)
def test_other_column_names_are_read_by_position(scheme, columns, labels):
    frame = pd.DataFrame(np.eye(3), columns=columns)
    require_column_order(frame, labels, scheme)
    np.testing.assert_array_equal(validate_probabilities(frame, 3), np.eye(3))
