"""Changes to the class list. Except for `enroll_class`, the caller holds the challenge lock."""

from collections.abc import Mapping, Sequence

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.courses.models import ClassList, GradeReference
from irmaboard.challenge.courses.reader import ParsedList
from irmaboard.challenge.courses.selectors import (
    EnrollmentPlan,
    group_members_by_identifier,
    plan_enrollment,
)
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.roles import OPERATOR, get_role
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.teams.enrollments import link_account
from irmaboard.challenge.teams.invitations import build_invitation_path, find_verified_owner
from irmaboard.challenge.teams.models import Enrollment, Invitation
from irmaboard.challenge.teams.selectors import is_pending_solo_team
from irmaboard.challenge.teams.services.approval import approve_team
from irmaboard.challenge.teams.services.invitations import create_invitation, require_published
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.evaluation.problems import InputError


def enroll_class(
    challenge: Challenge, parsed: ParsedList, *, actor: User | OPERATOR, expected_digest: str = ""
) -> EnrollmentPlan:
    """Store the people of `parsed`, invite the new ones, and return the changes.

    Raises ConflictError if `expected_digest`, that of a preview, is not the plan's digest.
    """
    with lock_challenge(challenge):
        challenge.refresh_from_db()
        require_published(challenge)
        plan = plan_enrollment(challenge, parsed)
        if expected_digest and expected_digest != plan.digest:
            raise ConflictError.from_message(
                "Nothing was done: the class list has changed since this preview. Review it again.",
                code="stale_page",
            )
        header = {"columns": parsed.columns, "identifier_column": parsed.identifier_column}
        ClassList.objects.update_or_create(challenge=challenge, defaults=header)
        challenge.enrollments.update(is_listed=False)
        members = group_members_by_identifier(challenge)
        for index, person in enumerate(parsed.people):
            fields = {"name": person.name, "cells": person.cells, "row_index": index}
            enrollment, is_new = challenge.enrollments.update_or_create(
                identifier=person.identifier, defaults=fields | {"is_listed": True}
            )
            if enrollment.user_id is None:
                _link_known_account(enrollment, members)
            if is_new:
                _admit_person(enrollment)
        create_audit_entry(challenge, actor, "enroll", f"A class list is read: {plan.summary}.")
    return plan


def renew_invitation(enrollment: Enrollment) -> None:
    """Replace the invitation of `enrollment` by a new one, and email it."""
    if enrollment.user and get_role(enrollment.user, enrollment.challenge).team:
        raise InputError.from_message(
            f"{enrollment.label} has joined as {enrollment.user.username}. If that is the wrong "
            "account, unlink it.",
            code="enrollment_already_joined",
        )
    Invitation.objects.filter(enrollment=enrollment).delete()
    _admit_person(enrollment)


def assign_account(enrollment: Enrollment, user: User) -> None:
    """Link `user` to `enrollment` in place of any other account, and admit them."""
    other_rows = enrollment.challenge.enrollments.exclude(pk=enrollment.pk)
    if other := other_rows.filter(user=user).first():
        raise InputError.from_message(
            f"{user.username} is the account of {other.label}. Unlink it there first.",
            code="account_already_linked",
        )
    if enrollment.user and enrollment.user != user:
        _detach_account(enrollment, enrollment.user)
    enrollment.unlinked_users.remove(user)
    link_account(enrollment, user, Enrollment.Evidence.ORGANIZER)
    Invitation.objects.filter(enrollment=enrollment).delete()
    _admit_person(enrollment)


def unlink_account(enrollment: Enrollment) -> User:
    """Unlink and return the account of `enrollment`, and issue a new personal link."""
    if (user := enrollment.user) is None:
        raise InputError.from_message(
            f"{enrollment.label} has no account.", code="enrollment_not_linked"
        )
    _detach_account(enrollment, user)
    renew_invitation(enrollment)
    return user


def set_grade_reference(phase: Phase, team_id: int | None) -> bool:
    """Store the reference of `phase`, None for the default, and return whether it changed."""
    stored = GradeReference.objects.filter(phase=phase)
    if stored.values_list("team", flat=True).first() == team_id:
        return False
    stored.delete()
    if team_id:
        GradeReference.objects.create(phase=phase, team_id=team_id)
    return True


def _detach_account(enrollment: Enrollment, user: User) -> None:
    enrollment.unlinked_users.add(user)
    enrollment.user, enrollment.evidence, enrollment.linked_at = None, "", None
    enrollment.save()
    text = "The organizers unlinked your account from an entry in their class list."
    send_notice(enrollment.challenge, [user], "Your enrollment", text)


def _link_known_account(enrollment: Enrollment, members: Mapping[str, Sequence[User]]) -> None:
    """Link the account that the identifier of `enrollment` names, if there is one without a row.

    Anyone can register a username or an unverified address, so such a match links only an account
    that is already approved.
    """
    challenge, identifier = enrollment.challenge, enrollment.identifier
    if "@" in identifier:
        user, evidence = find_verified_owner(identifier), Enrollment.Evidence.ADDRESS
    else:
        user = User.objects.filter(username__iexact=identifier, is_vouched_for=True).first()
        evidence = Enrollment.Evidence.OPERATOR
    if user is None and len(matches := members.get(identifier, [])) == 1:
        team = get_role(matches[0], challenge).team
        user, evidence = (
            matches[0] if team and team.is_approved else None,
            Enrollment.Evidence.MATCH,
        )
    if user is None or enrollment.unlinked_users.contains(user):
        return
    if challenge.enrollments.filter(user=user).exists():
        return
    link_account(enrollment, user, evidence)
    invitations = Invitation.objects.filter(enrollment=enrollment)
    team = get_role(user, challenge).team
    if team and team.is_approved:
        invitations.delete()
    else:
        invitations.update(user=user)


def _admit_person(enrollment: Enrollment) -> None:
    """Approve the pending request of the account of `enrollment`, or else invite the person.

    An open invitation to the same person is reused, and is not emailed again.
    """
    challenge, user = enrollment.challenge, enrollment.user
    if user and (team := get_role(user, challenge).team):
        if is_pending_solo_team(team):
            approve_team(team)
        return
    address = enrollment.identifier if "@" in enrollment.identifier else ""
    lookup = {"user": user} if user else {"email__iexact": address, "user": None}
    existing = challenge.invitations.filter(enrollment=None, **lookup).first()
    if existing and (user or address):
        existing.enrollment, existing.is_personal = enrollment, True
        existing.save()
        return
    invitation = create_invitation(challenge, enrollment=enrollment, user=user, email=address)
    text = "You are enrolled in this challenge. This invitation is personal: do not forward it."
    path = build_invitation_path(invitation)
    enqueue_email(challenge, [address or user or ""], "Your invitation", text, path)
