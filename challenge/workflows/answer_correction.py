"""A participant's correction of their registration answers, or of the answers of a run."""

from collections.abc import Mapping

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import PermissionDeniedError
from irmaboard.challenge.questions.services import correct_answers
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.selectors import get_team_run
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.selectors import ChallengeContext, resolve_context


def authorize_correction(context: ChallengeContext, run_id: int | None) -> Run | None:
    """Return the team's run `run_id`, or None without one. The team need not be approved."""
    if context.role.team is None:
        raise PermissionDeniedError.from_message(
            "You have not joined this challenge. Join it first.", code="not_joined"
        )
    return None if run_id is None else get_team_run(context, run_id)


def apply_correction(
    user: User,
    slug: str,
    run_id: int | None,
    raw_answers: Mapping[str, object],
    expected: Mapping[str, str],
) -> str:
    """Apply `correct_answers` under the lock of the challenge `slug`, and return a message."""
    with lock_challenge(resolve_context(user, slug).challenge):
        context = resolve_context(user, slug)
        run = authorize_correction(context, run_id)
        has_changed = correct_answers(context.challenge, user, run, raw_answers, expected)
    return "The answers are saved." if has_changed else "The answers are unchanged."
