"""Changes to the questions of a challenge. The caller holds the challenge lock."""

from collections.abc import Callable, Mapping
from typing import Any

from django.urls import reverse

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.questions import MAX_QUESTION_COUNT, Question
from irmaboard.challenge.questions.selectors import get_question, list_questions
from irmaboard.challenge.questions.validation import is_valid_answer
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.services.notices import send_notice
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.validation import validate_model

#: Takes a warning, and raises unless the organizer has confirmed it.
type ConfirmationCheck = Callable[[str], None]


def add_question(challenge: Challenge, values: Mapping[str, Any]) -> Question:
    """Append the question with the fields `values` to `challenge`, and return it."""
    question, questions = validate_model(Question, values), list_questions(challenge)
    if any(other.key == question.key for other in questions):
        raise InputError.from_message(
            f"There is already a question {question.key}. Edit it, or choose another key.",
            code="duplicate_question_key",
        )
    if len(questions) >= MAX_QUESTION_COUNT:
        raise InputError.from_message(
            f"A challenge has at most {MAX_QUESTION_COUNT} questions. Delete one first.",
            code="too_many_questions",
        )
    _save_questions(challenge, [*questions, question])
    _announce_requirement(challenge, None, question)
    return question


def update_question(
    challenge: Challenge,
    key: str,
    changes: Mapping[str, Any],
    require_confirmation: ConfirmationCheck,
) -> bool:
    """Apply `changes` to the question `key`, and return whether it changed. No answer changes."""
    old = get_question(challenge, key)
    new = validate_model(Question, old.model_dump() | dict(changes))
    if new.model_dump() == old.model_dump():
        return False
    if values := list(challenge.answers.filter(key=key).values_list("value", flat=True)):
        if new.scope != old.scope:
            raise InputError.from_message(
                f"The question {key} has answers, so its scope is fixed. Add another question.",
                code="question_has_answers",
            )
        if warnings := _list_edit_warnings(old, new, values):
            require_confirmation(" ".join(warnings))
    questions = list_questions(challenge)
    _save_questions(challenge, [new if other.key == key else other for other in questions])
    _announce_requirement(challenge, old, new)
    return True


def delete_question(
    challenge: Challenge, key: str, require_confirmation: ConfirmationCheck
) -> None:
    """Delete the question `key` and, once that is confirmed, its answers."""
    get_question(challenge, key)
    answers = challenge.answers.filter(key=key)
    if answer_count := answers.count():
        require_confirmation(
            f"This also deletes {_format_answer_count(answer_count)} to {key}. "
            "To keep a copy, export the challenge first."
        )
    answers.delete()
    _save_questions(challenge, [other for other in list_questions(challenge) if other.key != key])


def _list_edit_warnings(old: Question, new: Question, values: list[str]) -> list[str]:
    """Return the effects of replacing `old` with `new` on the stored answers `values`."""
    warnings, all_answers = [], _format_answer_count(len(values))
    if new.label != old.label:
        warnings.append(f"The new wording will label {all_answers} given to “{old.label}”.")
    if invalid_count := sum(
        is_valid_answer(old, value) and not is_valid_answer(new, value) for value in values
    ):
        warnings.append(
            f"The question no longer accepts {_format_answer_count(invalid_count)}, "
            "which will be kept as given."
        )
    if new.public and not old.public:
        warnings.append(f"This publishes {all_answers} given in private.")
    return warnings


def _announce_requirement(challenge: Challenge, old: Question | None, new: Question) -> None:
    """Notify the members if `new` makes uploads fail that `old` accepted for lack of an answer."""
    was_required = old and old.required and old.scope == "run"
    if new.scope == "run" and new.required and not was_required:
        text = (
            f"Every new run must answer “{new.label}”. The submit page asks for it. "
            f"With irmaboard submit, add --answer {new.key}=VALUE."
        )
        members = User.objects.filter(membership__challenge=challenge)
        path = reverse("submit", args=[challenge.slug])
        send_notice(challenge, members, "A new question on each run", text, path)


def _save_questions(challenge: Challenge, questions: list[Question]) -> None:
    challenge.questions = [question.model_dump() for question in questions]
    challenge.save(update_fields=["questions"])


def _format_answer_count(count: int) -> str:
    return f"{count:,} answer{'' if count == 1 else 's'}"
