"""Queries for teams, invitations, accepted terms and notices."""

from allauth.account.models import EmailAddress
from django.db.models import Exists, Model, OuterRef, Prefetch, QuerySet
from django.db.models.functions import Lower

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import USERNAME_PREFIX, find_user_or_none
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.core.prepared import (
    prepare_instances,
    prepare_values,
)
from irmaboard.challenge.core.search import build_search_filter, clean_search_text
from irmaboard.challenge.roles import Role
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Acceptance, Invitation, Membership, Notice, Team
from irmaboard.evaluation.problems import InputError, quote_value

_USER_FIELDS = ("user__username", "user__email", "user__emailaddress__email")


def get_team(challenge: Challenge, name: str) -> Team:
    """Return the participants' team called `name`, or raise NotFoundError."""
    teams = challenge.teams.filter(is_baseline=False, name=name)
    if not name.isprintable() or (team := teams.first()) is None:
        raise NotFoundError.from_message(
            f"There is no team {quote_value(name)}.", code="team_not_found"
        )
    return team


def get_inviting_team(challenge: Challenge, name: str, *, invitee: User) -> Team:
    """Return the team called `name`. Raise NotFoundError unless it has invited `invitee`."""
    team = get_team(challenge, name)
    if not team.invited.filter(pk=invitee.pk).exclude(membership__team=team).exists():
        raise NotFoundError.from_message(
            f"The team {quote_value(name)} has not invited you.", code="team_invitation_not_found"
        )
    return team


def get_user_by_username(username: str) -> User:
    """Return the user with `username`, or raise InputError.

    Email addresses are not matched, since that would disclose their owners to participants.
    """
    if user := find_user_or_none(f"{USERNAME_PREFIX}{username}"):
        return user
    raise InputError.from_message(
        f"There is no user {quote_value(username)}. Enter a username.", code="user_not_found"
    )


def list_member_usernames(team: Team) -> list[str]:
    """Return the usernames of the members of `team`, sorted."""
    return sorted(team.memberships.values_list("user__username", flat=True))


def is_pending_solo_team(team: Team) -> bool:
    """Return whether inviting one member would approve `team`: an invitation admits one person."""
    return not team.is_approved and team.memberships.count() == 1


def list_teams(challenge: Challenge, search: str = "") -> QuerySet[Team]:
    """Return the teams whose name, or a member's username or address, contains `search`.

    Unapproved teams come first.
    """
    teams = challenge.teams.filter(is_baseline=False).order_by("is_approved", "pk")
    member_fields = (f"memberships__{field}" for field in _USER_FIELDS)
    teams = _filter_by_text(teams, search, "name", *member_fields)
    addresses = EmailAddress.objects.filter(user=OuterRef("user"), verified=True)
    memberships = Membership.objects.select_related("user").annotate(
        has_verified_email=Exists(addresses.filter(email=Lower(OuterRef("user__email"))))
    )
    return teams.prefetch_related(
        Prefetch("memberships", memberships.order_by("pk")), "extra_quotas__phase"
    )


def list_invitations(challenge: Challenge, search: str = "") -> QuerySet[Invitation]:
    """Return the open invitations whose username or address contains `search`."""
    invitations = challenge.invitations.select_related("user", "enrollment").order_by("pk")
    invitations = invitations.prefetch_related("claimants")
    return _filter_by_text(invitations, search, "email", "enrollment__identifier", *_USER_FIELDS)


def list_acceptances(challenge: Challenge, search: str = "") -> QuerySet[Acceptance]:
    """Return the acceptances by users whose username or address contains `search`."""
    acceptances = challenge.acceptances.select_related("user").order_by("pk")
    return _filter_by_text(acceptances, search, *_USER_FIELDS)


def _filter_by_text[M: Model](queryset: QuerySet[M], search: str, *fields: str) -> QuerySet[M]:
    text = clean_search_text(search)
    return queryset.filter(build_search_filter(text, *fields)).distinct() if text else queryset


@prepare_instances()
def list_notices(challenge_id: int, user_id: int) -> QuerySet[Notice]:
    """Return the user's undismissed notices in the challenge, oldest first."""
    return Notice.objects.filter(challenge=challenge_id, user=user_id).order_by("pk")


@prepare_values("name")
def list_inviting_team_names(challenge_id: int, user_id: int) -> QuerySet[Team]:
    """Return the names of the teams that have invited the user, sorted."""
    teams = Team.objects.filter(challenge=challenge_id, invited=user_id)
    return teams.order_by("name")


def list_notice_texts(challenge: Challenge, role: Role) -> list[str]:
    """Return the notices and team invitations of the user with `role`, as plain text."""
    if role.user_id is None:
        return []
    team_names = list_inviting_team_names(challenge.pk, role.user_id) if role.is_participant else []
    return [
        *(notice.text for notice in list_notices(challenge.pk, role.user_id)),
        *(f"The team {name} invites you to join it. Answer under Team." for name in team_names),
    ]
