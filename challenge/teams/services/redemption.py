"""Redemption of invitations. The caller holds the challenge lock."""

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.enrollments import claim_enrollment
from irmaboard.challenge.teams.invitations import (
    find_invitation_by_code,
    find_verified_owner,
    list_user_invitations,
)
from irmaboard.challenge.teams.models import Enrollment


def redeem_invitations(
    challenge: Challenge, user: User, code: str, *, is_approved: bool = False
) -> bool:
    """Consume the invitations of `user`, link their enrollment, and return whether they had any.

    A user who `is_approved` needs no admission, and consumes only the invitation of an enrollment.
    """
    invitations = list_user_invitations(challenge, user, code).order_by("pk")
    if is_approved:
        invitations = invitations.exclude(enrollment=None)
    is_invited = False
    for invitation in invitations:
        if (enrollment := invitation.enrollment) and enrollment.user_id is None:
            if challenge.enrollments.filter(user=user).exists():
                continue
            is_verified = find_verified_owner(enrollment.identifier) == user
            evidence = Enrollment.Evidence.ADDRESS if is_verified else Enrollment.Evidence.LINK
            claim_enrollment(enrollment, user, evidence)
        invitation.delete()
        is_invited = True
    return is_invited


def record_claim(challenge: Challenge, user: User, code: str) -> bool:
    """Record that `user` presented the `code` of another person's invitation, which stays valid.

    Call it after `redeem_invitations`. Returns False if `code` is that of no open invitation.
    """
    invitation = find_invitation_by_code(challenge.slug, code)
    if invitation is None or not invitation.is_personal:
        return False
    invitation.claimants.add(user)
    return True


def assign_invitation(challenge: Challenge, user: User, code: str) -> None:
    """Give the invitation with `code` to `user`, whose account was created through its link.

    Raises ConflictError if it has been used or revoked.
    """
    invitation = find_invitation_by_code(challenge.slug, code)
    if invitation is None:
        raise ConflictError.from_message(
            "Your account is created, but the invitation has just been used or revoked. Tell the "
            "organizers your username.",
            code="invitation_not_found",
        )
    invitation.user = user
    invitation.save(update_fields=["user"])
    if invitation.enrollment:
        claim_enrollment(invitation.enrollment, user, Enrollment.Evidence.LINK)
