"""The least-error rule, compared with an exhaustive search over all labels."""

from itertools import product

import numpy as np
import pytest

import irmaboard
from irmaboard.evaluation.irma.code_table import parse_custom_code_table
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.scores import SchemeErrors
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.helpers.errors import raises_problem

CODES = [
    "1121-127-700-500",
    "1121-127-700-400",
    "1123-211-500-000",
    "1121-230-961-700",
    "1121-120-942-700",
]

TABLE_TEXT = "* a\n[1]\n[11]\n[12]\n[111]\n[112]\n[2]\n[21]\n* b\n[1]\n[2]\n[21]\n"
CODE_SCHEME = CodeScheme("coded", parse_custom_code_table(TABLE_TEXT, ""), clutter="none")
TREE_SCHEME = TreeScheme("tree", ["a/b/c", "a/b/d", "a/e", "f/g", "f/h/i", "j"], clutter="-")
FLAT_SCHEME = FlatScheme("flat", "abcd")
#: A scheme, the classes that have a probability, and every valid prediction.
CASES = {
    "codes": (
        CODE_SCHEME,
        ["111-10", "112-21", "110-00", "120-20", "210-21", "200-10", "000-00", "none"],
        ["{}{}{}-{}{}".format(*steps) for steps in product("012*", repeat=5)] + ["none"],
    ),
    "tree": (
        TREE_SCHEME,
        ["a/b/c", "a/b/d", "a/b", "a", "f/h/i", "j", "-"],
        [*TREE_SCHEME.classes, "*", "-"],
    ),
    "flat": (FLAT_SCHEME, list("abc"), [*"abcd*"]),
}


def compute_cost_matrix(scheme, classes, candidates):
    truth, predicted = (list(column) for column in zip(*product(classes, candidates), strict=True))
    errors = SchemeErrors.from_labels(
        scheme, Labels.from_strings(truth), Labels.from_strings(predicted)
    ).image_errors
    return errors.reshape(len(classes), len(candidates))


@pytest.mark.parametrize("concentration", [0.1, 0.5, 3])
@pytest.mark.parametrize("case", CASES)
def test_predicted_label_minimizes_expected_error(case, concentration):
    scheme, classes, candidates = CASES[case]
    probabilities = np.random.default_rng(0).dirichlet([concentration] * len(classes), 300)
    expected_costs = probabilities @ compute_cost_matrix(scheme, classes, candidates)
    labels = irmaboard.least_error_labels(probabilities, classes, scheme)
    label_costs = expected_costs[np.arange(300), [candidates.index(label) for label in labels]]
    np.testing.assert_allclose(label_costs, expected_costs.min(axis=1), atol=1e-8)


def test_flat_scheme_predicts_a_class_from_probability_one_half():
    rows = [[0.49, 0.3, 0.21, 0], [0.5, 0.3, 0.2, 0]]
    assert irmaboard.least_error_labels(rows, [3, 4, 5, "C"], 2005) == ["*", "3"]


def test_probabilities_are_conditioned_on_not_clutter():
    assert irmaboard.least_error_labels([[0.2, 0.05, 0.05, 0.7]], [3, 4, 5, "C"], 2005) == ["3"]


def test_certain_code_is_predicted_without_wildcards():
    assert irmaboard.least_error_labels(np.eye(5), CODES) == CODES


def test_certain_inner_node_is_not_extended_to_a_leaf():
    assert irmaboard.least_error_labels([[1, 0]], ["a/b", "c"], TREE_SCHEME) == ["a/b"]


def test_columns_of_the_same_class_are_summed():
    assert irmaboard.least_error_labels([[0.3, 0.4, 0.3]], [7, 8, 7.0], "2006") == ["7"]


def test_empty_table_gives_no_labels():
    assert irmaboard.least_error_labels(np.zeros((0, 5)), CODES) == []


@pytest.mark.parametrize(
    ("rows", "classes", "code", "detail"),
    [
        ([0.5, 0.5], [1, 2], "invalid_probabilities_shape", r"\(2,\)"),
        ([[0.5, 0.5]], [1, 2, 3], "invalid_probabilities_shape", "3 classes"),
        ([[1, 0], [1, -1]], [1, 2], "invalid_probability_value", "Row 1 "),
        ([[np.nan, 1]], [1, 2], "invalid_probability_value", "Row 0 "),
        ([[0, 0]], [1, 2], "invalid_probability_value", "Row 0 "),
        ([["a", "b"]], [1, 2], "probabilities_not_numeric", None),
        ([[1, 0]], [0, 1], "unknown_class", "1 to 57"),
        ([[1, 0], [0.5, 0.4]], [1, 2], "invalid_probability_sum", "Row 1 .* 0.9,"),
        ([[60, 40]], [1, 2], "invalid_probability_sum", " 100,"),
    ],
)
def test_invalid_probabilities_or_classes_are_rejected(rows, classes, code, detail):
    with raises_problem(code, irmaboard.InputError, match=detail):
        irmaboard.least_error_labels(rows, classes, 2005)
