"""The cost table of a scheme."""

import pytest

from tests.helpers.errors import raises_problem
from tests.helpers.manifests import read_dataset

TRUTH = {"truth.csv": "image,label\n1,edible\n2,deadly\n"}
MATRIX = "true,edible,deadly\nedible,0,1\ndeadly,99.5,0\n"
EXPECTED = {"deadly": {"edible": 99.5}}


def read_costs(directory, matrix=MATRIX, **scheme):
    files, scheme = TRUTH | {"costs.csv": matrix}, {"costs": "costs.csv"} | scheme
    return read_dataset(directory, files, scheme=scheme).schemes[0].costs


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        ",deadly,edible\nedible,1,0\ndeadly,0,99.5\n",
        '"edible" "deadly"\n"edible" 0 1\n"deadly" 99.5 0\n',
        "Costs;;\r\n;Edible;Deadly\r\nEdible;0;1\r\nDeadly;99,5;0\r\n",
    ],
)
def test_matrix_has_true_classes_as_rows(tmp_path, matrix):
    assert read_costs(tmp_path, matrix) == EXPECTED


def test_inline_table_needs_only_the_exceptions(tmp_path):
    assert read_costs(tmp_path, costs={"Deadly": {"edible": 99.5, "deadly": 0}}) == EXPECTED


@pytest.mark.parametrize(
    ("matrix", "code"),
    [
        (MATRIX.replace("99.5", "-1"), "invalid_cost"),
        (MATRIX.replace("99.5", ""), "invalid_cost"),
        (MATRIX.replace("deadly,99.5", "toxic,99.5"), "unknown_cost_class"),
        (MATRIX + "deadly,1,0\n", "duplicate_cost_class"),
        ("true,edible,deadly\nedible,0,1\n", "incomplete_cost_matrix"),
        ("costs\n", "invalid_cost_matrix"),
    ],
)
def test_invalid_matrix_is_rejected(tmp_path, matrix, code):
    with raises_problem(code):
        read_costs(tmp_path, matrix)


@pytest.mark.parametrize("cost", [-1, float("inf"), float("nan")])
def test_invalid_inline_cost_is_rejected(tmp_path, cost):
    with raises_problem("invalid_cost"):
        read_costs(tmp_path, costs={"deadly": {"edible": cost}})


def test_multilabel_scheme_cannot_have_costs(tmp_path):
    with raises_problem("costs_not_supported"):
        read_costs(tmp_path, multilabel=True)
