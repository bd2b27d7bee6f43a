"""The rows, ranks and files of the grade sheet."""

import csv
import io
from datetime import datetime

import pytest
from openpyxl import load_workbook

from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.teams.models import Team, TeamChange
from tests.challenge.courses.course_helpers import get_grades, upload_class_list
from tests.challenge.teams.team_helpers import form_team
from tests.helpers.errors import assert_error_response
from tests.helpers.metric_boards import MIXED_METRICS, build_graded_run, publish_findings
from tests.helpers.questions import add_questions, submit_answered_run
from tests.helpers.reference_runs import post_reference_run
from tests.helpers.site import UserClient, drain_queues

CLASS_LIST = "Name,Username,Number\n=1+1,alice,007\nAbsent,absent,008\n"


def submit_errors(shapes, client, count):
    """Submit a run with `count` errors on the private images."""
    return client.submit_and_score("shapes", shapes.build_run(private=count))


def add_reference(shapes, name, count):
    run = shapes.build_run(private=count)
    post_reference_run(shapes.organizer, "shapes", run, name, phase="validation")
    drain_queues()


def list_values(rows, key):
    return {username: row[key] for username, row in rows.items()}


def read_csv(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_sheet_has_everyone_enrolled_and_marks_other_participants(shapes, organizer_client, bob):
    upload_class_list(organizer_client, CLASS_LIST, "shapes")
    submit_errors(shapes, bob, 1)
    rows = get_grades(organizer_client)
    assert [(name, row["on_list"], row["status"]) for name, row in rows.items()] == [
        ("alice", "yes", "no_run"),
        ("absent", "yes", "no_account"),
        ("bob", "no", "ranked"),
    ]


def test_baseline_takes_no_rank_and_ties_share_one(shapes, organizer_client, alice, bob):
    carol, leader = UserClient(add_user("carol")), UserClient(add_user("leader"))
    for client, count in ((leader, 0), (alice, 1), (bob, 1), (carol, 2)):
        submit_errors(shapes, client, count)
    Team.objects.get(name="leader").memberships.all().delete()
    Team.objects.filter(name="leader").update(is_baseline=True)
    assert list_values(get_grades(organizer_client), "rank") == {"alice": 1, "bob": 1, "carol": 3}
    results = read_csv(organizer_client.get("/challenges/shapes/results.csv"))
    assert [(row["members"], row["final_participant_rank total"]) for row in results] == [
        ("", ""),
        ("alice", "1"),
        ("bob", "1"),
        ("carol", "3"),
    ]


def test_tie_does_not_beat_the_chosen_reference(shapes, organizer_client, alice, bob):
    submit_errors(shapes, alice, 1)
    submit_errors(shapes, bob, 2)
    add_reference(shapes, "Strong", 0)
    add_reference(shapes, "Weak", 2)
    assert not any(list_values(get_grades(organizer_client), "beats_reference").values())
    organizer_client.post_action("shapes", "choose-grade-reference", "validation", reference="Weak")
    rows = get_grades(organizer_client)
    assert list_values(rows, "beats_reference") == {"alice": True, "bob": False}


@pytest.mark.parametrize(
    ("metrics", "ranking"), [(MIXED_METRICS[:1], {}), (MIXED_METRICS, {"method": "mean_rank"})]
)
def test_rank_follows_the_metric(organizer_client, alice, bob, tmp_path, metrics, ranking):
    publish_findings(tmp_path / "data", organizer_client.user, metrics, benchmark=True, **ranking)
    alice.submit_and_score("findings", build_graded_run(6))
    bob.submit_and_score("findings", build_graded_run(0))
    post_reference_run(organizer_client, "findings", build_graded_run(3), "Reader")
    drain_queues()
    rows = get_grades(organizer_client, "findings", "")
    assert list_values(rows, "rank") == {"alice": 2, "bob": 1}
    assert list_values(rows, "beats_reference") == {"alice": False, "bob": True}


def test_teammates_share_the_result_under_the_new_name(shapes, organizer_client, alice, bob):
    submit_errors(shapes, bob, 1)
    form_team(alice, bob)
    alice.post_action("shapes", "rename-team", name="Pair")
    rows = get_grades(organizer_client).values()
    assert [(row["team"], row["rank"], row["run_count"]) for row in rows] == [("Pair", 1, 1)] * 2


@pytest.mark.parametrize("has_history", [True, False])
def test_merge_after_the_deadline_changes_no_grade(
    shapes, organizer_client, alice, bob, has_history
):
    submit_errors(shapes, alice, 0)
    submit_errors(shapes, bob, 2)
    organizer_client.post_action("shapes", "close-phase", "validation")
    expected = get_grades(organizer_client)
    form_team(alice, bob)
    if not has_history:
        TeamChange.objects.all().delete()
    assert get_grades(organizer_client) == expected


def test_leaving_after_the_deadline_keeps_the_grade(shapes, organizer_client, alice, bob):
    form_team(alice, bob)
    submit_errors(shapes, alice, 0)
    organizer_client.post_action("shapes", "close-phase", "validation")
    bob.post_action("shapes", "leave-team")
    assert get_grades(organizer_client)["bob"]["rank"] == 1


def test_late_run_is_counted_but_not_ranked(shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "edit-phase", "validation", late_runs=True)
    organizer_client.post_action("shapes", "close-phase", "validation")
    alice.submit_and_score("shapes", shapes.build_run(), phase="validation", late=True)
    row = get_grades(organizer_client)["alice"]
    assert (row["late_runs"], row["run_count"], row["rank"]) == (1, 0, None)


def test_extension_is_shown(shapes, organizer_client):
    organizer_client.post_action("shapes", "close-phase", "validation")
    fields = {"team": "alice", "closes": "2040-01-10 14:00+00:00"}
    organizer_client.post_action("shapes", "grant-extension", "validation", **fields)
    rows = get_grades(organizer_client)
    assert list_values(rows, "extended_until") == {"alice": "2040-01-10T14:00:00Z", "bob": None}


def test_file_has_the_end_of_a_revoked_extension_in_seconds(shapes, organizer_client):
    organizer_client.post_action("shapes", "close-phase", "validation")
    fields = {"team": "alice", "closes": "2040-01-10"}
    organizer_client.post_action("shapes", "grant-extension", "validation", **fields)
    organizer_client.post_action("shapes", "revoke-extension", "validation", team="alice")
    row, _ = read_csv(organizer_client.get("/challenges/shapes/grades.csv", phase="validation"))
    assert datetime.fromisoformat(row["extended_until"]).microsecond == 0


def test_file_has_the_answers_of_person_and_final_run(shapes, organizer_client, alice):
    add_questions(organizer_client)
    alice.post_action("shapes", "answer-registration", answers={"country": "Peru"})
    submit_answered_run(alice, shapes.build_run(), external=True, paper="https://example.org/a")
    row, _ = read_csv(organizer_client.get("/challenges/shapes/grades.csv", phase="validation"))
    assert (row["answer country"], row["answer paper"]) == ("Peru", "https://example.org/a")


def test_reading_the_sheet_is_audited(shapes, organizer_client):
    organizer_client.browser.get("/challenges/shapes/manage/grades/")
    assert Entry.objects.latest("pk").action == "export-grades"


def test_phase_is_not_guessed(shapes, organizer_client):
    assert_error_response(organizer_client.get("/challenges/shapes/grades"), 422, "phase_required")


def test_workbook_keeps_formulas_and_zeros_as_text(shapes, organizer_client):
    upload_class_list(organizer_client, CLASS_LIST, "shapes")
    response = organizer_client.get("/challenges/shapes/grades.xlsx", phase="validation")
    cells = load_workbook(io.BytesIO(response.content)).active[2]
    assert [(cell.value, cell.data_type) for cell in cells[:3:2]] == [("=1+1", "s"), ("007", "s")]


def test_csv_escapes_formulas(shapes, organizer_client):
    upload_class_list(organizer_client, CLASS_LIST, "shapes")
    rows = read_csv(organizer_client.get("/challenges/shapes/grades.csv", phase="validation"))
    assert (rows[0]["Name"], rows[0]["Number"]) == ("'=1+1", "007")
