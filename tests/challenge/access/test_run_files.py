"""A run's files stay private to its team and the organizers, even after the reveal."""

import pytest
from django.test import Client


@pytest.fixture
def file_path(shapes, alice, organizer_client):
    run_id = alice.submit_and_score("shapes", shapes.build_run(1))["id"]
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("shapes", action, "validation")
    return f"/runs/{run_id}/files/0"


def request_page_and_api(user_client, path):
    return [user_client.browser.get(path), user_client.get(path)]


def test_anonymous_user_must_authenticate(file_path):
    responses = [Client().get(file_path), Client().get(f"/api/v1{file_path}")]
    assert [response.status_code for response in responses] == [302, 401]


def test_other_users_get_404(file_path, bob, outsider):
    responses = request_page_and_api(bob, file_path) + request_page_and_api(outsider, file_path)
    assert [response.status_code for response in responses] == [404] * 4


def test_team_and_organizer_get_the_original_bytes(file_path, shapes, alice, organizer_client):
    responses = request_page_and_api(alice, file_path) + request_page_and_api(
        organizer_client, file_path
    )
    assert [response.getvalue() for response in responses] == [shapes.build_run(1)] * 4
