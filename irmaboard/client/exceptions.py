"""The client's errors other than invalid input."""

from collections.abc import Sequence

from irmaboard.evaluation.problems import ApplicationError, Problem


class ApiError(ApplicationError):
    """The site responded with an HTTP status other than success or 422.

    Attributes
    ----------
    status_code : int
        The HTTP status code, such as 401, 404, 429 or 503.
    problems : tuple of Problem
        The problems that the site reported, with their codes.
    """

    def __init__(self, problems: Sequence[Problem], more: int = 0, *, status_code: int = 0) -> None:
        super().__init__(problems, more)
        self.status_code = status_code


class TransportError(ApplicationError):
    """The site could not be reached, or its response was corrupt."""
