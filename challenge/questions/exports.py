"""The answers as records, for the files that organizers download."""

from typing import Any

from irmaboard.challenge.questions.selectors import get_registration_table, get_run_table
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Membership


def list_registration_records(challenge: Challenge) -> list[dict[str, Any]]:
    """Return a record for each member of `challenge`, or none if it asks them no question."""
    table = get_registration_table(challenge)
    if not table.questions:
        return []
    members = Membership.objects.filter(challenge=challenge).order_by("pk")
    return [
        {"username": username, "team": team_name, "answer": table.get_answers(user_id)}
        for user_id, username, team_name in members.values_list(
            "user", "user__username", "team__name"
        )
    ]


def list_run_records(challenge: Challenge) -> list[dict[str, Any]]:
    """Return a record for each participant's run, or none if `challenge` has no run question."""
    table = get_run_table(challenge)
    if not table.questions:
        return []
    runs = Run.objects.filter(phase__challenge=challenge, team__is_baseline=False).order_by("pk")
    return [
        {"phase": phase_slug, "run": run_id, "team": team_name, "answer": table.get_answers(run_id)}
        for run_id, phase_slug, team_name in runs.values_list("pk", "phase__slug", "team__name")
    ]


def list_answer_files(challenge: Challenge) -> dict[str, list[dict[str, Any]]]:
    """Return the records of each non-empty table of answers, by file name."""
    tables = {
        "registration-answers.csv": list_registration_records(challenge),
        "run-answers.csv": list_run_records(challenge),
    }
    return {name: records for name, records in tables.items() if records}


def get_team_answers(challenge: Challenge) -> dict[int, dict[str, str]]:
    """Return by team id its members' distinct answers to each question, joined by semicolons."""
    table = get_registration_table(challenge)
    if not table.questions:
        return {}
    member_ids: dict[int, list[int]] = {
        team_id: [] for team_id in challenge.teams.values_list("pk", flat=True)
    }
    members = Membership.objects.filter(challenge=challenge).order_by("pk")
    for team_id, user_id in members.values_list("team", "user"):
        member_ids.setdefault(team_id, []).append(user_id)

    def join_answers(user_ids: list[int], key: str) -> str:
        values = (table.get_answers(user_id)[key] for user_id in user_ids)
        return "; ".join(dict.fromkeys(filter(None, values)))

    return {
        team_id: {
            question.key: join_answers(user_ids, question.key) for question in table.questions
        }
        for team_id, user_ids in member_ids.items()
    }
