"""The link between a row of the class list and an account. The caller holds the challenge lock."""

from django.utils import timezone

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.teams.models import Enrollment


def link_account(enrollment: Enrollment, user: User, evidence: Enrollment.Evidence) -> None:
    """Make `user`, who has no other row in the challenge, the account of `enrollment`."""
    enrollment.user, enrollment.evidence, enrollment.linked_at = user, evidence, timezone.now()
    enrollment.save(update_fields=["user", "evidence", "linked_at"])


def claim_enrollment(enrollment: Enrollment, user: User, evidence: Enrollment.Evidence) -> None:
    """Call `link_account` at the request of `user`, and record that in the audit log."""
    link_account(enrollment, user, evidence)
    summary = f"{user.username} is the account of {enrollment.identifier}: {evidence.label}."
    create_audit_entry(enrollment.challenge, user, "claim-enrollment", summary)
