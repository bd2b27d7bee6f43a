"""Questions with their values, as the templates in `questions/` render them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from irmaboard.challenge.core.questions import Question
from irmaboard.challenge.questions.validation import MAX_ANSWER_LENGTH, is_valid_answer


@dataclass(frozen=True)
class BoundQuestion:
    question: Question
    value: str
    max_length = MAX_ANSWER_LENGTH

    @property
    def options(self) -> list[str]:
        """The options of its select element, including a `value` that is no longer a choice."""
        options = ["yes", "no"] if self.question.kind == "yes_no" else self.question.choices
        is_unlisted = options and self.value and self.value not in options
        return [*options, self.value] if is_unlisted else options

    @property
    def is_link(self) -> bool:
        """Whether `value` is safe as an href. It may date from before the type was `link`."""
        return self.question.kind == "link" and is_valid_answer(self.question, self.value)


def build_inputs(questions: Iterable[Question], values: Mapping[str, str]) -> list[BoundQuestion]:
    """Return each of `questions` with its entry in `values`, or with ""."""
    return [BoundQuestion(question, values.get(question.key, "")) for question in questions]
