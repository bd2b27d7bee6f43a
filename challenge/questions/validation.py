"""Validation of answers against their questions."""

from collections.abc import Mapping, Sequence

from irmaboard.challenge.core.fields import clean_single_line, validate_url
from irmaboard.challenge.core.questions import Question
from irmaboard.evaluation.problems import (
    MAX_REPORTED_PROBLEMS,
    InputError,
    Problem,
    join_words,
    quote_value,
)

MAX_ANSWER_LENGTH = 500
_YES_NO_VALUES = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}


def validate_answers(
    questions: Sequence[Question], raw_answers: Mapping[str, object], *, is_partial: bool = False
) -> dict[str, str]:
    """Return `raw_answers` as stored, with "" for an empty one, or raise InputError.

    With `is_partial`, a required question may be absent from `raw_answers`, but not empty.
    """
    keys = [question.key for question in questions]
    hint = f"Use {join_words(keys, 'or')}." if keys else "Omit the answers."
    problems = [
        Problem(f"No question here has the key {quote_value(key)}. {hint}", code="unknown_question")
        for key in raw_answers
        if key not in keys
    ]
    answers = {}
    for question in questions:
        if is_partial and question.key not in raw_answers:
            continue
        name = f"{question.key} (“{question.label}”)"
        try:
            answers[question.key] = normalize_answer(question, raw_answers.get(question.key))
        except ValueError as error:
            problems.append(Problem(f"{name}: {error}.", code="invalid_answer"))
            continue
        if question.required and not answers[question.key]:
            message = f"{name}: An answer is required. {question.answer_format}."
            problems.append(Problem(message, code="answer_required"))
    if problems:
        raise InputError(problems[:MAX_REPORTED_PROBLEMS], len(problems[MAX_REPORTED_PROBLEMS:]))
    return answers


def normalize_answer(question: Question, value: object) -> str:
    """Return the stored form of `value`. Raise ValueError if `question` does not accept it."""
    if isinstance(value, bool):
        value = "yes" if value else "no"
    text = "" if value is None else clean_single_line(str(value))
    if len(text) > MAX_ANSWER_LENGTH:
        raise ValueError(f"Use at most {MAX_ANSWER_LENGTH} characters")
    if not text or question.kind == "text":
        return text
    if question.kind == "link":
        return validate_url(text)
    choices = {choice.casefold(): choice for choice in question.choices} or _YES_NO_VALUES
    if text.casefold() not in choices:
        raise ValueError(f"{quote_value(text)} is not accepted. {question.answer_format}")
    return choices[text.casefold()]


def is_valid_answer(question: Question, value: str) -> bool:
    """Return whether `question` accepts `value`, which may predate an edit of the question."""
    try:
        normalize_answer(question, value)
    except ValueError:
        return False
    return True
