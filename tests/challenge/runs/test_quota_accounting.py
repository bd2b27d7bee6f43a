"""Which requests consume a team's quota, and in which phase."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from irmaboard.challenge.jobs.leases import claim_job
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Phase
from tests.helpers.corrections import flip_true_styles
from tests.helpers.errors import assert_error_response
from tests.helpers.site import UserClient, build_upload_form

DAILY_QUOTA, FINAL_TOTAL_QUOTA = 5, 3


@pytest.fixture(autouse=True)
def fixed_time(shapes, set_clock):
    """Keeps each test within one day of quota and one minute of rate limit."""
    set_clock("2040-01-01 12:00")


@pytest.fixture
def both_phases_open(shapes):
    Phase.objects.update(opens_at=None)


def get_remaining_quota(participant, phase_name="validation"):
    phases = participant.get("/challenges/shapes").json()["phases"]
    return next(phase["quota"]["left"] for phase in phases if phase["name"] == phase_name)


def post_check(participant, content):
    return participant.api.post("/api/v1/challenges/shapes/checks", build_upload_form(content))


def test_invalid_run_uses_no_quota(alice):
    assert alice.submit_run("shapes", b"image_id,shape\n1,blob").status_code == 422
    assert get_remaining_quota(alice) == DAILY_QUOTA


def test_run_whose_job_failed_uses_no_quota_until_it_is_resubmitted(shapes, alice):
    alice.submit_run("shapes", shapes.build_run(1))
    claim_job("scoring").fail_job("the worker crashed")
    assert get_remaining_quota(alice) == DAILY_QUOTA
    alice.submit_and_score("shapes", shapes.build_run(1))
    assert get_remaining_quota(alice) == DAILY_QUOTA - 1


def test_check_uses_no_quota(shapes, alice):
    assert post_check(alice, shapes.build_run(1)).status_code == 200
    assert get_remaining_quota(alice) == DAILY_QUOTA


def test_checks_have_a_rate_limit_separate_from_uploads(shapes, alice, site):
    site.UPLOADS_PER_MINUTE, site.CHECKS_PER_MINUTE = 1, 3
    content = shapes.build_run(1)
    assert [post_check(alice, content).status_code for _ in range(3)] == [200] * 3
    assert_error_response(post_check(alice, content), 429, "rate_limit_exceeded")
    assert alice.submit_run("shapes", content).status_code == 202


def test_rescoring_uses_no_quota(shapes, alice, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(1))
    flip_true_styles(organizer_client, shapes.get_truth_rows()[:1])
    assert get_remaining_quota(alice) == DAILY_QUOTA - 1


def test_withdrawal_refunds_no_quota(shapes, alice):
    run_id = alice.submit_and_score("shapes", shapes.build_run(1))["id"]
    for action in ("withdraw-run", "reenter-run"):
        alice.post_action("shapes", action, run=run_id)
        assert get_remaining_quota(alice) == DAILY_QUOTA - 1


@pytest.mark.django_db(transaction=True)
def test_concurrent_and_duplicate_uploads_stay_within_the_quota(shapes, alice, bob):
    alice.post_action("shapes", "invite-teammate", username="bob")
    bob.post_action("shapes", "join-team", team="alice")
    clients = [UserClient(member.user) for _ in range(8) for member in (alice, bob)]
    contents = [shapes.build_run(index // 2) for index in range(16)]  # each from both teammates

    def submit_run(client, content):
        try:
            return client.submit_run("shapes", content)
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(submit_run, clients, contents))
    assert sorted(response.status_code for response in responses) == [202] * 10 + [429] * 6
    run_ids = {response.json()["id"] for response in responses if response.status_code == 202}
    assert len(run_ids) == Run.objects.count() == DAILY_QUOTA


def test_phase_is_required_when_several_are_open(shapes, alice, both_phases_open):
    assert_error_response(alice.submit_run("shapes", shapes.build_run()), 422, "phase_required")


def test_each_phase_has_a_separate_quota(shapes, alice, both_phases_open):
    for phase, quota in (("validation", DAILY_QUOTA), ("final", FINAL_TOTAL_QUOTA)):
        assert get_remaining_quota(alice, phase) == quota
        *accepted, rejected = (
            alice.submit_run("shapes", shapes.build_run(0, error_count, phase), phase=phase)
            for error_count in range(quota + 1)
        )
        assert [response.status_code for response in accepted] == [202] * quota
        assert_error_response(rejected, 429, "quota_exceeded")


def test_extra_quota_applies_only_to_its_phase(shapes, alice, organizer_client, both_phases_open):
    organizer_client.post_action("shapes", "set-extra-quota", "final", team="alice", total=1)
    assert get_remaining_quota(alice, "final") == FINAL_TOTAL_QUOTA + 1
    assert get_remaining_quota(alice, "validation") == DAILY_QUOTA
