"""Registration of a participant in a challenge."""

from collections.abc import Mapping

from django.urls import reverse

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import PermissionDeniedError
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.questions.services import save_registration_answers
from irmaboard.challenge.roles import Role, get_role
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Membership, Team
from irmaboard.challenge.teams.selectors import is_pending_solo_team
from irmaboard.challenge.teams.services.approval import mark_approved
from irmaboard.challenge.teams.services.membership import create_solo_team
from irmaboard.challenge.teams.services.redemption import record_claim, redeem_invitations
from irmaboard.evaluation.problems import InputError


def join_challenge(
    challenge: Challenge,
    user: User,
    *,
    accept_terms: bool,
    terms_version: int | None = None,
    invitation_code: str = "",
    answers: Mapping[str, object] | None = None,
) -> Team:
    """Add `user` to `challenge` in a solo team, and return their team.

    Joining again accepts changed terms, and redeems an invitation if the request is pending.
    `terms_version`, if given, is the version that the user read, and must be the current one.
    `answers` are those to the registration questions, by key.
    """
    if not accept_terms:
        raise InputError.from_message(
            "To join, accept the challenge's terms.", code="terms_not_accepted"
        )
    with lock_challenge(challenge):
        challenge.refresh_from_db()
        if not challenge.is_published:
            raise PermissionDeniedError.from_message(
                "The challenge is a draft. Publish it first.", code="challenge_not_published"
            )
        if terms_version not in (None, challenge.terms_version):
            raise InputError.from_message(
                "The terms changed while you were reading. Read them again.",
                code="terms_version_outdated",
            )
        role = get_role(user, challenge)
        team = role.team or _create_initial_team(user, challenge, role, invitation_code)
        save_registration_answers(challenge, user, answers or {}, is_new_member=not role.team)
        if not role.has_accepted_terms:
            version = challenge.terms_version
            defaults = {"team": team, "terms_version": version}
            Membership.objects.update_or_create(challenge=challenge, user=user, defaults=defaults)
            challenge.acceptances.create(user=user, version=version, terms=challenge.terms)
        if role.team and (team.is_approved or is_pending_solo_team(team)):
            if redeem_invitations(challenge, user, invitation_code, is_approved=team.is_approved):
                mark_approved(team)
            record_claim(challenge, user, invitation_code)
    return team


def _create_initial_team(
    user: User, challenge: Challenge, role: Role, invitation_code: str
) -> Team:
    """Create the solo team of a new participant, consuming their invitations.

    Another person's invitation only permits a request. If the team needs approval, the organizers
    are notified.
    """
    is_invited = redeem_invitations(challenge, user, invitation_code) or role.is_organizer
    is_claimant = record_claim(challenge, user, invitation_code)
    if not (is_invited or is_claimant) and challenge.registration == "invitation":
        raise PermissionDeniedError.from_message(
            "This challenge is by invitation. Follow the link in yours; it works once.",
            code="invitation_required",
        )
    was_declined = bool(challenge.rejections.filter(user=user).delete()[0])
    challenge.notices.filter(user=user).delete()
    is_preapproved = not was_declined and (
        challenge.registration == "open"
        or (challenge.registration == "approval" and user.is_vouched_for)
    )
    team = create_solo_team(challenge, user, is_approved=is_invited or is_preapproved)
    if not team.is_approved:
        path, text = reverse("teams", args=[challenge.slug]), f"{user.username} asks to take part."
        enqueue_email(challenge, challenge.organizers.all(), "A request to join", text, path)
    return team
