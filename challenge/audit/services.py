"""Creation of audit log entries."""

from collections.abc import Mapping

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.models import Challenge

#: Stored actor of a scheduled action that a worker performs. No username contains a space.
SITE_ACTOR = "the site"
_OPERATOR_ACTOR = "operator"


def create_audit_entry(
    challenge: Challenge,
    user: User | OPERATOR | str,
    action: str,
    summary: str,
    details: Mapping[str, object] | None = None,
) -> None:
    """Add an entry to the audit log of `challenge`. Call it in the transaction of the action.

    `user` is a user, OPERATOR for a command on the server, or SITE_ACTOR. `action` is a stable
    name, and `summary` is the sentence that the log displays.
    """
    Entry.objects.create(
        challenge=challenge,
        user=user if isinstance(user, User) else None,
        actor=_OPERATOR_ACTOR if user is OPERATOR else str(user),
        action=action,
        summary=summary,
        details=details or {},
    )
