"""Adding and removing organizers."""

from irmaboard.challenge.jobs.models import Job
from tests.helpers.errors import assert_error_response


def test_removing_a_non_organizer_returns_422(shapes, organizer_client):
    response = organizer_client.post("/challenges/shapes/remove-organizer", username="alice")
    assert_error_response(response, 422, "user_not_organizer")


def test_adding_an_existing_organizer_sends_no_email(shapes, organizer_client):
    organizer_client.post_action("shapes", "add-organizer", username="alice")
    job_count = Job.objects.count()
    assert "already" in organizer_client.post_action("shapes", "add-organizer", username="alice")
    assert Job.objects.count() == job_count


def test_overview_does_not_ask_an_organizer_to_join(shapes, organizer_client, outsider):
    assert "Join and get the data" in outsider.browser.get("/challenges/shapes/").text
    assert "Join and get the data" not in organizer_client.browser.get("/challenges/shapes/").text
