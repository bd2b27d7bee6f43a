"""Forms for defining and for answering questions."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import ConfigDict, Field, StrictBool

from irmaboard.challenge.core.fields import Form, HiddenField, JsonText, RunId, SingleLineText
from irmaboard.challenge.core.questions import QuestionFields

#: The name of a question's input on a page is this prefix and the question's key.
ANSWER_PREFIX = "answer."
#: Likewise for the hidden input with the answer that an edit started from.
EXPECTED_PREFIX = "expected."

#: Unvalidated answers by key, or their JSON text. None and "" mean no answer.
RawAnswers = Annotated[dict[str, StrictBool | str | None], JsonText]


class NewQuestionForm(QuestionFields):
    model_config = ConfigDict(title="NewQuestion")


class QuestionKeyForm(Form):
    model_config = ConfigDict(title="WhichQuestion")

    key: Annotated[SingleLineText, HiddenField]


class EditQuestionForm(QuestionFields):
    model_config = ConfigDict(title="ChangedQuestion")

    key: Annotated[SingleLineText, HiddenField]


class AnswersForm(Form):
    model_config = ConfigDict(title="Answers")

    answers: RawAnswers = Field(
        {}, description="By question key. An omitted key keeps its answer, and null removes it."
    )
    expected: dict[str, str] = Field(
        {},
        description="The answers that you last read. If someone else has since changed one that "
        "you change, the response is 409 and nothing is saved.",
    )


class RunAnswersForm(AnswersForm):
    model_config = ConfigDict(title="RunAnswers")

    run: RunId


def read_prefixed_values(data: Mapping[str, object], prefix: str = ANSWER_PREFIX) -> dict[str, str]:
    """Return the values of the POST `data` whose names have `prefix`, by question key."""
    return {name.removeprefix(prefix): str(data[name]) for name in data if name.startswith(prefix)}
