"""The home page shows each challenge's state, deadline, metric and leader."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from irmaboard.challenge.runs.models import Extension
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.teams.models import Team
from tests.helpers.findings import build_score_run, write_findings_dataset
from tests.helpers.site import get_leaderboard, publish_directory


@pytest.fixture
def ranked_runs(findings, alice, bob):
    alice.submit_and_score("findings", build_score_run(1))
    bob.submit_and_score("findings", build_score_run(3))


def get_summary(client):
    (summary,) = client.get("/").context["summaries"]
    return summary


def assert_leader_is_first_row():
    leader, row = get_summary(Client()).leader, get_leaderboard("findings")["rows"][0]
    assert (leader.team_name, leader.value) == (row["team"], row["scores"]["total"])


def test_challenge_without_runs_has_a_metric_and_no_leader(findings):
    summary = get_summary(Client())
    assert (summary.state, summary.deadline, summary.leader) == ("open", None, None)
    assert "AUC" in summary.criterion and summary.column.higher_is_better


def test_leader_is_the_first_row_of_the_public_board(ranked_runs):
    assert_leader_is_first_row()
    assert not get_summary(Client()).leader.is_tied


def test_leader_is_the_first_row_of_the_final_ranking_after_the_reveal(
    ranked_runs, organizer_client
):
    organizer_client.post_action("findings", "close-phase")
    organizer_client.post_action("findings", "reveal")
    assert get_summary(Client()).state == "revealed"
    assert_leader_is_first_row()


def test_tie_for_the_lead_is_marked(findings, alice, bob):
    for participant in (alice, bob):
        participant.submit_and_score("findings", build_score_run(2))
    assert get_summary(Client()).leader.is_tied


def test_leader_of_a_restricted_board_is_for_participants(ranked_runs, alice, outsider):
    Challenge.objects.update(board_visibility="participants")
    assert "bob" not in Client().get("/").text
    assert get_summary(outsider.browser).leader is None
    assert get_summary(alice.browser).leader.team_name == "bob"


def test_leader_of_a_pseudonymous_board_is_named_only_to_its_team(ranked_runs, alice, bob):
    Challenge.objects.update(board_visibility="pseudonymous")
    assert "bob" not in alice.browser.get("/").text
    assert get_summary(bob.browser).leader.team_name == "bob"


def test_extension_changes_the_state_only_for_its_team(ranked_runs, alice, bob):
    now = timezone.now()
    Phase.objects.update(closes_at=now, has_extensions=True)
    extension = Extension.objects.create(
        team=Team.objects.get(name="alice"), phase=Phase.objects.get(), closes_at=now + timedelta(1)
    )
    viewer_summary, other_summary = get_summary(alice.browser), get_summary(bob.browser)
    assert (viewer_summary.state, viewer_summary.deadline) == ("open", extension.closes_at)
    assert (other_summary.state, other_summary.deadline) == ("closed", now)


def test_query_count_does_not_grow_with_challenges(alice, tmp_path):
    query_counts = set()
    for slug in ("first", "second", "third"):
        publish_directory(write_findings_dataset(tmp_path / slug), slug, benchmark=True)
        alice.submit_and_score(slug, build_score_run())
        alice.browser.get("/")
        with CaptureQueriesContext(connection) as queries:
            alice.browser.get("/")
        query_counts.add(len(queries))
    assert len(query_counts) == 1
