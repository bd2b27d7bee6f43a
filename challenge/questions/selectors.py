"""Queries for questions and answers. A table without questions costs no query."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from irmaboard.challenge import policy
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.core.questions import Question, Scope
from irmaboard.challenge.roles import Role
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Membership
from irmaboard.evaluation.problems import quote_value


@dataclass(frozen=True)
class AnswerTable:
    """The answers to the questions of one scope, with a row per user or per run."""

    questions: list[Question]
    #: The answers by user id or run id, then by key.
    rows: dict[int, dict[str, str]]

    @property
    def header(self) -> list[str]:
        return [f"answer {question.key}" for question in self.questions]

    def get_answers(self, row_id: int | None) -> dict[str, str]:
        """Return the answers of the user or run `row_id` by key, with "" for a missing one."""
        row = self.rows.get(row_id or 0, {})
        return {question.key: row.get(question.key, "") for question in self.questions}

    def get_cells(self, row_id: int | None) -> list[str]:
        """Return the answers of the user or run `row_id`, in the order of `header`."""
        return list(self.get_answers(row_id).values())


def list_questions(challenge: Challenge, scope: Scope | None = None) -> list[Question]:
    """Return the questions of `challenge` in `scope`, or all of them if that is None."""
    questions = (Question.model_construct(**values) for values in challenge.questions)
    return [question for question in questions if scope in (None, question.scope)]


def get_question(challenge: Challenge, key: str) -> Question:
    """Return the question `key` of `challenge`, or raise NotFoundError."""
    for question in list_questions(challenge):
        if question.key == key:
            return question
    raise NotFoundError.from_message(
        f"There is no question {quote_value(key)}.", code="question_not_found"
    )


def get_registration_table(
    challenge: Challenge, user_ids: Iterable[int] | None = None
) -> AnswerTable:
    """Return the registration answers of `user_ids`, or of all users. It checks no permission."""
    filters = {} if user_ids is None else {"user__in": user_ids}
    return _load_table(challenge, "registration", "user", run=None, **filters)


def get_run_table(challenge: Challenge, run_ids: Iterable[int] | None = None) -> AnswerTable:
    """Return the answers of `run_ids`, or of all runs. It checks no permission."""
    filters = {} if run_ids is None else {"run__in": run_ids}
    return _load_table(challenge, "run", "run", run__isnull=False, **filters)


def get_member_answers(challenge: Challenge, role: Role) -> dict[str, dict[str, str]]:
    """Return the registration answers of the members of `role.team`, by username."""
    members = Membership.objects.filter(team=role.team).order_by("pk")
    usernames = dict(members.values_list("user", "user__username"))
    table = get_registration_table(challenge, usernames)
    return {username: table.get_answers(user_id) for user_id, username in usernames.items()}


def get_visible_run_answers(role: Role, runs: list[Run]) -> dict[int, dict[str, str]]:
    """Return the non-empty answers that `role` may see, by run id. `runs` share a challenge."""
    if not runs:
        return {}
    challenge = runs[0].phase.challenge
    table = get_run_table(challenge, [run.pk for run in runs])
    public_keys = {question.key for question in table.questions if question.public}

    def is_visible(run: Run, key: str) -> bool:
        if policy.can_view_team_decisions(role, run):
            return True
        # An answer such as a paper's link would identify a team that has a pseudonym.
        return key in public_keys and policy.can_identify_team(role, challenge, run.team)

    return {
        run.pk: {
            key: value
            for key, value in table.get_answers(run.pk).items()
            if value and is_visible(run, key)
        }
        for run in runs
    }


def _load_table(challenge: Challenge, scope: Scope, id_field: str, **filters: Any) -> AnswerTable:
    questions = list_questions(challenge, scope)
    rows: dict[int, dict[str, str]] = defaultdict(dict)
    if questions:
        answers = challenge.answers.filter(**filters)
        for row_id, key, value in answers.values_list(id_field, "key", "value"):
            rows[row_id][key] = value
    return AnswerTable(questions, rows)
