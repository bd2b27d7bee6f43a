"""Organizers' invitations to a challenge. The caller holds the challenge lock."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto

from irmaboard.challenge.accounts.addresses import is_email_address
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import find_user_or_none
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.roles import get_role
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.invitations import build_invitation_path, find_verified_owner
from irmaboard.challenge.teams.models import Invitation
from irmaboard.challenge.teams.selectors import is_pending_solo_team
from irmaboard.challenge.teams.services.approval import approve_team
from irmaboard.evaluation.problems import InputError, quote_value


class InvitationOutcome(Enum):
    """The effect of inviting one person."""

    CREATED = auto()
    RESENT = auto()
    REQUEST_APPROVED = auto()
    ALREADY_APPROVED = auto()


def invite_participants(
    challenge: Challenge, entries: Iterable[str], *, inviter: User
) -> dict[InvitationOutcome, list[str]]:
    """Invite each of `entries`, and return their usernames and addresses by outcome.

    An entry is a username, an email address, or `Name <address>` as email clients copy it.
    """
    require_published(challenge)
    identifiers = [entry.rpartition("<")[2].removesuffix(">").strip() for entry in entries]
    identifier_by_invitee = {_resolve_invitee(identifier): identifier for identifier in identifiers}
    identifiers_by_outcome = defaultdict(list)
    for invitee, identifier in identifier_by_invitee.items():
        identifiers_by_outcome[_invite_person(challenge, invitee, inviter)].append(identifier)
    return dict(identifiers_by_outcome)


def require_published(challenge: Challenge) -> None:
    """Raise InputError if `challenge` is a draft, which nobody can be invited to."""
    if not challenge.is_published:
        raise InputError.from_message(
            "Publish the challenge first: only organizers can open a draft.",
            code="challenge_not_published",
        )


def create_invitation(challenge: Challenge, **fields: object) -> Invitation:
    """Create a personal invitation with a new code and the model fields `fields`."""
    return challenge.invitations.create(code=secrets.token_hex(16), is_personal=True, **fields)


def revoke_invitation(challenge: Challenge, invitation_id: int) -> None:
    """Delete an unused invitation. Raise NotFoundError if `challenge` does not have it."""
    if not challenge.invitations.filter(pk=invitation_id).delete()[0]:
        raise NotFoundError.from_message(
            f"There is no invitation {invitation_id}. It may have been used.",
            code="invitation_not_found",
        )


def _resolve_invitee(identifier: str) -> User | str:
    """Return the user that `identifier` names, or the address if no account has verified it.

    An address is never compared with usernames, since anyone can register it as a username.
    """
    if is_email_address(identifier):
        return find_verified_owner(identifier) or identifier.lower()
    if user := find_user_or_none(identifier):
        return user
    raise InputError.from_message(
        f"{quote_value(identifier)} is neither a user nor an email address.", code="user_not_found"
    )


def _invite_person(challenge: Challenge, invitee: User | str, inviter: User) -> InvitationOutcome:
    """Invite a user or an email address. A user's pending request is approved instead."""
    if isinstance(invitee, User) and (team := get_role(invitee, challenge).team):
        if team.is_approved:
            return InvitationOutcome.ALREADY_APPROVED
        if not is_pending_solo_team(team):
            raise InputError.from_message(
                f"{invitee.username} is in the team {team.name}. Approve the team.",
                code="invitee_in_unapproved_team",
            )
        approve_team(team)
        return InvitationOutcome.REQUEST_APPROVED
    lookup = {"user": invitee} if isinstance(invitee, User) else {"email__iexact": invitee}
    invitation = challenge.invitations.filter(**lookup).first()
    outcome = InvitationOutcome.RESENT if invitation else InvitationOutcome.CREATED
    if invitation is None:
        field = "user" if isinstance(invitee, User) else "email"
        invitation = create_invitation(challenge, **{field: invitee})
    if isinstance(invitee, User):
        challenge.notices.filter(user=invitee).delete()  # A notice of a declined request is stale.
    text = f"{inviter.username} invites you to take part."
    enqueue_email(challenge, [invitee], "An invitation", text, build_invitation_path(invitation))
    return outcome
