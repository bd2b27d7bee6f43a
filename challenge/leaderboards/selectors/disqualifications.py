"""The disqualified runs that a board lists."""

from django.db.models import QuerySet

from irmaboard.challenge import policy
from irmaboard.challenge.core.prepared import prepare_values
from irmaboard.challenge.leaderboards.selectors.boards import Board
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.teams.models import Team


def list_disqualified_runs(board: Board) -> list[tuple[int, str, str]]:
    """Return the id, team name and reason of each disqualified run, as `board.role` sees them.

    Beside a pseudonym the reason is empty, since its text could identify the team.
    """
    role, challenge, rows = board.role, board.phase.challenge, []
    for run_id, reason, team_id, team_name, is_baseline in _select_runs(board.phase.pk):
        team = Team(pk=team_id, name=team_name, is_baseline=is_baseline)
        visible_reason = reason if policy.can_identify_team(role, challenge, team) else ""
        rows.append((run_id, policy.get_team_name(role, challenge, team), visible_reason))
    return rows


@prepare_values("pk", "exclusion_reason", "team", "team__name", "team__is_baseline")
def _select_runs(phase_id: int) -> QuerySet[Run]:
    runs = Run.objects.filter(phase=phase_id, exclusion=Run.Exclusion.DISQUALIFIED)
    # A late run that is not listed was never public.
    return runs.exclude(is_late=True, phase__list_late_runs=False).order_by("pk")
