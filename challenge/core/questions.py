"""The definition of a question, as `Challenge.questions` and `challenge.toml` hold it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from irmaboard.challenge.core.fields import Form, NonEmpty, SingleLineText, use_widget
from irmaboard.evaluation.problems import join_words, quote_value

MAX_QUESTION_COUNT = 30

type Scope = Literal["registration", "run"]


def _validate_key(key: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", key):
        raise PydanticCustomError(
            "invalid_question_key",
            "Use up to 40 lowercase letters, digits and underscores, starting with a letter",
        )
    return key


def _split_lines(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [line for line in value.splitlines() if line.strip()]


QuestionKey = Annotated[SingleLineText, AfterValidator(_validate_key)]
#: A list, or text with one item per line. An item may contain commas.
_Choices = Annotated[
    list[Annotated[SingleLineText, NonEmpty]],
    Field(max_length=300),
    BeforeValidator(_split_lines),
    use_widget("text"),
]


class QuestionFields(Form):
    """The fields of a question, without the rules that relate them."""

    key: QuestionKey = Field(
        description="Names the answer in the API and in exports, as in external_data. "
        "It cannot be changed."
    )
    label: Annotated[SingleLineText, NonEmpty] = Field("", title="Question")
    scope: Literal["registration", "run"] = Field(
        "registration", title="Asked at", description="Once per person, or with every run."
    )
    kind: Literal["text", "choice", "yes_no", "link"] = Field("text", title="Type of answer")
    choices: _Choices = Field([], description="For the type choice: one per line.")
    required: bool = Field(False, title="An answer is required")
    public: bool = Field(
        False,
        title="Show the answers on public run pages",
        description="Only for a run question. Otherwise only the team and the organizers see them.",
    )


class Question(QuestionFields):
    model_config = ConfigDict(title="Question")

    @property
    def answer_format(self) -> str:
        """An instruction that names the valid answers, without a final period."""
        if self.kind != "choice":
            formats = {"text": "one line of text", "yes_no": "yes or no", "link": "a URL"}
            return f"Enter {formats[self.kind]}"
        choices = list(map(quote_value, self.choices))
        if len(choices) > 10:
            choices = [*choices[:9], f"another of its {len(choices)} choices"]
        return f"Choose {join_words(choices, 'or')}"

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        distinct_count = len({choice.casefold() for choice in self.choices})
        if not self.label:
            raise PydanticCustomError("missing_field", "label: This field is required")
        if self.kind == "choice" and not 2 <= distinct_count == len(self.choices):
            raise PydanticCustomError(
                "invalid_question_choices", "choices: List two or more, each only once"
            )
        if self.kind != "choice" and self.choices:
            raise PydanticCustomError(
                "invalid_question_choices", "choices: Remove them, or set the type to choice"
            )
        if self.public and self.scope != "run":
            raise PydanticCustomError(
                "public_registration_question", "public: Only a run question can be public"
            )
        return self


def _require_unique_keys(questions: list[Question]) -> list[Question]:
    keys = [question.key for question in questions]
    for key in keys:
        if keys.count(key) > 1:
            raise PydanticCustomError(
                "duplicate_question_key", "Two questions have the key {key}", {"key": key}
            )
    return questions


QuestionList = Annotated[
    list[Question], Field(max_length=MAX_QUESTION_COUNT), AfterValidator(_require_unique_keys)
]
