"""The limits within which two teams may combine their runs."""

from datetime import datetime, timedelta
from math import ceil

from irmaboard.challenge import policy
from irmaboard.challenge.roles import Role
from irmaboard.challenge.runs.quota import get_quota, list_final_runs, list_usage_times
from irmaboard.challenge.tasks.datetimes import format_datetime
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.teams.models import Team
from irmaboard.evaluation.problems import InputError


def validate_deadlines(
    source: Team, target: Team, phase: Phase, *, is_merge: bool, now: datetime
) -> None:
    """Raise InputError if a move from `source` to `target` would share or lose an extension.

    A member who leaves others behind may give up the extension, which stays with `source`.
    """
    source_deadline, target_deadline = phase.get_deadline(source.pk), phase.get_deadline(target.pk)
    if not (source_deadline and target_deadline) or max(source_deadline, target_deadline) <= now:
        return
    if target_deadline > source_deadline or (is_merge and target_deadline < source_deadline):
        raise InputError.from_message(
            f"Your team and {target.name} have different deadlines in the phase {phase.slug}. Join "
            "once both have passed, or ask the organizers to give both teams the same one.",
            code="teams_have_different_deadlines",
        )


def validate_merged_team(team: Team, phase: Phase, *, previous_count: int, now: datetime) -> None:
    """Raise InputError if `team`, with its new member, is over a limit of `phase`.

    `previous_count` is the larger of the two teams' run counts before the change. If the combined
    count is no larger, nobody gains a run, so only the number of final runs is checked.
    """
    usage_times = list_usage_times(team, phase)
    run_count = len(usage_times)
    if run_count > previous_count and (quota := get_quota(team, phase, now=now)):
        if quota.total is not None and run_count > quota.total:
            raise InputError.from_message(
                f"{_describe_usage(phase, run_count)}, and a team may have {quota.total}. Join "
                "once it has closed, or ask the organizers for extra quota.",
                code="merge_exceeds_total_quota",
            )
        if quota.daily is not None:
            # An organizer can move the opening time past runs that were already sent.
            start_time = min(_get_opening_time(phase), *usage_times)
            _validate_daily_usage(
                team, phase, run_count, quota.daily, start_time=start_time, now=now
            )
    if (final_count := list_final_runs(team, phase).count()) > phase.final_runs:
        raise InputError.from_message(
            f"Together you have chosen {final_count} final runs in the phase {phase.slug}, and a "
            f"team may have {phase.final_runs}. Unmark some first.",
            code="merge_exceeds_final_runs",
        )


def _validate_daily_usage(
    team: Team,
    phase: Phase,
    run_count: int,
    daily_quota: int,
    *,
    start_time: datetime,
    now: datetime,
) -> None:
    """Raise InputError if `run_count` exceeds `daily_quota` per calendar day since `start_time`."""
    challenge = phase.challenge
    first_day, today = (challenge.get_day_bounds(time)[0] for time in (start_time, now))
    max_count = daily_quota * ((today.date() - first_day.date()).days + 1)
    if run_count <= max_count:
        return
    remedy = "Join once it has closed"
    if daily_quota:
        allowed_at = first_day + timedelta(days=ceil(run_count / daily_quota) - 1)
        if not phase.has_closed(allowed_at, team.pk):
            allowed_text = format_datetime(allowed_at, challenge.zone)
            remedy = f"If you submit no more, you can join from {allowed_text}"
    raise InputError.from_message(
        f"{_describe_usage(phase, run_count)}, and one team could have sent {max_count} since it "
        f"opened. {remedy}.",
        code="merge_exceeds_daily_quota",
    )


def _describe_usage(phase: Phase, run_count: int) -> str:
    """Omit `run_count` on a pseudonymous board, where it could single out the other team's rows."""
    count_text = "too many" if policy.is_shown_pseudonyms(Role(), phase.challenge) else run_count
    return f"Together you have used {count_text} runs in the phase {phase.slug}"


def _get_opening_time(phase: Phase) -> datetime:
    """Return the later of `phase.opens_at` and the challenge's last publication."""
    challenge = phase.challenge
    entry = challenge.audit_entries.filter(action="publish").order_by("pk").last()
    published_at = entry.at if entry else challenge.created_at
    return max(published_at, phase.opens_at or published_at)
