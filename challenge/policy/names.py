"""Under which name a viewer sees a team."""

import base64
import hmac

from irmaboard.challenge.policy.runs import is_run_owner
from irmaboard.challenge.roles import Role
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Team


def is_shown_pseudonyms(role: Role, challenge: Challenge) -> bool:
    """Return whether `role` sees the results of other teams under pseudonyms."""
    is_pseudonymous = challenge.board_visibility == Challenge.BoardVisibility.PSEUDONYMOUS
    return is_pseudonymous and not role.is_organizer


def can_identify_team(role: Role, challenge: Challenge, team: Team) -> bool:
    """Return whether `role` may see the name of `team` beside its results.

    The same applies to the names, methods and links of its runs, which could identify it.
    """
    return not is_shown_pseudonyms(role, challenge) or team.is_baseline or role.team == team


def can_identify_run(role: Role, run: Run) -> bool:
    """As `can_identify_team`, for the team of `run`. The user who sent it knows whose it is."""
    return can_identify_team(role, run.phase.challenge, run.team) or is_run_owner(role, run)


def get_viewer_pseudonym(role: Role, challenge: Challenge) -> str | None:
    """Return the name under which others see the team of `role`, or None if that is its own."""
    if role.team is None or not is_shown_pseudonyms(Role(), challenge):
        return None
    return get_pseudonym(challenge, role.team.pk)


def get_team_name(role: Role, challenge: Challenge, team: Team) -> str:
    """Return the name under which `role` sees the results of `team`."""
    is_identified = can_identify_team(role, challenge, team)
    return team.name if is_identified else get_pseudonym(challenge, team.pk)


def get_pseudonym(challenge: Challenge, team_id: int) -> str:
    """Return the pseudonym of `team_id`, such as "Team K7QM-2XWD": 40 bits of a keyed hash."""
    digest = hmac.digest(challenge.pseudonym_key.bytes, str(team_id).encode(), "sha256")
    code = base64.b32encode(digest[:5]).decode()
    return f"Team {code[:4]}-{code[4:]}"
