"""What a proposal would change, formatted for the organizers' pages."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.template.defaultfilters import pluralize

from irmaboard.challenge.corrections.models import ScoringChange
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.runs.columns import get_board_columns, load_public_precision
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.scoring_description import REQUIREMENTS, RulesDescription
from irmaboard.challenge.tasks.selectors import ChallengeContext, has_runs
from irmaboard.evaluation.metrics.formatting import format_score
from irmaboard.evaluation.metrics.rules import ScoringRules
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import join_words
from irmaboard.evaluation.readers.labels.binary_scores import is_binary_scheme
from irmaboard.evaluation.schemes.base import TOTAL


def needs_preview(context: ChallengeContext) -> bool:
    """Return whether new metrics would rescore runs, instead of taking effect at once."""
    return any(has_runs(phase) for phase in context.phases if not phase.is_finalized)


def describe_scope(context: ChallengeContext) -> list[str]:
    """Return sentences that state which phases a change of the metrics applies to."""
    slugs = [phase.slug for phase in context.phases if not phase.is_finalized]
    scope = f"the phase{pluralize(slugs)} {join_words(slugs)}, and to " if slugs else ""
    statements = [f"New metrics apply to {scope}any phase that you add."]
    if final_slugs := [phase.slug for phase in context.phases if phase.is_finalized]:
        statements.append(f"The results of {join_words(final_slugs)} are final, and do not change.")
    return statements


def list_scoring_warnings(context: ChallengeContext) -> list[str]:
    """Return what limits a change of the metrics."""
    return [
        f"The phase {phase.slug} uses the Ladder, which needs metrics that are a sum or mean of "
        "one value per image."
        for phase in context.phases
        if phase.ladder and not phase.is_finalized
    ]


def format_moves(
    phase: Phase, truth_id: UUID, moves: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """Return `moves` with `board_label`, `old_text` and `new_text`, as the boards show them."""
    columns = {
        (ranking, side): get_board_columns(phase, final=ranking == "final", truth_id=version_id)
        for ranking in ("public", "final")
        for side, version_id in (("old", phase.truth_id), ("new", truth_id))
    }
    formatted_moves = []
    for move in moves:
        texts = {}
        for side in ("old", "new"):
            column, value = columns[move["ranking"], side][move["board"]], move[side]
            text = "undefined" if value is None else format_score(value, column.decimals)
            texts[f"{side}_text"] = text
        label = "Total" if move["board"] == TOTAL else column.label
        formatted_moves.append({**move, **texts, "board_label": label})
    return formatted_moves


def format_previews(change: ScoringChange, phases: Sequence[Phase]) -> list[dict[str, Any]]:
    """Return `change.previews` with formatted moves, and the old and new rules of each phase."""
    truth_ids: dict[UUID | None, UUID] = dict(change.truths.values_list("test_set", "pk"))
    previews = {preview["phase_id"]: preview for preview in change.previews or []}
    return [
        previews[phase.pk]
        | {
            "phase": phase.slug,
            "moves": format_moves(phase, truth_id, previews[phase.pk]["moves"]),
            "old_description": RulesDescription(load_scoring_rules(phase)),
            "new_description": RulesDescription(load_scoring_rules(phase, truth_id)),
        }
        for phase in phases
        if phase.pk in previews and (truth_id := truth_ids.get(phase.test_set_id))
    ]


def list_change_warnings(change: ScoringChange, phases: Sequence[Phase]) -> list[str]:
    """Return, for each of `phases`, the uploads that `change` refuses and its coarse rounding."""
    truth_ids: dict[UUID | None, UUID] = dict(change.truths.values_list("test_set", "pk"))
    warnings = []
    for phase in phases:
        if truth_id := truth_ids.get(phase.test_set_id):
            precision = load_public_precision(phase, truth_id)
            messages = _describe_refused_uploads(load_scoring_rules(phase), precision.rules)
            if phase.public_share:
                messages += precision.describe_coarse_steps()
            warnings += [f"{phase.slug}: {message}" for message in messages]
    return warnings


def _describe_refused_uploads(old_rules: ScoringRules, new_rules: ScoringRules) -> list[str]:
    """Return a sentence for each scheme in which only `old_rules` accept some predictions."""
    messages = []
    for scheme in new_rules.schemes:
        old_kind, new_kind = (rules.required_kinds[scheme.name] for rules in (old_rules, new_rules))
        accepts_labels = scheme.is_multilabel or is_binary_scheme(scheme)
        refused_kinds = []
        if old_kind < PredictionKind.SCORES <= new_kind and not accepts_labels:
            refused_kinds.append("only labels")
        if old_kind < PredictionKind.PROBABILITIES <= new_kind:
            refused_kinds.append("scores outside 0 to 1")
        if refused_kinds:
            messages.append(
                f"New uploads with {join_words(refused_kinds, 'or')} for {scheme.name} will be "
                f"refused, because the proposed metrics need {REQUIREMENTS[new_kind]}."
            )
    return messages
