"""Organizer actions that propose metrics, and apply or discard them or a correction."""

from collections.abc import Mapping
from typing import Any

from django.template.defaultfilters import pluralize

from irmaboard.challenge.corrections.forms import CorrectionIdForm, ScoringChangeIdForm
from irmaboard.challenge.corrections.previews import describe_scope, list_scoring_warnings
from irmaboard.challenge.corrections.scoring_changes import delete_scoring_change
from irmaboard.challenge.corrections.selectors import (
    describe_correction,
    get_pending_scoring_change,
    get_reviewed_correction,
    get_reviewed_scoring_change,
    require_reviewed_correction,
    require_reviewed_scoring_change,
)
from irmaboard.challenge.corrections.services import confirm_proposal, delete_correction
from irmaboard.challenge.imports.report import list_metric_warnings
from irmaboard.challenge.tasks.forms import ScoringForm
from irmaboard.challenge.tasks.scoring_settings import (
    build_scoring_config,
    get_scoring_settings,
    resolve_scoring,
)
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action
from irmaboard.challenge.workflows.scoring_change import change_scoring


def _summarize_correction(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    correction = get_reviewed_correction(context.phase, query.get("correction", ""))
    if correction is None:
        return []
    return [f"Correction {correction.pk} changes {describe_correction(correction)}."]


@define_action(
    name="apply-correction",
    title="Apply the correction",
    help_text=(
        "Every run is scored against the corrected labels, and all boards switch at "
        "once. No quota is used, and the split stays. Participants are told by email."
    ),
    success_url_name="correction",
    requires_phase=True,
    get_summary=_summarize_correction,
)
def apply_correction(context: ActionContext, form: CorrectionIdForm) -> str:
    phase = context.phase
    correction = require_reviewed_correction(phase, form.correction)
    if not confirm_proposal(correction):
        return Unchanged(f"The correction of {phase.slug} is already being applied.")
    return f"The correction of {phase.slug} is confirmed: {describe_correction(correction)}."


@define_action(
    name="discard-correction",
    title="Discard the correction",
    help_text="The truth stays as it is.",
    success_url_name="correction",
    requires_phase=True,
    get_summary=_summarize_correction,
)
def discard_correction(context: ActionContext, form: CorrectionIdForm) -> str:
    phase = context.phase
    correction = require_reviewed_correction(phase, form.correction)
    delete_correction(correction)
    return f"The correction of {phase.slug} is discarded: {describe_correction(correction)}."


def get_edited_scoring(context: ActionContext, query: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that an edit starts from: the proposed rules, or else the current ones."""
    challenge = context.challenge
    change = get_pending_scoring_change(challenge)
    return get_scoring_settings(challenge, change.scoring if change else challenge.scoring)


def _normalize_scoring(context: ActionContext, name: str, value: Any) -> object:
    if name == "metrics" and isinstance(value, dict):
        return resolve_scoring(context.challenge, {"metrics": value}).metrics
    return value


@define_action(
    name="edit-scoring",
    title="Save the metrics",
    help_text=(
        "The metrics of each scheme, and how they rank the teams. If there are runs, the change is "
        "only proposed and previewed until you apply it."
    ),
    success_url_name="scoring",
    get_initial_values=get_edited_scoring,
    get_warnings=list_scoring_warnings,
    get_summary=lambda context, _: describe_scope(context),
    normalize_value=_normalize_scoring,
)
def edit_scoring(context: ActionContext, form: ScoringForm) -> str:
    challenge, previous_scoring = context.challenge, context.challenge.scoring
    current_values = get_edited_scoring(context, {})
    config = build_scoring_config(challenge, current_values | form.get_submitted_fields())
    if config == build_scoring_config(challenge, current_values):
        return Unchanged("The metrics were not changed.")
    if change := change_scoring(challenge, config):
        return f"The metrics are proposed as change {change.pk}. Review it, then apply it."
    if challenge.scoring == previous_scoring:
        return "These are the current metrics, so the proposed ones are discarded."
    return " ".join(["The metrics are saved.", *list_metric_warnings(context)])


def _summarize_scoring_change(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    change = get_reviewed_scoring_change(context.challenge, query.get("change", ""))
    if change is None:
        return []
    statements = [
        f"The proposed metrics of {name} are {', '.join(specs)}."
        for name, specs in change.scoring["metrics"].items()
    ]
    if count := sum(len(preview["undefined_runs"]) for preview in change.previews or []):
        statements.append(f"{count:,} run{pluralize(count)} would have an undefined value.")
    return statements + describe_scope(context)


@define_action(
    name="apply-scoring",
    title="Apply the metrics",
    help_text=(
        "Every run is scored under the proposed rules, and all boards switch at once. No quota is "
        "used, and the split stays. Participants are told by email."
    ),
    success_url_name="scoring",
    get_summary=_summarize_scoring_change,
)
def apply_scoring(context: ActionContext, form: ScoringChangeIdForm) -> str:
    change = require_reviewed_scoring_change(context.challenge, form.change)
    if not confirm_proposal(change):
        return Unchanged("The metrics are already being applied.")
    return f"Change {change.pk} of the metrics is confirmed."


@define_action(
    name="discard-scoring",
    title="Discard the proposed metrics",
    help_text="The metrics, the runs and the boards stay as they are.",
    success_url_name="scoring",
    get_summary=_summarize_scoring_change,
)
def discard_scoring(context: ActionContext, form: ScoringChangeIdForm) -> str:
    change = require_reviewed_scoring_change(context.challenge, form.change)
    message = f"Change {change.pk} of the metrics is discarded."
    delete_scoring_change(change)
    return message
