from datetime import timedelta

import pytest
from django.utils import timezone

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge, Phase
from tests.challenge.teams.team_helpers import get_remaining_quota, get_team
from tests.helpers.errors import assert_error_response


@pytest.fixture
def submit_runs(shapes, organizer_client, alice):
    """A function that submits distinct runs under a daily quota of 2. Alice has invited Bob."""
    organizer_client.post_action("shapes", "edit-phase", "validation", daily_quota=2)
    alice.post_action("shapes", "invite-teammate", username="bob")
    error_counts = iter(range(10))

    def submit_distinct_runs(user_client, run_count):
        for _ in range(run_count):
            assert (
                user_client.submit_run("shapes", shapes.build_run(next(error_counts))).status_code
                == 202
            )

    return submit_distinct_runs


def request_merge(user_client):
    return user_client.post("/challenges/shapes/join-team", team="alice")


def backdate_publication(days):
    published_at = timezone.now() - timedelta(days=days)
    Entry.objects.filter(action="publish").update(at=published_at)
    Challenge.objects.update(created_at=published_at)


def test_leaving_and_rejoining_does_not_double_the_daily_quota(submit_runs, alice, bob):
    assert request_merge(bob).status_code == 200
    bob.post_action("shapes", "leave-team")
    submit_runs(alice, 2)
    submit_runs(bob, 2)
    alice.post_action("shapes", "invite-teammate", username="bob")
    response = request_merge(bob)
    assert_error_response(response, 422, "merge_exceeds_daily_quota")
    _, next_day = Challenge.objects.get().get_day_bounds(timezone.now())
    assert f"{next_day:%Y-%m-%d} 00:00" in response.json()["detail"]
    assert alice.get("/challenges/shapes/runs").json()["count"] == 2
    assert get_team(bob)["invited_by"] == ["alice"]

    backdate_publication(days=1)
    assert request_merge(bob).status_code == 200
    assert get_remaining_quota(alice) == 0


def test_days_count_from_the_later_of_publication_and_opening(submit_runs, alice, bob):
    submit_runs(alice, 2)
    submit_runs(bob, 1)
    phases = Phase.objects.filter(slug="validation")
    phases.update(opens_at=timezone.now() - timedelta(days=9))
    Challenge.objects.update(created_at=timezone.now() - timedelta(days=9))
    assert_error_response(request_merge(bob), 422, "merge_exceeds_daily_quota")
    backdate_publication(days=9)
    phases.update(opens_at=timezone.now())
    assert_error_response(request_merge(bob), 422, "merge_exceeds_daily_quota")
    Run.objects.update(received_at=timezone.now() - timedelta(days=1))
    assert request_merge(bob).status_code == 200


def test_extra_daily_quota_raises_the_limit(submit_runs, alice, bob, organizer_client):
    submit_runs(alice, 2)
    submit_runs(bob, 1)
    organizer_client.post_action("shapes", "set-extra-quota", "validation", team="bob", daily=1)
    assert request_merge(bob).status_code == 200


def test_member_without_runs_can_join_a_team_over_the_limit(
    submit_runs, alice, bob, organizer_client
):
    submit_runs(alice, 2)
    organizer_client.post_action("shapes", "edit-phase", "validation", daily_quota=1)
    assert request_merge(bob).status_code == 200
