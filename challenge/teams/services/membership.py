"""Operations on a team's name and members.

Each participant is admitted individually, and a team can invite only admitted participants, so it
cannot bypass the organizers' approval. The caller holds the challenge lock.
"""

from itertools import count

from django.urls import reverse

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.core.search import build_equality_filter
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.roles import get_role
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Team, TeamChange
from irmaboard.evaluation.problems import InputError, quote_value


def create_solo_team(challenge: Challenge, user: User, *, is_approved: bool) -> Team:
    """Create a team named after `user`. The caller adds the membership."""
    name = generate_unique_name(challenge, user.username)
    return challenge.teams.create(name=name, founder=user, is_approved=is_approved)


def generate_unique_name(challenge: Challenge, base_name: str) -> str:
    """Return `base_name`, with a numeric suffix if a participant's team already has that name."""
    teams = challenge.teams.filter(is_baseline=False)
    names = (f"{base_name} {suffix}" if suffix > 1 else base_name for suffix in count(1))
    return next(
        name for name in names if not teams.filter(build_equality_filter(name, "name")).exists()
    )


def delete_empty_team(team: Team) -> None:
    """Delete `team`, which has no members, unless it has runs or baselines on the boards."""
    team.invited.clear()
    if team.runs.exists() or team.baselines.exists():
        # An unapproved team would be listed as a request to join.
        Team.objects.filter(pk=team.pk).update(is_approved=True)
    else:
        team.delete()


def rename_team(team: Team, name: str) -> bool:
    """Rename `team` and return whether its name changed. Raise InputError if `name` is invalid."""
    if name == team.name:
        return False
    if not name.isprintable():
        raise InputError.from_message(
            f"The team name {quote_value(name)} contains non-printable characters. Remove them.",
            code="invalid_team_name",
        )
    if "(baseline)" in name.lower():
        raise InputError.from_message(
            "'(baseline)' is reserved for the site's baselines. Choose another name.",
            code="reserved_team_name",
        )
    other_teams = Team.objects.filter(challenge=team.challenge_id).exclude(pk=team.pk)
    if other_teams.filter(build_equality_filter(name, "name")).exists():
        raise InputError.from_message(
            f"There is already a team {quote_value(name)}. Choose another name.",
            code="duplicate_team_name",
        )
    team.name = name
    team.save()
    return True


def invite_teammate(challenge: Challenge, team: Team, *, invitee: User, inviter: User) -> bool:
    """Invite `invitee` to `team`, and return whether the invitation is new.

    Raises InputError if `invitee` is already a member or not a participant, or if `team` is full.
    """
    invitee_role = get_role(invitee, challenge)
    if invitee_role.team == team:
        raise InputError.from_message(
            f"{invitee.username} is already in your team.", code="already_team_member"
        )
    if not invitee_role.is_participant:
        raise InputError.from_message(
            f"{invitee.username} must first join the challenge, and be approved.",
            code="invitee_not_participant",
        )
    require_team_capacity(challenge, team)
    if team.invited.filter(pk=invitee.pk).exists():
        return False
    team.invited.add(invitee)
    text = f"{inviter.username} invites you to the team {team.name}."
    enqueue_email(
        challenge, [invitee], "A team invites you", text, reverse("team", args=[challenge.slug])
    )
    return True


def delete_team_invitation(team: Team, invitee: User) -> None:
    """Delete the invitation of `invitee` to `team`. Raise NotFoundError if there is none."""
    if not team.invited.filter(pk=invitee.pk).exists():
        raise NotFoundError.from_message(
            f"{invitee.username} has no pending invitation from the team {team.name}.",
            code="team_invitation_not_found",
        )
    team.invited.remove(invitee)


def leave_team(challenge: Challenge, team: Team, user: User) -> Team:
    """Move `user` from `team` to a new solo team, and return that. The runs stay with `team`."""
    if team.memberships.count() == 1:
        raise InputError.from_message("You are your team's only member.", code="only_team_member")
    solo_team = create_solo_team(challenge, user, is_approved=True)
    move_membership(user, team, solo_team)
    enqueue_email(
        challenge, list_team_members(team), "A teammate left", f"{user.username} left your team."
    )
    return solo_team


def move_membership(user: User, source: Team, target: Team) -> None:
    """Move `user` from `source` to `target`, and record the change for `get_phase_team_ids`."""
    source.memberships.filter(user=user).update(team=target)
    TeamChange.objects.create(challenge_id=source.challenge_id, user=user, source=source)


def require_team_capacity(challenge: Challenge, team: Team) -> None:
    """Raise InputError if `team` already has `challenge.team_size` members."""
    if team.memberships.count() >= challenge.team_size:
        raise InputError.from_message(
            f"{team.name} is full: the maximum team size is {challenge.team_size}.",
            code="team_full",
        )
