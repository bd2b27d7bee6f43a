"""Which fields of a run its team, former members and other users see."""

import pytest

from tests.challenge.teams.team_helpers import form_team

RUNS_URL = "/challenges/shapes/runs/?phase=validation"


@pytest.fixture
def run_id(shapes, alice, bob):
    """A run that Bob sent as a member of Alice's team."""
    form_team(alice, bob)
    return bob.submit_and_score("shapes", shapes.build_run(1))["id"]


def test_submitter_is_visible_only_to_the_team_and_organizers(
    run_id, alice, organizer_client, outsider
):
    for viewer in (alice, organizer_client):
        page = viewer.browser.get(RUNS_URL).text
        assert f"Run {run_id}: run.csv" in page
        assert "Sent by bob" in page
        assert viewer.get(f"/runs/{run_id}").json()["submitted_by"] == "bob"
    assert outsider.get(f"/runs/{run_id}").json()["submitted_by"] is None
    assert "bob" not in outsider.browser.get(f"/runs/{run_id}/").text


def test_former_member_does_not_see_later_final_choice_or_exclusion(
    run_id, alice, bob, organizer_client
):
    bob.post_action("shapes", "leave-team")
    alice.post_action("shapes", "choose-final", run=run_id)
    (row,) = bob.get("/challenges/shapes/runs").json()["rows"]
    assert (row["team"], row["final"]) == ("alice", None)
    page = bob.browser.get(RUNS_URL).text
    assert page.index("Your team has no run") < page.index("have left") < page.index("run.csv")
    assert ">Final<" not in page + bob.browser.get(f"/runs/{run_id}/").text

    organizer_client.post_action("shapes", "exclude-run", run=run_id, reason="Confidential")
    detail = bob.get(f"/runs/{run_id}").json()
    assert (detail["exclusion"], detail["reason"]) == ("", "")
    page = bob.browser.get(f"/runs/{run_id}/").text
    assert "Confidential" not in page
    assert "final run" not in page


def test_submitter_keeps_access_to_a_closed_phase_run_after_a_team_merge(
    shapes, alice, bob, organizer_client
):
    run_id = bob.submit_and_score("shapes", shapes.build_run(1))["id"]
    bob.post_action("shapes", "choose-final", run=run_id)
    organizer_client.post_action("shapes", "close-phase", "validation")
    form_team(alice, bob)
    assert bob.get(f"/runs/{run_id}").json()["final"] is True
    assert "have left" not in bob.browser.get(RUNS_URL).text
