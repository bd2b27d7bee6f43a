"""Default input limits, and their environment variables."""

import pytest

from irmaboard.evaluation.limits import Limits
from tests.evaluation.run_files import assert_problem, capture_input_error

LIMIT_NAMES = ["upload_mb", "unpacked_mb", "members", "rows", "columns", "cells", "megapixels"]


def test_default_limits():
    limits = Limits()
    assert (limits.upload_mb, limits.unpacked_mb, limits.members) == (128, 512, 64)
    assert (limits.rows, limits.megapixels) == (2_000_000, 100)


@pytest.mark.parametrize("name", LIMIT_NAMES)
def test_environment_variable_sets_limit(monkeypatch, name):
    monkeypatch.setenv(f"IRMABOARD_MAX_{name.upper()}", "7")
    assert getattr(Limits.from_environment(), name) == 7


@pytest.mark.parametrize("name", LIMIT_NAMES)
def test_non_integer_limit_is_rejected(monkeypatch, name):
    monkeypatch.setenv(variable := f"IRMABOARD_MAX_{name.upper()}", "7 MB")
    error = capture_input_error(reader=Limits.from_environment)
    assert_problem(error, "invalid_setting", variable, "'7 MB'")
