"""Queries for the pending correction of a phase, and the pending change of metrics."""

from django.template.defaultfilters import pluralize

from irmaboard.challenge.core.exceptions import ConflictError, NotFoundError
from irmaboard.challenge.corrections.models import Correction, ScoringChange
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.evaluation.problems import format_values


def get_pending_correction(phase: Phase) -> Correction | None:
    return Correction.objects.select_related("job").filter(phase=phase).first()


def get_reviewed_correction(phase: Phase, correction_id: str) -> Correction | None:
    """Return the pending correction of `phase`, or None.

    Raises ConflictError if `correction_id` is neither empty nor the id of that correction.
    """
    correction = get_pending_correction(phase)
    if correction_id == "" or (correction and str(correction.pk) == correction_id):
        return correction
    if correction is None:
        raise ConflictError.from_message(
            "The correction that you reviewed is already applied or discarded.",
            code="correction_already_resolved",
        )
    raise ConflictError.from_message(
        "Nothing was done: the correction that you reviewed has been replaced by one of "
        f"{describe_correction(correction)}. Review that one first.",
        code="correction_replaced",
    )


def require_reviewed_correction(phase: Phase, correction_id: str) -> Correction:
    """As `get_reviewed_correction`, but raise NotFoundError if no correction is pending."""
    if correction := get_reviewed_correction(phase, correction_id):
        return correction
    raise NotFoundError.from_message(
        f"No correction is proposed for the phase {phase.slug}.", code="correction_not_found"
    )


def describe_correction(correction: Correction) -> str:
    """Return the label count and file names of `correction`, as in `2 labels from 'a.csv'`."""
    label_count = len(correction.changes)
    source = f" from {format_values(correction.file_names)}" if correction.file_names else ""
    return f"{label_count:,} label{pluralize(label_count)}{source}"


def get_pending_scoring_change(challenge: Challenge) -> ScoringChange | None:
    return ScoringChange.objects.select_related("job").filter(challenge=challenge).first()


def get_reviewed_scoring_change(challenge: Challenge, change_id: str) -> ScoringChange | None:
    """Return the pending change of metrics of `challenge`, or None.

    Raises ConflictError if `change_id` is neither empty nor the id of that change.
    """
    change = get_pending_scoring_change(challenge)
    if change_id == "" or (change and str(change.pk) == change_id):
        return change
    if change is None:
        raise ConflictError.from_message(
            "The metrics that you reviewed are already applied or discarded.",
            code="scoring_change_already_resolved",
        )
    raise ConflictError.from_message(
        "Nothing was done: other metrics have been proposed since. Review those first.",
        code="scoring_change_replaced",
    )


def require_reviewed_scoring_change(challenge: Challenge, change_id: str) -> ScoringChange:
    """As `get_reviewed_scoring_change`, but raise NotFoundError if no change is pending."""
    if change := get_reviewed_scoring_change(challenge, change_id):
        return change
    raise NotFoundError.from_message(
        "No change of the metrics is proposed.", code="scoring_change_not_found"
    )
