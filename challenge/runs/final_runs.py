"""A team's choice of the runs that enter the final ranking."""

from datetime import datetime

from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.runs.deadlines import require_open_phase
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.quota import list_final_runs
from irmaboard.evaluation.problems import InputError


def set_final_run(run: Run, *, is_final: bool, now: datetime) -> bool:
    """Mark or unmark `run` as a final run, and return whether that changed it.

    Raises InputError if `run` is excluded or has failed, or if its team has already chosen
    `phase.final_runs` others. The caller holds the challenge lock.
    """
    phase = run.phase
    require_open_phase(phase, team_id=run.team_id, now=now)
    if is_final and (run.exclusion or run.status == "failed"):
        raise InputError.from_message(
            f"Run {run.pk} is {run.exclusion or run.status}, so it cannot be final.",
            code="run_not_eligible_as_final",
        )
    if is_final and len(list_other_final_run_ids(run)) >= phase.final_runs:
        raise InputError.from_message(
            f"The limit on final runs is {phase.final_runs}. Unmark another run first.",
            code="too_many_final_runs",
        )
    if run.is_final == is_final:
        return False
    Run.objects.filter(pk=run.pk).update(is_final=is_final)
    # An operator can retry a failed run, which would then count again and exceed the limit.
    marked_runs = run.team.runs.filter(phase=phase, is_final=True, exclusion="")
    if marked_runs.count() > phase.final_runs:
        marked_runs.filter(job__state=Job.State.FAILED).update(is_final=False)
    return True


def list_other_final_run_ids(run: Run) -> list[int]:
    """Return the sorted ids of the team's final runs in the phase of `run`, except `run`."""
    other_runs = list_final_runs(run.team, run.phase).exclude(pk=run.pk)
    return sorted(other_runs.values_list("pk", flat=True))
