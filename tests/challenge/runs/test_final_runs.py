"""A team's choice of final runs, and how withdrawal and exclusion affect it."""

import pytest

from irmaboard.challenge.jobs.leases import claim_job
from irmaboard.challenge.runs.models import Run
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, list_standings


@pytest.fixture
def run_ids(shapes, alice, organizer_client):
    """Alice's best public run, and her best private run, which is her one allowed final run."""
    organizer_client.post_action("shapes", "edit-phase", "validation", final_runs=1)
    ids = [
        alice.submit_and_score("shapes", shapes.build_run(*errors))["id"]
        for errors in ((1, 9), (5, 2))
    ]
    alice.post_action("shapes", "choose-final", run=ids[1])
    return ids


def get_final_ranking(organizer_client):
    organizer_client.post_action("shapes", "close-phase", "validation")
    organizer_client.post_action("shapes", "reveal", "validation")
    drain_queues()
    return list_standings("shapes", phase="validation")


def test_reentering_a_withdrawn_run_restores_the_choice(run_ids, alice, organizer_client):
    message = alice.post_action("shapes", "withdraw-run", run=run_ids[1])
    assert "was a final run" in message
    assert "best run on the public images" in message
    assert alice.get(f"/runs/{run_ids[1]}").json()["final"] is False
    assert "final run again" in alice.post_action("shapes", "reenter-run", run=run_ids[1])
    assert get_final_ranking(organizer_client) == [(1, "alice", 2)]


def test_withdrawal_form_returns_409_if_the_run_became_final_after_rendering(run_ids, alice):
    url = f"/challenges/shapes/do/withdraw-run/?run={run_ids[0]}"
    subject = alice.browser.get(url).context["subject"]
    assert subject.summary == []
    alice.post_action("shapes", "choose-final", run=run_ids[1], final=False)
    alice.post_action("shapes", "choose-final", run=run_ids[0])
    response = alice.browser.post(url, {"run": run_ids[0], "subject_digest": subject.digest})
    assert response.status_code == 409
    assert f"Run {run_ids[0]} is a final run" in response.text
    assert not Run.objects.exclude(exclusion="").exists()


def test_withdrawn_final_run_does_not_count(run_ids, alice, organizer_client):
    alice.post_action("shapes", "withdraw-run", run=run_ids[1])
    assert get_final_ranking(organizer_client) == [(1, "alice", 9)]


def test_reentering_keeps_a_later_choice_and_reports_it(run_ids, alice, organizer_client):
    alice.post_action("shapes", "withdraw-run", run=run_ids[1])
    alice.post_action("shapes", "choose-final", run=run_ids[0])
    message = alice.post_action("shapes", "reenter-run", run=run_ids[1])
    assert "no longer a final run" in message
    assert f"run {run_ids[0]}." in message
    assert get_final_ranking(organizer_client) == [(1, "alice", 9)]


@pytest.mark.parametrize("exclusion", ["hidden", "disqualified"])
def test_exclusion_and_restoration_emails_state_the_effect_on_final_runs(
    run_ids, alice, organizer_client, mailoutbox, exclusion
):
    for _ in range(2):
        organizer_client.post_action(
            "shapes", "exclude-run", run=run_ids[1], exclusion=exclusion, reason="Check"
        )
    organizer_client.post_action("shapes", "restore-run", run=run_ids[1])
    drain_queues()
    excluded_mail, restored_mail = mailoutbox
    assert "was a final run" in excluded_mail.body
    assert "final run again" in restored_mail.body
    assert get_final_ranking(organizer_client) == [(1, "alice", 2)]


def test_repeated_choice_or_description_reports_no_change(run_ids, alice):
    assert "Nothing changed" in alice.post_action("shapes", "choose-final", run=run_ids[1])
    assert "Nothing changed" in alice.post_action(
        "shapes", "choose-final", run=run_ids[0], final=False
    )
    assert "unchanged" in alice.post_action("shapes", "describe-run", run=run_ids[0], name="")


def test_retrying_a_failed_final_run_cannot_exceed_the_limit(run_ids, shapes, alice):
    alice.post_action("shapes", "choose-final", run=run_ids[1], final=False)
    failed_id = alice.submit_run("shapes", shapes.build_run(7)).json()["id"]
    alice.post_action("shapes", "choose-final", run=failed_id)
    claim_job("scoring").fail_job("the worker crashed")
    assert ">Final<" not in alice.browser.get("/challenges/shapes/runs/").text
    alice.post_action("shapes", "choose-final", run=run_ids[0])
    assert [run.pk for run in Run.objects.filter(is_final=True)] == [run_ids[0]]


def test_choice_over_the_limit_is_rejected(run_ids, alice):
    response = alice.post_action_expecting_error("shapes", "choose-final", run=run_ids[0])
    assert_error_response(response, 422, "too_many_final_runs")


def test_rejected_button_redirects_to_the_run_list_with_the_error(run_ids, alice):
    assert 'name="at_once"' in alice.browser.get("/challenges/shapes/runs/").text
    url = "/challenges/shapes/do/choose-final/?phase=validation"
    response = alice.browser.post(url, {"run": run_ids[0], "at_once": ""}, follow=True)
    assert response.redirect_chain == [("/challenges/shapes/runs/?phase=validation", 302)]
    assert "Unmark another run first" in response.text
