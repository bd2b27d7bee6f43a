"""Confirmation of a destructive operation, bound to the warning that the user read."""

import hashlib
from collections.abc import Collection

from irmaboard.challenge.core.exceptions import ConfirmationRequiredError

#: The query parameter of the API, and the hidden field of a page, that carries confirmations.
CONFIRM_PARAMETER = "confirm"
#: Confirms every warning. For API clients that do not need to read the warning first.
CONFIRM_ALL = "true"


def require_confirmation(warning: str, confirmations: Collection[str]) -> None:
    """Raise ConfirmationRequiredError unless `confirmations` has the code of `warning`.

    The code is a digest of `warning`, so a changed warning needs a new confirmation.
    """
    code = hashlib.sha256(warning.encode()).hexdigest()[:16]
    if code not in confirmations and CONFIRM_ALL not in confirmations:
        codes = ",".join([*confirmations, code])
        raise ConfirmationRequiredError(warning, confirmation=codes)


def parse_confirmations(value: str) -> tuple[str, ...]:
    """Split the comma-separated `value` of CONFIRM_PARAMETER into codes."""
    return tuple(code for code in value.lower().split(",") if code.isalnum())
