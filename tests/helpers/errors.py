"""Assertions on problem codes, which stay the same when a message is reworded."""

import pytest

from irmaboard.evaluation.problems import ApplicationError


def get_problem_codes(source):
    """Return the problem codes of `source`: an ApplicationError, or an API error response."""
    if isinstance(source, ApplicationError):
        return [problem.code for problem in source.problems]
    return [problem["code"] for problem in source.json()["problems"]]


def raises_problem(code, error_class=ApplicationError, *, match=None):
    """Return a `pytest.raises` context that requires a problem with `code`.

    `match` is a regular expression for a value that the message must contain.
    """
    return pytest.raises(
        error_class, match=match, check=lambda error: code in get_problem_codes(error)
    )


def assert_error_response(response, status_code, code):
    """Assert that the API `response` has `status_code` and a problem with `code`."""
    assert response.status_code == status_code, response.content
    assert code in get_problem_codes(response), response.content
