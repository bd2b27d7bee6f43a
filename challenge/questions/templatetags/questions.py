"""Template tags that add questions and answers to the pages of other apps."""

from typing import Any

from django import template
from django.db.models import Count

from irmaboard.challenge.core.questions import Scope
from irmaboard.challenge.questions import selectors
from irmaboard.challenge.questions.forms import read_prefixed_values
from irmaboard.challenge.questions.inputs import BoundQuestion, build_inputs
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Team

register = template.Library()


@register.inclusion_tag("questions/inputs.html", takes_context=True)
def show_question_inputs(context: template.Context, scope: Scope) -> dict[str, Any]:
    """Render an input for each question of `scope`, with the value that was posted."""
    questions = selectors.list_questions(context["challenge"], scope)
    return {"inputs": build_inputs(questions, read_prefixed_values(context["request"].POST))}


@register.inclusion_tag("questions/inputs.html", takes_context=True)
def show_added_inputs(context: template.Context) -> dict[str, Any]:
    """Render the run questions that the page lacks which `submit.js` has just sent."""
    request = context["request"]
    values, added_keys = read_prefixed_values(request.POST), request.POST.getlist("added_question")
    questions = [
        question
        for question in selectors.list_questions(context["challenge"], "run")
        if request.headers.get("X-Requested-With") == "fetch"
        and (question.key not in values or question.key in added_keys)
    ]
    return {"inputs": build_inputs(questions, values), "is_added": True}


@register.simple_tag(takes_context=True)
def list_run_answers(context: template.Context, run: Run) -> list[BoundQuestion]:
    """Return the questions whose answers the viewer may see. The team also gets unanswered ones."""
    role = context["role"]
    answers = selectors.get_visible_run_answers(role, [run])[run.pk]
    inputs = build_inputs(selectors.list_questions(context["challenge"], "run"), answers)
    return [bound for bound in inputs if bound.value or run.team == role.team]


@register.simple_tag(takes_context=True)
def list_member_answers(context: template.Context) -> dict[str, list[BoundQuestion]]:
    """Return the registration answers of the viewer's team, by username."""
    challenge, role = context["challenge"], context["role"]
    if not (role.team and (questions := selectors.list_questions(challenge, "registration"))):
        return {}
    answers = selectors.get_member_answers(challenge, role)
    return {username: build_inputs(questions, values) for username, values in answers.items()}


@register.simple_tag
def get_listed_answers(challenge: Challenge, teams: list[Team]) -> dict[int, list[BoundQuestion]]:
    """Return the registration answers of the members of `teams`, by user id. For organizers."""
    user_ids = [member.user_id for team in teams for member in team.memberships.all()]
    table = selectors.get_registration_table(challenge, user_ids)
    return {pk: build_inputs(table.questions, table.get_answers(pk)) for pk in user_ids}


@register.simple_tag(takes_context=True)
def has_unanswered_questions(context: template.Context) -> bool:
    """Return whether the viewer has joined without answering a required registration question."""
    role = context["role"]
    if not role.team:
        return False
    table = selectors.get_registration_table(context["challenge"], [role.user_id])
    answers = table.get_answers(role.user_id)
    return any(question.required and not answers[question.key] for question in table.questions)


@register.simple_tag(takes_context=True)
def list_required_keys(context: template.Context, scope: Scope) -> list[str]:
    """Return the keys of the questions of `scope` that the viewer must answer to proceed."""
    if scope == "registration" and context["role"].team:
        return []
    questions = selectors.list_questions(context["challenge"], scope)
    return [question.key for question in questions if question.required]


@register.simple_tag
def count_answers(challenge: Challenge) -> dict[str, int]:
    """Return the number of answers by question key."""
    return dict(challenge.answers.values_list("key").annotate(Count("pk")))
