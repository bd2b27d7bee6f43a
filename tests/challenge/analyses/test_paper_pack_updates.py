"""A paper pack is never served after its inputs have changed."""

import csv
import io
import zipfile

import pytest

from irmaboard.challenge.analyses import runner
from irmaboard.challenge.analyses.models import PaperPack
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues, drain_queues_with_statistics

PAPER_PATH = "/challenges/shapes/paper"
MANAGE_URL = "/challenges/shapes/manage/"


@pytest.fixture(autouse=True)
def paper_pack(run_ids, organizer_client):
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()


def download_ranking(organizer_client):
    response = organizer_client.get(PAPER_PATH)
    assert response.status_code == 200
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        lines = archive.read("validation/total-ranking.csv").decode("utf-8-sig").splitlines()
    return [(row["team"], float(row["error"])) for row in csv.DictReader(lines)]


def test_pack_is_rebuilt_after_each_change(run_ids, shapes, alice, bob, organizer_client):
    first_run_id = run_ids[0]

    def merge_teams():
        alice.post_action("shapes", "invite-teammate", username="bob")
        bob.post_action("shapes", "join-team", team="A")

    for change_data, expected_ranking in (
        (
            lambda: organizer_client.post_action(
                "shapes", "exclude-run", run=first_run_id, exclusion="disqualified", reason="Rule 1"
            ),
            [("bob", 2)],
        ),
        (
            lambda: organizer_client.post_action("shapes", "restore-run", run=first_run_id),
            [("alice", 1), ("bob", 2)],
        ),
        (lambda: alice.post_action("shapes", "rename-team", name="A"), [("A", 1), ("bob", 2)]),
        (lambda: bob.submit_and_score("shapes", shapes.build_run(0, 0)), [("bob", 0), ("A", 1)]),
        (lambda: bob.post_action("shapes", "choose-final", run=run_ids[1]), [("A", 1), ("bob", 2)]),
        (lambda: alice.post_action("shapes", "withdraw-run", run=first_run_id), [("bob", 2)]),
        (merge_teams, [("A", 2)]),
    ):
        change_data()
        assert_error_response(organizer_client.get(PAPER_PATH), 404, "paper_pack_outdated")
        drain_queues()
        assert download_ranking(organizer_client) == expected_ranking


def test_deleted_account_is_removed_from_the_pack(alice, organizer_client):
    assert alice.post("/account/delete", username="alice").status_code < 300
    assert "paper.zip" not in organizer_client.browser.get(MANAGE_URL).text
    assert organizer_client.browser.get(f"{MANAGE_URL}paper.zip").url == MANAGE_URL
    drain_queues()
    assert "paper.zip" in organizer_client.browser.get(MANAGE_URL).text
    assert "alice" not in dict(download_ranking(organizer_client))


def test_change_during_the_job_makes_the_pack_outdated(alice, organizer_client, monkeypatch):
    generate_files = runner.generate_paper_files

    def generate_files_and_rename_team(challenge):
        yield from generate_files(challenge)
        alice.post_action("shapes", "rename-team", name="A")

    monkeypatch.setattr(runner, "generate_paper_files", generate_files_and_rename_team)
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()
    assert PaperPack.objects.get().is_outdated


def test_unrelated_change_does_not_outdate_the_pack(run_ids, organizer_client):
    organizer_client.post_action("shapes", "save-page", title="Rules", text="Be fair.")
    organizer_client.get(f"/runs/{run_ids[0]}/report")
    drain_queues_with_statistics()
    assert download_ranking(organizer_client) == [("alice", 1), ("bob", 2)]
