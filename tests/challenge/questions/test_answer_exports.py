"""Questions and answers in the organizers' lists and downloads."""

import csv

from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.workflows.export import export_challenge, write_export_directory
from tests.helpers.archives import read_zip
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, publish_directory


def parse_csv(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def test_results_have_run_and_registration_answers(run_id, organizer_client):
    (row,) = parse_csv(organizer_client.get("/challenges/shapes/results.csv").content)
    assert (row["answer country"], row["answer external"]) == ("Peru", "yes")


def test_team_list_has_registration_answers(run_id, organizer_client):
    teams = organizer_client.get("/challenges/shapes/teams").json()["teams"]
    answers = {team["name"]: team["members"][0]["answers"] for team in teams}
    assert answers == {"alice": {"country": "Peru"}, "bob": {"country": ""}}
    assert "Peru" in organizer_client.browser.get("/challenges/shapes/manage/teams/").text


def test_formula_in_an_answer_stays_text(shapes, organizer_client, alice):
    organizer_client.post_action("shapes", "add-question", key="lab", label="Lab")
    alice.post_action("shapes", "answer-registration", answers={"lab": "=1+1"})
    files = read_zip(organizer_client.get("/challenges/shapes/export"))
    assert [row["answer lab"] for row in parse_csv(files["registration-answers.csv"])] == [
        "'=1+1",
        "",
    ]


def test_questions_survive_export_and_publication(questions, tmp_path):
    context = resolve_context(OPERATOR, "shapes")
    write_export_directory(export_challenge(context, OPERATOR), tmp_path / "export")
    copy = publish_directory(tmp_path / "export", "copy", draft=True).challenge
    copy.refresh_from_db()
    assert len(copy.questions) == 3
    assert copy.questions == context.challenge.questions


def test_paper_pack_has_answers_and_is_outdated_by_a_correction(run_id, organizer_client, alice):
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()
    files = read_zip(organizer_client.get("/challenges/shapes/paper"))
    assert parse_csv(files["run-answers.csv"])[0]["answer external"] == "yes"
    alice.post_action("shapes", "answer-run", run=run_id, answers={"external": False})
    response = organizer_client.get("/challenges/shapes/paper")
    assert_error_response(response, 404, "paper_pack_outdated")
