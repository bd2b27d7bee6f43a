import pytest


@pytest.fixture
def closed_phase(shapes, organizer_client, alice, set_clock):
    """`validation` closed an hour ago, at 2040-01-10 12:00 UTC. Alice has a run with 5 errors."""
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", closes="2040-01-10 12:00+00:00"
    )
    set_clock("2040-01-10 11:00")
    alice.submit_and_score("shapes", shapes.build_run(public=5, private=5))
    set_clock("2040-01-10 13:00")
