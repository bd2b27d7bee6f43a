"""The effect of a later deadline on late runs. The caller holds the challenge lock."""

from collections import defaultdict

from django.urls import reverse

from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.leaderboards.services import rebuild_standings
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.evaluation.problems import join_words


def promote_late_runs(phase: Phase) -> int:
    """Rank the late runs that precede their team's current deadline, and return their number.

    That is fair until the reveal, after which no deadline can change: such a run has had the same
    quota and feedback as any other. Each affected team is notified.
    """
    run_ids_by_team: dict[Team, list[int]] = defaultdict(list)
    late_runs = phase.runs.filter(is_late=True).select_related("team").defer("predictions")
    for run in late_runs.order_by("pk"):
        if not phase.has_closed(run.received_at, run.team_id):
            run_ids_by_team[run.team].append(run.pk)
    challenge = phase.challenge
    path = f"{reverse('runs', args=[challenge.slug])}?phase={phase.slug}"
    for team, run_ids in run_ids_by_team.items():
        phase.runs.filter(pk__in=run_ids).update(is_late=False)
        run_names = join_words([f"run {run_id}" for run_id in run_ids])
        text = (
            f"Your deadline in the phase {phase.slug} has moved, so {run_names} "
            f"{'is' if len(run_ids) == 1 else 'are'} no longer late."
        )
        send_notice(challenge, list_team_members(team), "Your late runs", text, path)
    if run_ids_by_team:
        rebuild_standings(phase, [team.pk for team in run_ids_by_team])
    return sum(map(len, run_ids_by_team.values()))
