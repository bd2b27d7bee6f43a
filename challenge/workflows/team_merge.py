"""Moves a participant to another team, with their runs, baselines and quota usage.

A team merge occurs when a team's last member moves. The caller holds the challenge lock.
"""

from collections.abc import Sequence
from datetime import datetime

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import list_team_members
from irmaboard.challenge.leaderboards.services import rebuild_standings
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.runs.quota import get_charged_run_times, list_final_runs, list_usage_times
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.services.membership import (
    delete_empty_team,
    move_membership,
    require_team_capacity,
)
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.challenge.workflows.team_merge_limits import validate_deadlines, validate_merged_team


def accept_team_invitation(
    context: ChallengeContext, *, user: User, target: Team, now: datetime
) -> None:
    """Move `user`, whose role is `context.role`, to `target`, which has invited them.

    The ranking of a closed phase does not change. Must run in a transaction: if the combined team
    is over a limit, it raises InputError after writing.
    """
    source, challenge = policy.require_team(context.role), context.challenge
    require_team_capacity(challenge, target)
    enqueue_email(
        challenge, list_team_members(target), "A new teammate", f"{user.username} joined your team."
    )
    target.invited.remove(user)
    _move_member(user, source, target, context.phases, now)


def apply_team_merges(phase: Phase, *, successor: Team | None = None) -> None:
    """Move the runs of merged teams to their successors, when the closed `phase` reopens.

    `successor` is the only team for which it reopens, by an extension.
    """
    for source in phase.challenge.teams.select_related("successor"):
        if (target := source.successor) is None or successor not in (None, target):
            continue
        final_count = (
            list_final_runs(source, phase).count() + list_final_runs(target, phase).count()
        )
        if final_count > phase.final_runs:
            source.runs.filter(phase=phase).update(is_final=False)
            text = (
                f"The phase {phase.slug} is open again, and the runs of {source.name} have moved "
                f"to your team. They are no longer final runs: the limit is {phase.final_runs}."
            )
            send_notice(phase.challenge, list_team_members(target), "Your final runs", text)
        _move_runs(source, target, phase)


def _move_member(
    user: User, source: Team, target: Team, phases: Sequence[Phase], now: datetime
) -> None:
    previous_counts = {
        phase: max(len(list_usage_times(team, phase)) for team in (source, target))
        for phase in phases
    }
    is_merge = source.memberships.count() == 1
    for phase in phases:
        validate_deadlines(source, target, phase, is_merge=is_merge, now=now)
    move_membership(user, source, target)
    for phase in phases:
        if is_merge and not phase.has_closed(now, target.pk):
            _move_runs(source, target, phase)
        # Charge every member for all of the team's runs, so that leaving refunds no quota.
        run_ids = list(get_charged_run_times(target, phase))
        for member in list_team_members(target):
            member.charged_runs.add(*run_ids)
        if not phase.has_closed(now, target.pk):
            validate_merged_team(target, phase, previous_count=previous_counts[phase], now=now)
    if is_merge:
        Team.objects.filter(successor=source).update(successor=target)
        Team.objects.filter(pk=source.pk).update(successor=target)
        delete_empty_team(source)


def _move_runs(source: Team, target: Team, phase: Phase) -> None:
    """Move the runs and baselines of `phase`, and give `target` the larger extra quota."""
    source.runs.filter(phase=phase).update(team=target)
    source.baselines.filter(phase=phase).update(team=target)
    for source_extra in source.extra_quotas.filter(phase=phase):
        target_extra, _ = target.extra_quotas.get_or_create(
            phase=phase, defaults={"daily": 0, "total": 0}
        )
        target_extra.daily = max(target_extra.daily, source_extra.daily)
        target_extra.total = max(target_extra.total, source_extra.total)
        target_extra.save()
    rebuild_standings(phase, [source.pk, target.pk])
