"""Answers that are given on joining, or later."""

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.questions.models import Answer
from irmaboard.challenge.teams.models import Invitation, Membership
from irmaboard.challenge.workflows.account_deletion import delete_account
from tests.helpers.errors import assert_error_response
from tests.helpers.questions import submit_answered_run

ANSWERS_LINK = 'href="/challenges/shapes/answers/"'


def get_team_answers(client):
    return client.get("/challenges/shapes/answers").json()


def test_joining_needs_the_required_answers(questions, outsider):
    assert_error_response(outsider.join_challenge("shapes"), 422, "answer_required")
    assert not Membership.objects.filter(user=outsider.user).exists()


def test_choice_is_stored_in_the_organizers_spelling(questions, outsider):
    outsider.post("/challenges/shapes/join", accept_terms=True, answers={"country": " peru"})
    assert get_team_answers(outsider) == {"outsider": {"country": "Peru"}}


def test_join_page_asks_and_stores_answers(questions, outsider):
    assert 'name="answer.country"' in outsider.browser.get("/challenges/shapes/data/").text
    form = {"accept_terms": "on", "answer.country": "Korea, South"}
    outsider.browser.post("/challenges/shapes/join/", form)
    assert get_team_answers(outsider) == {"outsider": {"country": "Korea, South"}}


def test_join_page_without_a_required_question_is_shown_again(questions, outsider):
    response = outsider.browser.post("/challenges/shapes/join/", {"accept_terms": "on"})
    assert response.status_code == 422
    assert [problem.code for problem in response.context["form_error"].problems] == [
        "answer_required"
    ]
    assert 'name="answer.country"' in response.text
    assert not Membership.objects.filter(user=outsider.user).exists()


def test_overview_commands_have_the_required_answers(questions, outsider, alice):
    html = outsider.browser.get("/challenges/shapes/").text
    for key in ("country", "external"):
        assert f'--answer {key}=""' in html
        assert f', answers={{"{key}": ""}})' in html
    assert "--answer paper" not in html
    assert "--answer country" not in alice.browser.get("/challenges/shapes/").text


def test_later_question_does_not_block_a_member(questions, shapes, alice):
    assert alice.join_challenge("shapes").status_code == 200
    assert submit_answered_run(alice, shapes.build_run(), external=False)["status"] == "scored"


def test_member_is_reminded_until_they_answer(questions, alice):
    assert ANSWERS_LINK in alice.browser.get("/challenges/shapes/submit/").text
    alice.browser.post("/challenges/shapes/answers/", {"answer.country": "Peru"})
    assert ANSWERS_LINK not in alice.browser.get("/challenges/shapes/submit/").text


def test_answers_follow_a_member_into_another_team(run_id, alice, bob):
    assert get_team_answers(bob) == {"bob": {"country": ""}}
    bob.post_action("shapes", "invite-teammate", username="alice")
    alice.post_action("shapes", "join-team", team="bob")
    assert get_team_answers(bob)["alice"] == {"country": "Peru"}
    assert bob.get(f"/runs/{run_id}").json()["answers"]["external"] == "yes"


def test_account_deletion_erases_the_answers(run_id, alice):
    assert Answer.objects.count() == 3
    delete_account(alice.user, confirmed_username="alice")
    assert not Answer.objects.exists()


def test_invitation_signup_needs_the_answers_before_it_creates_an_account(
    questions, organizer_client, client
):
    organizer_client.post_action("shapes", "invite", people=["student@example.org"])
    url = f"/challenges/shapes/invitation/?invitation={Invitation.objects.get().code}"
    form = {"username": "student", "accept_terms": "on", "accepted_version": 1}
    form |= dict.fromkeys(("password1", "password2"), "a long enough phrase")
    assert 'name="answer.country"' in client.post(url, form).text
    assert not User.objects.filter(username="student").exists()
    client.post(url, form | {"answer.country": "Peru"})
    assert Answer.objects.get(user__username="student").value == "Peru"
