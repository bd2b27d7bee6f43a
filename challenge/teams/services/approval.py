"""Organizers' decisions on a team's participation. The caller holds the challenge lock."""

from django.urls import reverse

from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.teams.invitations import list_user_invitations
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.services.membership import delete_empty_team
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.evaluation.problems import InputError

#: Stored in `Notice.subject`, by which a later approval finds the notices to delete.
_REVOCATION_SUBJECT = "Your approval is revoked"


def approve_team(team: Team) -> bool:
    """Approve `team` and email its members. Return False if it was already approved."""
    if team.is_approved:
        return False
    mark_approved(team)
    path = reverse("data", args=[team.challenge.slug])
    enqueue_email(
        team.challenge,
        list_team_members(team),
        "You are approved",
        "You can now get the data.",
        path,
    )
    return True


def mark_approved(team: Team) -> None:
    """Approve `team`, and delete its members' notices about an earlier revocation."""
    team.is_approved = True
    team.save(update_fields=["is_approved"])
    team.challenge.notices.filter(
        user__in=list_team_members(team), subject=_REVOCATION_SUBJECT
    ).delete()


def revoke_approval(team: Team) -> bool:
    """Revoke the approval of `team` and notify its members. Return False if it had none.

    The members' invitations to the challenge are deleted, since one would restore the approval.
    """
    if not team.is_approved:
        return False
    if not team.memberships.exists():
        raise InputError.from_message(
            f"{team.name} has no members. You can disqualify its runs.", code="team_has_no_members"
        )
    team.is_approved = False
    team.save(update_fields=["is_approved"])
    team.invited.clear()
    for member in list_team_members(team):
        list_user_invitations(team.challenge, member).delete()
    text = "The organizers revoked your team's approval. You cannot download data or submit runs."
    send_notice(team.challenge, list_team_members(team), _REVOCATION_SUBJECT, text)
    return True


def decline_team(team: Team) -> None:
    """Remove and notify the members of the unapproved `team`, and delete it unless it has runs.

    Each member gets a `Rejection`, so their next request needs approval.
    """
    if team.is_approved:
        raise InputError.from_message(
            f"{team.name} is already approved. Revoke its approval first.",
            code="team_already_approved",
        )
    challenge, users = team.challenge, list(list_team_members(team))
    challenge.notices.filter(user__in=users).delete()
    for user in users:
        challenge.rejections.create(user=user)
        list_user_invitations(challenge, user).delete()
    send_notice(challenge, users, "Your request", "The organizers declined your request.")
    team.memberships.all().delete()
    delete_empty_team(team)
