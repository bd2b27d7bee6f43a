"""Teams' and organizers' actions on a submitted run."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.runs.final_runs import set_final_run
from irmaboard.challenge.runs.forms import (
    DescribeRunForm,
    ExtensionForm,
    FinalRunForm,
    RunDescriptionForm,
    RunExclusionForm,
    RunIdForm,
)
from irmaboard.challenge.runs.selectors import get_challenge_run, get_team_run
from irmaboard.challenge.runs.services import update_run_description
from irmaboard.challenge.tasks.datetimes import format_deadline, serialize_local_datetime
from irmaboard.challenge.tasks.phase_settings import parse_datetime_setting
from irmaboard.challenge.teams.forms import TeamNameForm
from irmaboard.challenge.teams.selectors import get_team
from irmaboard.challenge.web.actions import ActionContext, RequiredRole, Unchanged, define_action
from irmaboard.challenge.workflows import extensions, run_exclusion
from irmaboard.evaluation.validation import validate_model


def _parse_run_id(query: Mapping[str, Any]) -> int:
    return validate_model(RunIdForm, {"run": query.get("run")}).run


def _get_description(context: ActionContext, query: Mapping[str, Any]) -> dict[str, Any]:
    run = get_team_run(context, _parse_run_id(query))
    return {name: getattr(run, name) for name in RunDescriptionForm.model_fields}


def _summarize_withdrawal(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    return run_exclusion.list_exclusion_warnings(get_team_run(context, _parse_run_id(query)))


def _summarize_exclusion(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    run = get_challenge_run(context.challenge, _parse_run_id(query))
    return run_exclusion.list_exclusion_warnings(run)


@define_action(
    name="describe-run",
    title="Save the description",
    help_text="Others can read it while the run is on a leaderboard that shows team names.",
    success_url_name="run",
    required_role=RequiredRole.TEAM_MEMBER,
    get_initial_values=_get_description,
)
def describe_run(context: ActionContext, form: DescribeRunForm) -> str:
    changes = {name: value for name, value in form.get_submitted_fields().items() if name != "run"}
    if not update_run_description(get_team_run(context, form.run), changes):
        return Unchanged("The description is unchanged.")
    return "The description is saved."


@define_action(
    name="choose-final",
    title="Choose a final run",
    help_text=(
        "The final ranking takes the best of your final runs. Without a choice, it "
        "takes the run with your best public score or, in a phase without feedback, "
        "your latest."
    ),
    success_url_name="runs",
    required_role=RequiredRole.TEAM_MEMBER,
)
def choose_final_run(context: ActionContext, form: FinalRunForm) -> str:
    if not set_final_run(get_team_run(context, form.run), is_final=form.final, now=context.now):
        return Unchanged(
            f"Run {form.run} is {'already' if form.final else 'not'} a final run. Nothing changed."
        )
    return f"Run {form.run} is {'now' if form.final else 'no longer'} a final run."


@define_action(
    name="withdraw-run",
    title="Withdraw the run",
    help_text=(
        "It leaves the leaderboards, and your next best run replaces it. Its quota is "
        "not refunded. A final run stops counting as one until you enter it again."
    ),
    success_url_name="run",
    required_role=RequiredRole.TEAM_MEMBER,
    get_summary=_summarize_withdrawal,
)
def withdraw_run(context: ActionContext, form: RunIdForm) -> str:
    return run_exclusion.withdraw_run(get_team_run(context, form.run), now=context.now)


@define_action(
    name="reenter-run",
    title="Enter the run again",
    help_text="For a run that your team withdrew.",
    success_url_name="run",
    required_role=RequiredRole.TEAM_MEMBER,
)
def reenter_run(context: ActionContext, form: RunIdForm) -> str:
    return run_exclusion.reenter_run(get_team_run(context, form.run), now=context.now)


@define_action(
    name="exclude-run",
    title="Take the run off the boards",
    help_text="The team's next best run replaces it. You can restore it later.",
    success_url_name="run",
    get_summary=_summarize_exclusion,
)
def exclude_run(context: ActionContext, form: RunExclusionForm) -> str:
    run = get_challenge_run(context.challenge, form.run)
    message = run_exclusion.exclude_run(run, exclusion=form.exclusion, reason=form.reason)
    return message or Unchanged(
        f"Run {run.pk} of {run.team.name} is already {form.exclusion}. Nothing changed."
    )


@define_action(
    name="restore-run",
    title="Restore the run",
    help_text="For a run that was hidden or disqualified.",
    success_url_name="run",
)
def restore_run(context: ActionContext, form: RunIdForm) -> str:
    return run_exclusion.restore_run(get_challenge_run(context.challenge, form.run))


def _get_extension(context: ActionContext, query: Mapping[str, Any]) -> dict[str, Any]:
    team = get_team(context.challenge, query.get("team", ""))
    deadline = context.phase.extended_deadlines.get(team.pk)
    return {"closes": serialize_local_datetime(deadline, context.challenge.zone, end_of_day=True)}


def _summarize_deadline(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    phase, team = context.phase, get_team(context.challenge, query.get("team", ""))
    if (deadline := phase.get_deadline(team.pk)) is None:
        return [f"The phase {phase.slug} has no deadline."]
    deadline_text = format_deadline(deadline, context.challenge.zone)
    summary = f"In the phase {phase.slug}, the deadline of {team.name} is {deadline_text}."
    if late_count := team.runs.filter(phase=phase, is_late=True).count():
        summary += f" Its late runs: {late_count}."
    return [summary]


@define_action(
    name="grant-extension",
    title="Extend the team's deadline",
    help_text=(
        "Until then the team can submit, choose final runs and withdraw, and the reveal waits. "
        "Its late runs from before that time count. It is told by email."
    ),
    success_url_name="teams",
    requires_phase=True,
    get_initial_values=_get_extension,
    get_summary=_summarize_deadline,
)
def grant_extension(context: ActionContext, form: ExtensionForm) -> str:
    team = get_team(context.challenge, form.team)
    closes_at = parse_datetime_setting(context.challenge, "closes", form.closes)
    assert closes_at is not None
    message = extensions.grant_extension(team, context.phase, closes_at=closes_at, now=context.now)
    return message or Unchanged(f"The extension of {team.name} is unchanged.")


@define_action(
    name="revoke-extension",
    title="Revoke the extension",
    help_text="The runs that the team has already sent still count. It is told by email.",
    success_url_name="teams",
    requires_phase=True,
    get_summary=_summarize_deadline,
)
def revoke_extension(context: ActionContext, form: TeamNameForm) -> str:
    team = get_team(context.challenge, form.team)
    return extensions.revoke_extension(team, context.phase, now=context.now)
