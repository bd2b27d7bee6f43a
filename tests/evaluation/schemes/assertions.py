"""Assertions on the errors of label parsers."""

import pytest

from irmaboard.evaluation.schemes.base import LabelError


def assert_label_error(parse, cell, code, expected_text):
    """Assert that `parse(cell)` raises a LabelError with `code` that contains `expected_text`."""
    with pytest.raises(LabelError) as error:
        parse(cell)
    assert error.value.code == code, error.value
    assert expected_text in str(error.value), error.value
