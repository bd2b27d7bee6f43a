"""Errors other than invalid input, each with the HTTP status code of its response."""

from datetime import datetime

from irmaboard.evaluation.problems import ApplicationError, Problem


class AuthenticationError(ApplicationError):
    """The request has no valid API token."""

    status_code = 401


class PermissionDeniedError(ApplicationError):
    """The user's role does not permit the operation."""

    status_code = 403


class NotFoundError(ApplicationError):
    """The object does not exist, or the user may not know that it exists."""

    status_code = 404


class MethodNotAllowedError(ApplicationError):
    """The route does not accept the request's HTTP method."""

    status_code = 405


class ConflictError(ApplicationError):
    """The request was based on a state that has since changed."""

    status_code = 409


class ConfirmationRequiredError(ApplicationError):
    """The request succeeds if it is repeated with `confirm` set to `confirmation`."""

    status_code = 409

    def __init__(self, warning: str, *, confirmation: str) -> None:
        super().__init__([Problem(warning, code="confirmation_required")])
        self.confirmation = confirmation


class PayloadTooLargeError(ApplicationError):
    """The request body exceeds a size limit."""

    status_code = 413


class ServiceUnavailableError(ApplicationError):
    """A transient failure prevented the operation, and the client can retry it."""

    status_code = 503


class RateLimitError(ApplicationError):
    """A quota or rate limit is exhausted until `retry_at`, or permanently if that is None."""

    status_code = 429

    def __init__(self, message: str, *, retry_at: datetime | None, code: str) -> None:
        super().__init__([Problem(message, code=code)])
        self.retry_at = retry_at


def get_status_code(error: ApplicationError) -> int:
    """Return the HTTP status code for `error`. Invalid input is 422."""
    return getattr(error, "status_code", 422)
