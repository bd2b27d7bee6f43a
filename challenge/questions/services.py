"""Writes to answers. The caller holds the challenge lock."""

from collections.abc import Mapping

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.core.questions import Scope
from irmaboard.challenge.questions.models import Answer
from irmaboard.challenge.questions.selectors import list_questions
from irmaboard.challenge.questions.validation import validate_answers
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.evaluation.problems import quote_value


def save_registration_answers(
    challenge: Challenge, user: User, raw_answers: Mapping[str, object], *, is_new_member: bool
) -> None:
    """Store the answers with which `user` joins. Only a new member must give the required ones."""
    questions = list_questions(challenge, "registration")
    answers = validate_answers(questions, raw_answers, is_partial=not is_new_member)
    _write_answers(challenge, user, None, answers)


def validate_registration_answers(
    challenge: Challenge, raw_answers: Mapping[str, object]
) -> dict[str, str]:
    """Return the answers of a new member as stored, or raise InputError. It needs no lock."""
    return validate_answers(list_questions(challenge, "registration"), raw_answers)


def validate_run_answers(challenge: Challenge, raw_answers: Mapping[str, object]) -> dict[str, str]:
    """Return the answers of a new run as stored, or raise InputError. It needs no lock."""
    return validate_answers(list_questions(challenge, "run"), raw_answers)


def save_run_answers(
    challenge: Challenge, user: User, run: Run, raw_answers: Mapping[str, object]
) -> None:
    """Store the answers of the new `run`. The questions may have changed during its upload."""
    if raw_answers:
        challenge.refresh_from_db(fields=["questions"])
        answers = validate_run_answers(challenge, raw_answers)
        _write_answers(challenge, user, run, {key: text for key, text in answers.items() if text})


def correct_answers(
    challenge: Challenge,
    user: User,
    run: Run | None,
    raw_answers: Mapping[str, object],
    expected: Mapping[str, str],
) -> bool:
    """Change answers of `run` or, if that is None, of `user`. Return whether any changed.

    `expected` has the answers that the user last read. One that they did not change is ignored.
    Raises ConflictError if someone else has changed one that they did change.
    """
    scope: Scope = "run" if run else "registration"
    stored_rows = challenge.answers.filter(run=run, **({} if run else {"user": user}))
    stored = dict(stored_rows.values_list("key", "value"))
    edits = {
        key: value
        for key, value in raw_answers.items()
        if key not in expected or value != expected[key]
    }
    answers = validate_answers(list_questions(challenge, scope), edits, is_partial=True)
    changes = {key: value for key, value in answers.items() if value != stored.get(key, "")}
    for key in changes:
        if key in expected and expected[key] != (current := stored.get(key, "")):
            raise ConflictError.from_message(
                f"{key}: someone else has changed it to {quote_value(current)}. Nothing was saved.",
                code="edit_conflict",
            )
    _write_answers(challenge, user, run, changes)
    return bool(changes)


def _write_answers(
    challenge: Challenge, user: User, run: Run | None, answers: Mapping[str, str]
) -> None:
    """Replace the stored answers whose keys are in `answers`. An empty one is only deleted."""
    if not answers:
        return
    challenge.answers.filter(run=run, key__in=answers, **({} if run else {"user": user})).delete()
    Answer.objects.bulk_create(
        Answer(challenge=challenge, user=user, run=run, key=key, value=value)
        for key, value in answers.items()
        if value
    )
