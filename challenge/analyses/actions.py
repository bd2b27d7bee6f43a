"""Organizers' actions on the paper pack and on reference runs."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.analyses.forms import RenameReferenceForm
from irmaboard.challenge.analyses.selectors import get_reference_run
from irmaboard.challenge.analyses.services import request_paper_pack
from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.runs.forms import RunIdForm
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action
from irmaboard.challenge.workflows import reference_runs
from irmaboard.evaluation.validation import validate_model


@define_action(
    name="make-paper-pack",
    title="Make the paper's download",
    help_text="A worker gathers tables, plots and a manifest from the boards as they are now.",
)
def make_paper_pack(context: ActionContext, form: Form) -> str:
    request_paper_pack(context.challenge)
    return "The download for the paper is being built."


def _get_queried_run(context: ActionContext, query: Mapping[str, Any]) -> Run:
    form = validate_model(RunIdForm, {"run": query.get("run")})
    return get_reference_run(context.challenge, form.run)


def _get_reference_name(context: ActionContext, query: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": _get_queried_run(context, query).team.name}


def _summarize_removal(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    run = _get_queried_run(context, query)
    return [f"“{run.team.name}” will be removed from the phase {run.phase.slug}."]


@define_action(
    name="rename-reference-run",
    title="Rename the reference run",
    help_text="Reference runs with the same name in other phases are renamed too.",
    success_url_name="reference_runs",
    get_initial_values=_get_reference_name,
)
def rename_reference_run(context: ActionContext, form: RenameReferenceForm) -> str:
    run = get_reference_run(context.challenge, form.run)
    if not reference_runs.rename_reference_run(context.challenge, run, form.name):
        return Unchanged("The name is unchanged.")
    return f"The reference run “{run.team.name}” is renamed to “{form.name}”."


@define_action(
    name="remove-reference-run",
    title="Remove the reference run",
    help_text="It leaves the boards and the charts. To restore it, upload its file again.",
    success_url_name="reference_runs",
    get_summary=_summarize_removal,
)
def remove_reference_run(context: ActionContext, form: RunIdForm) -> str:
    run = get_reference_run(context.challenge, form.run)
    message = f"The reference run “{run.team.name}” is removed from the phase {run.phase.slug}."
    reference_runs.remove_reference_run(run)
    return message
