"""A truth correction reaches every run, whatever its state."""

from tests.helpers.corrections import flip_true_styles
from tests.helpers.site import list_standings


def test_scored_and_queued_runs_use_the_corrected_truth(shapes, alice, bob, organizer_client):
    scored_id = alice.submit_and_score("shapes", shapes.build_run(3))["id"]
    bob.submit_and_score("shapes", shapes.build_run(1))
    queued_id = bob.submit_run("shapes", shapes.build_run(0)).json()["id"]
    public_rows = [row for row in shapes.get_truth_rows() if row["public"] == "1"]
    flip_true_styles(organizer_client, public_rows[:3])
    assert alice.get(f"/runs/{scored_id}").json()["scores"]["total"] == 0
    assert bob.get(f"/runs/{queued_id}").json()["scores"]["total"] == 3
    assert list_standings("shapes") == [(1, "alice", 0), (2, "bob", 2)]
