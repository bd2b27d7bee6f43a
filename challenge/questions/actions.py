"""Organizers' actions on the questions of a challenge."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.questions.forms import EditQuestionForm, NewQuestionForm, QuestionKeyForm
from irmaboard.challenge.questions.selectors import get_question
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action
from irmaboard.challenge.workflows import questions


@define_action(
    name="add-question",
    title="Add the question",
    help_text=(
        "Those who have already joined are asked a registration question, and can submit without "
        "answering it. They are notified of a required run question."
    ),
)
def add_question(context: ActionContext, form: NewQuestionForm) -> str:
    question = questions.add_question(context.challenge, form.get_submitted_fields())
    return f"The question {question.key} is added."


def _get_question_values(context: ActionContext, query: Mapping[str, Any]) -> dict[str, Any]:
    if not query.get("key"):
        return {}
    return get_question(context.challenge, query["key"]).model_dump()


@define_action(
    name="edit-question",
    title="Save the question",
    help_text="Its answers are kept as they were given.",
    get_initial_values=_get_question_values,
)
def edit_question(context: ActionContext, form: EditQuestionForm) -> str:
    changes = form.get_submitted_fields()
    if not questions.update_question(
        context.challenge, form.key, changes, context.require_confirmation
    ):
        return Unchanged(f"The question {form.key} was not changed.")
    return f"The question {form.key} is saved."


@define_action(
    name="delete-question",
    title="Delete the question",
    help_text="If it has answers, you are asked before they are deleted with it.",
)
def delete_question(context: ActionContext, form: QuestionKeyForm) -> str:
    questions.delete_question(context.challenge, form.key, context.require_confirmation)
    return f"The question {form.key} is deleted."
