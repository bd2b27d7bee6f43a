"""A board whose statistics job fails."""

from unittest import mock

from irmaboard.challenge.jobs.models import Job
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues_with_statistics, get_leaderboard


def test_failure_replaces_earlier_statistics_until_retried(shapes, organizer_client, alice, bob):
    def get_statistics_state():
        board = get_leaderboard("shapes")
        page = organizer_client.browser.get("/challenges/shapes/leaderboard/").text
        assert ("retry-statistics" in page) == board["statistics_failed"]
        return board["statistics_failed"], [bool(row["rank_range"]) for row in board["rows"]]

    for error_count, client in enumerate((alice, bob), 1):
        client.submit_and_score("shapes", shapes.build_run(error_count))
    drain_queues_with_statistics()
    assert get_statistics_state() == (False, [True, True])
    response = organizer_client.post_action_expecting_error("shapes", "retry-statistics")
    assert_error_response(response, 422, "no_failed_statistics")

    bob.submit_and_score("shapes", shapes.build_run(0))
    error = InputError.from_message("The errors cannot be read.", code="unreadable_file")
    target = "irmaboard.challenge.leaderboards.rankings.load_standing_errors"
    with mock.patch(target, side_effect=error):
        drain_queues_with_statistics()
    assert get_statistics_state() == (True, [False, False])

    organizer_client.post_action("shapes", "retry-statistics")
    drain_queues_with_statistics()
    assert get_statistics_state() == (False, [True, True])
    assert not Job.objects.filter(state=Job.State.FAILED).exists()
