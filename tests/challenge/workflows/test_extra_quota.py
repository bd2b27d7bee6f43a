from irmaboard.challenge.audit.models import Entry
from tests.challenge.teams.team_helpers import get_remaining_quota
from tests.helpers.errors import assert_error_response

ACTION_PATH = "/challenges/shapes/set-extra-quota?phase=validation"


def test_extra_daily_quota_requires_a_daily_limit_and_adds_to_it(shapes, organizer_client, alice):
    response = organizer_client.post(ACTION_PATH, team="alice", daily=1, total=2)
    assert_error_response(response, 422, "extra_quota_without_limit")
    assert (
        organizer_client.post(ACTION_PATH, team="alice", daily=1).json()["detail"].endswith(": 6.")
    )
    assert get_remaining_quota(alice) == 6


def test_extra_daily_quota_has_no_effect_once_the_daily_limit_is_removed(shapes, organizer_client):
    organizer_client.post_action("shapes", "set-extra-quota", "validation", team="alice", daily=1)
    teams_url = "/challenges/shapes/manage/teams/"
    assert "1 a day" in organizer_client.browser.get(teams_url).text
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", daily_quota=None, total_quota=3
    )
    assert "1 a day" not in organizer_client.browser.get(teams_url).text
    response = organizer_client.post(ACTION_PATH, team="alice", daily=2)
    assert_error_response(response, 422, "extra_quota_without_limit")
    assert (
        organizer_client.post(ACTION_PATH, team="alice", total=2).json()["detail"].endswith(": 5.")
    )


def test_unchanged_extra_quota_is_not_audited(shapes, organizer_client):
    assert "unchanged" in organizer_client.post(ACTION_PATH, team="alice").json()["detail"]
    assert not Entry.objects.filter(action="set-extra-quota").exists()
