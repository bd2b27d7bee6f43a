from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.db import connection

from irmaboard.challenge.core.exceptions import RateLimitError
from irmaboard.challenge.jobs.leases import claim_job
from irmaboard.challenge.roles import get_role
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.services import submit_run
from irmaboard.challenge.runs.uploads import RunUpload
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.readers.files.input_file import InputFile
from tests.helpers.errors import assert_error_response, raises_problem


def submit_at(user_client, phase, content, received_at):
    """Call `submit_run` with the in-memory `phase`, and return the run and whether it is new."""
    user = user_client.user
    context = ChallengeContext(phase.challenge, [phase], phase, get_role(user, phase.challenge))
    upload = RunUpload([InputFile("run", content)])
    return submit_run(user=user, context=context, upload=upload, received_at=received_at)


@pytest.fixture
def accepted_run_ids(blind, alice):
    """The ids of the five runs that use up Alice's daily quota, after one invalid upload."""
    alice.join_challenge("blind")
    assert alice.submit_run("blind", b"nonsense").status_code == 422
    responses = [
        alice.submit_run("blind", alice.build_constant_run("blind", label)) for label in range(1, 6)
    ]
    assert [response.status_code for response in responses] == [202] * 5
    return [response.json()["id"] for response in responses]


def test_upload_over_quota_returns_429_for_that_team_only(accepted_run_ids, alice, bob):
    run = alice.build_constant_run("blind", 6)
    response = alice.submit_run("blind", run)
    assert_error_response(response, 429, "quota_exceeded")
    assert response["Retry-After"].endswith("00:00:00 GMT")
    bob.join_challenge("blind")
    assert bob.submit_run("blind", run).status_code == 202


def test_duplicate_upload_over_quota_returns_the_existing_run(accepted_run_ids, alice):
    response = alice.submit_run("blind", alice.build_constant_run("blind", 1))
    assert response.json()["id"] == accepted_run_ids[0]


def test_daily_quota_renews_at_midnight_in_the_challenge_time_zone(blind, alice):
    alice.join_challenge("blind")
    blind.daily_quota, blind.challenge.time_zone = 1, "Asia/Tokyo"
    first_run, second_run = (alice.build_constant_run("blind", label) for label in (1, 2))
    submit_at(alice, blind, first_run, datetime(2030, 1, 1, 14, 0, tzinfo=UTC))
    with raises_problem("quota_exceeded", match=r"2030-01-02 00:00 \(Asia/Tokyo\)"):
        submit_at(alice, blind, second_run, datetime(2030, 1, 1, 14, 59, tzinfo=UTC))
    _, is_new = submit_at(alice, blind, second_run, datetime(2030, 1, 1, 15, tzinfo=UTC))
    assert is_new


def test_failed_run_uses_no_quota_and_can_be_resubmitted(blind, alice):
    alice.join_challenge("blind")
    blind.daily_quota, now = 1, datetime.now(UTC)
    failed_run, _ = submit_at(alice, blind, alice.build_constant_run("blind"), now)
    claim_job("scoring").fail_job("the worker crashed")
    assert alice.get(f"/runs/{failed_run.pk}").json()["status"] == "failed"
    assert submit_at(alice, blind, alice.build_constant_run("blind"), now)[0] != failed_run


@pytest.mark.django_db(transaction=True)
def test_concurrent_uploads_neither_exceed_the_quota_nor_create_duplicates(blind, alice):
    alice.join_challenge("blind")
    runs = [alice.build_constant_run("blind", 1 + index // 2) for index in range(16)]
    now = datetime.now(UTC)

    def try_submit(run):
        try:
            return submit_at(alice, blind, run, now)[1]
        except RateLimitError:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(try_submit, runs)) == 5
    assert Run.objects.values("digest").distinct().count() == Run.objects.count() == 5


def test_remaining_daily_quota_is_capped_by_the_remaining_total(shapes, alice, organizer_client):
    organizer_client.post_action("shapes", "edit-phase", "validation", total_quota=2)
    alice.submit_run("shapes", shapes.build_run(1))
    assert "1 of 5 runs left today" in alice.browser.get("/challenges/shapes/submit/").text
    alice.submit_run("shapes", shapes.build_run(2))
    assert alice.get("/challenges/shapes").json()["phases"][0]["quota"]["left_today"] == 0
    page = alice.browser.get("/challenges/shapes/submit/").text
    assert "No runs are left" in page
    assert "left today" not in page
