"""The action that retries failed board statistics."""

from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.leaderboards.services import retry_failed_statistics
from irmaboard.challenge.web.actions import ActionContext, define_action


@define_action(
    name="retry-statistics",
    title="Compute the statistics again",
    help_text=(
        "A worker computes the rank ranges, ties and gains of the boards on which that failed."
    ),
    success_url_name="leaderboard",
)
def retry_statistics(context: ActionContext, form: Form) -> str:
    retry_failed_statistics(context.challenge)
    return "The statistics are being computed again."
