"""The team for which each user took part in a phase."""

from collections import defaultdict

from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.teams.models import Membership, TeamChange


def get_phase_team_ids(phase: Phase) -> dict[int, int | None]:
    """Return each member's team id at their deadline of `phase`, by user id.

    A later change of team thus neither gains nor loses a result. The value is None if that team
    had no runs and has been deleted.
    """
    memberships = Membership.objects.filter(challenge=phase.challenge_id)
    team_ids: dict[int, int | None] = dict(memberships.values_list("user", "team"))
    changes = list(TeamChange.objects.filter(challenge=phase.challenge_id).order_by("-pk"))
    # Release 0.1 recorded no changes, but a merged team keeps its runs in a closed phase.
    merged_runs = Run.objects.filter(phase=phase, team__successor__isnull=False).exclude(
        submitted_by__in={change.user_id for change in changes}
    )
    for user_id, team_id, successor_id in merged_runs.values_list(
        "submitted_by", "team", "team__successor"
    ):
        if team_ids.get(user_id) == successor_id:
            team_ids[user_id] = team_id
    for change in changes:
        target_id = team_ids.get(change.user_id)  # The changes are undone from the latest.
        if all(phase.has_closed(change.at, team_id) for team_id in (change.source_id, target_id)):
            team_ids[change.user_id] = change.source_id
    return team_ids


def get_phase_usernames(phase: Phase) -> dict[int | None, list[str]]:
    """Return the sorted usernames of each team of `get_phase_team_ids`, by team id."""
    team_ids, usernames = get_phase_team_ids(phase), defaultdict(list)
    memberships = Membership.objects.filter(challenge=phase.challenge_id).order_by("user__username")
    for user_id, username in memberships.values_list("user", "user__username"):
        usernames[team_ids.get(user_id)].append(username)
    return usernames
