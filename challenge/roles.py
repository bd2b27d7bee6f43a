"""A user's role in a challenge, from which `policy` derives all permissions."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Exists, Model, QuerySet

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.prepared import (
    prepare_instances,
    prepare_values,
)
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Membership, Team

#: The user of a request.
Viewer = User | AnonymousUser
#: Passed in place of a user by commands that run on the server. It has an organizer's permissions.
OPERATOR = sentinel("OPERATOR")


@dataclass(frozen=True)
class Role:
    """A user's relation to one challenge. The default instance is an anonymous visitor."""

    user_id: int | None = None
    team: Team | None = None
    #: Whether the user has accepted the current version of the terms.
    has_accepted_terms: bool = False
    is_organizer: bool = False
    #: Whether this is an organizer viewing the pages as a participant without runs.
    is_preview: bool = False

    @property
    def team_id(self) -> int | None:
        return self.team.pk if self.team else None

    @property
    def is_participant(self) -> bool:
        """Whether the user is in an approved team and has accepted the terms, or is previewing."""
        return self.is_preview or bool(
            self.team and self.team.is_approved and self.has_accepted_terms
        )


def get_role(user: Viewer | OPERATOR, challenge: Challenge) -> Role:
    """Return the role of `user` in `challenge`. Anything but a User or OPERATOR is anonymous."""
    if not isinstance(user, User):
        return Role(is_organizer=user is OPERATOR)
    for membership in _select_membership(challenge.pk, user.pk):
        return _build_member_role(membership, challenge, bool(membership.is_organizer))
    return Role(user.pk, is_organizer=bool(_select_organizer_rows(challenge.pk, user.pk)))


def get_roles(user: Viewer, challenges: list[Challenge]) -> dict[int, Role]:
    """Return the role of `user` in each of `challenges`, by challenge id, in two queries."""
    if not isinstance(user, User):
        return {challenge.pk: Role() for challenge in challenges}
    organized_ids = set(user.organized.values_list("pk", flat=True))
    memberships = {
        membership.challenge_id: membership
        for membership in Membership.objects.filter(user=user).select_related("team")
    }
    return {
        challenge.pk: _build_member_role(membership, challenge, challenge.pk in organized_ids)
        if (membership := memberships.get(challenge.pk))
        else Role(user.pk, is_organizer=challenge.pk in organized_ids)
        for challenge in challenges
    }


def _build_member_role(membership: Membership, challenge: Challenge, is_organizer: bool) -> Role:
    has_accepted_terms = membership.terms_version == challenge.terms_version
    return Role(membership.user_id, membership.team, has_accepted_terms, is_organizer)


def _filter_organizer_rows(challenge_id: int, user_id: int) -> QuerySet[Model]:
    return Challenge.organizers.through.objects.filter(challenge=challenge_id, user=user_id)


_select_organizer_rows = prepare_values("pk")(_filter_organizer_rows)


@prepare_instances(related=["team"], annotations=["is_organizer"])
def _select_membership(challenge_id: int, user_id: int) -> QuerySet[Any]:
    memberships = Membership.objects.filter(challenge=challenge_id, user=user_id)
    return memberships.annotate(is_organizer=Exists(_filter_organizer_rows(challenge_id, user_id)))
