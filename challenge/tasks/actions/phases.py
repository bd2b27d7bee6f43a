"""Actions that add, edit, open, close and delete phases."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.datasets.selectors import load_images
from irmaboard.challenge.tasks.datetimes import format_datetime, format_deadline
from irmaboard.challenge.tasks.forms import PhaseSettings
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.phase_settings import (
    DATETIME_FIELDS,
    get_phase_defaults,
    get_phase_settings,
    parse_datetime_setting,
)
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action
from irmaboard.challenge.workflows import phases


def describe_test_set(phase: Phase) -> str:
    """Return a sentence that states the number of test images of `phase`."""
    if phase.test_set_id is None:
        return f"The phase {phase.slug} has no test images."
    return f"The phase {phase.slug} has {len(load_images(phase.test_set_id).names):,} test images."


def _summarize_time_zone(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    return [f"Times are in {context.challenge.time_zone}."]


def _summarize_phase(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    phase, zone = context.phase, context.challenge.zone
    statements = [describe_test_set(phase)]
    if phase.opens_at and phase.opens_at > context.now:
        statements.append(f"It is scheduled to open at {format_datetime(phase.opens_at, zone)}.")
    if phase.closes_at:
        statements.append(f"Its deadline is {format_deadline(phase.closes_at, zone)}.")
    if phase.extended_deadlines:
        statements.append(f"Teams that keep an extension: {len(phase.extended_deadlines)}.")
    return [" ".join(statements)]


def _normalize_setting(context: ActionContext, name: str, value: Any) -> object:
    return (
        parse_datetime_setting(context.challenge, name, value) if name in DATETIME_FIELDS else value
    )


@define_action(
    name="add-phase",
    title="Add the phase",
    help_text=(
        "A phase has its own test images, dates, quota and leaderboard. Upload its data next."
    ),
    get_initial_values=lambda context, _: get_phase_defaults(context.challenge) | {"name": ""},
    get_summary=_summarize_time_zone,
)
def add_phase(context: ActionContext, form: PhaseSettings) -> str:
    phase = phases.add_phase(context, form.get_submitted_fields(), now=context.now)
    return f"The phase {phase.slug} is added."


@define_action(
    name="edit-phase",
    title="Save the phase",
    help_text=(
        "The public share, the schemes and the Ladder are fixed once the phase has a "
        "run. Participants are told by email if its deadline moves."
    ),
    requires_phase=True,
    get_initial_values=lambda context, _: get_phase_settings(context.phase),
    get_summary=_summarize_time_zone,
    normalize_value=_normalize_setting,
)
def edit_phase(context: ActionContext, form: PhaseSettings) -> str:
    if not phases.update_phase(context, form.get_submitted_fields(), now=context.now):
        return Unchanged(f"The phase {context.phase.slug} was not changed.")
    return f"The phase {context.phase.slug} is saved."


@define_action(
    name="open-phase",
    title="Open the phase now",
    help_text=(
        "Participants can then download its test images and submit runs. A download "
        "cannot be undone."
    ),
    requires_phase=True,
    get_summary=_summarize_phase,
)
def open_phase(context: ActionContext, form: Form) -> str:
    phases.open_phase(context.phase, now=context.now)
    return f"The phase {context.phase.slug} is open."


@define_action(
    name="release-images",
    title="Release the test images now",
    help_text=(
        "Participants can then download its test images. It accepts runs only once it "
        "opens. A download cannot be undone."
    ),
    requires_phase=True,
    get_summary=_summarize_phase,
)
def release_images(context: ActionContext, form: Form) -> str:
    phases.release_images(context.phase, now=context.now)
    return f"The test images of the phase {context.phase.slug} are released."


@define_action(
    name="close-phase",
    title="Close the phase now",
    help_text="It ranks no more runs, and teams can no longer change their final runs.",
    requires_phase=True,
    get_summary=_summarize_phase,
)
def close_phase(context: ActionContext, form: Form) -> str:
    phases.close_phase(context.phase, now=context.now)
    return f"The phase {context.phase.slug} is closed."


def _warn_of_extra_files(context: ChallengeContext) -> list[str]:
    names = context.phase.extra_files.order_by("name").values_list("name", flat=True)
    return [f"Its extra file {name} is deleted too." for name in names]


@define_action(
    name="delete-phase",
    title="Delete the phase",
    help_text="Its test images and labels go with it. A phase that has runs cannot be deleted.",
    requires_phase=True,
    get_warnings=_warn_of_extra_files,
    get_summary=_summarize_phase,
)
def delete_phase(context: ActionContext, form: Form) -> str:
    phases.delete_phase(context)
    return f"The phase {context.phase.slug} is deleted."
