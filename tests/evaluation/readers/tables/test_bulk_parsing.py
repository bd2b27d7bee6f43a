"""The vectorized paths for long columns give the same values as the plain functions."""

import numpy as np
import pytest

from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.tables.numbers import parse_matrix
from irmaboard.evaluation.readers.tables.string_column import StringColumn


@pytest.mark.parametrize("number_format", ["{!r}", "{:.18e}", "{:.30f}", "{:.0f}"])
def test_long_column_equals_float(number_format):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-20, 20, 2000)
    cells = list(map(number_format.format, values.tolist()))
    assert parse_matrix([StringColumn.from_strings(cells)])[:, 0].tolist() == list(
        map(float, cells)
    )


@pytest.mark.parametrize("first_cells", [["0.0", "1.0"], ["0.1", "0.2", "0.3", "0.4"]], ids=len)
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (".5", 0.5),
        ("+1", 1),
        ("01", 1),
        ("1e999", np.inf),
        ("1,2", np.nan),
        ("", np.nan),
        ("true", np.nan),
        ("[1]", np.nan),
    ],
)
def test_unusual_cell_in_a_long_column(first_cells, cell, expected):
    values = parse_matrix([StringColumn.from_strings([*first_cells * 150, cell])])
    np.testing.assert_equal(values[-2:, 0], [float(first_cells[-1]), expected])


def test_identifiers_match_in_any_case_and_as_file_names():
    images = ImageIds(["ISIC_01", "isic-2"])
    assert images.find_indexes(["Isic-2", "isic_01"]).tolist() == [1, 0]
    assert images.find_indexes(["test/ISIC-2.jpg", "ISIC_1"]).tolist() == [1, -1]
