"""Actions that reveal the final scores of a phase and release its labels."""

from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.corrections.selectors import get_pending_scoring_change
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.challenge.web.actions import ActionContext, define_action
from irmaboard.challenge.workflows import reveal


def _warn_of_proposed_metrics(context: ChallengeContext) -> list[str]:
    change = get_pending_scoring_change(context.challenge)
    if change is None or change.is_being_applied or context.phase.is_finalized:
        return []
    return ["Other metrics are proposed but not applied. This phase would keep its current ones."]


@define_action(
    name="reveal",
    title="Reveal the final scores",
    help_text=(
        "Everyone then sees the final ranking, and teams see their runs' private "
        "scores. The labels stay secret. This cannot be undone."
    ),
    requires_phase=True,
    get_warnings=_warn_of_proposed_metrics,
)
def reveal_phase(context: ActionContext, form: Form) -> str:
    return reveal.reveal_phase(context.phase, now=context.now)


@define_action(
    name="release-labels",
    title="Release the labels",
    help_text=(
        "Participants can then download the true labels of all this phase's test "
        "images. This cannot be undone."
    ),
    requires_phase=True,
    get_warnings=_warn_of_proposed_metrics,
)
def release_labels(context: ActionContext, form: Form) -> str:
    return reveal.release_labels(context.phase, now=context.now)
