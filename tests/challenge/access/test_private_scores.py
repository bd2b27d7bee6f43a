"""A private score appears in no response, email or log before its phase is revealed."""

import re

import pytest
from django.test import Client

from tests.helpers.site import drain_queues

PRIVATE_SCORE_PATTERN = r"(?<![\d.:])(43|87)\.0"
PAGES = (
    *("", "data/", "submit/", "runs/", "leaderboard/", "baselines/", "team/", "manage/"),
    *("manage/results.csv", "manage/export.zip", "manage/audit/", "manage/files/"),
)
API_ROUTES = ("", "/runs", "/leaderboard", "/data", "/results.json", "/export", "/truth", "/files")
QUERIES = [
    f"?phase={phase}&ranking={ranking}"
    for phase in ("validation", "final")
    for ranking in ("", "final")
]


@pytest.fixture
def run_ids(shapes, alice, organizer_client, mailoutbox):
    """Alice's runs in two closed phases. The private scores are 43 (validation) and 87 (final)."""
    organizer_client.post_action("shapes", "open-phase", "final")
    runs = [
        alice.submit_and_score("shapes", shapes.build_run(2, 43), phase="validation"),
        alice.submit_and_score("shapes", shapes.build_run(0, 87, "final"), phase="final"),
    ]
    assert [run["scores"].get("total") for run in runs] == [2, None]
    organizer_client.post_action("shapes", "exclude-run", run=runs[0]["id"], reason="Under review")
    organizer_client.post_action("shapes", "restore-run", run=runs[0]["id"])
    for phase in ("validation", "final"):
        organizer_client.post_action("shapes", "close-phase", phase)
    drain_queues()
    return [run["id"] for run in runs]


@pytest.fixture
def non_organizer_clients(alice, bob):
    return [Client(), alice.browser, alice.api, bob.browser, bob.api]


def find_private_scores(clients, run_ids):
    """Return the private scores that occur in any response to `clients`."""
    urls = [f"/challenges/shapes/{page}" for page in PAGES]
    urls += [f"/api/v1/challenges/shapes{route}" for route in API_ROUTES]
    urls += [url for run_id in run_ids for url in (f"/runs/{run_id}/", f"/api/v1/runs/{run_id}")]
    bodies = (
        client.get(url + query).getvalue()
        for client in clients
        for url in urls
        for query in QUERIES
    )
    return set(map(int, re.findall(PRIVATE_SCORE_PATTERN.encode(), b" ".join(bodies))))


def reveal_final_phase(organizer_client):
    organizer_client.post_action("shapes", "reveal", "final")
    drain_queues()


def test_only_organizers_see_private_scores_before_the_reveal(
    run_ids, non_organizer_clients, organizer_client
):
    assert find_private_scores(non_organizer_clients, run_ids) == set()
    assert find_private_scores([organizer_client.browser], run_ids) == {43, 87}


def test_reveal_discloses_only_its_phase(run_ids, non_organizer_clients, organizer_client):
    reveal_final_phase(organizer_client)
    assert find_private_scores(non_organizer_clients, run_ids) == {87}


def test_emails_and_logs_contain_no_private_score(run_ids, organizer_client, mailoutbox, caplog):
    reveal_final_phase(organizer_client)
    assert len(mailoutbox) >= 8
    texts = [email.subject + email.body for email in mailoutbox]
    texts += [record.getMessage() for record in (*caplog.get_records("setup"), *caplog.records)]
    assert not re.search(PRIVATE_SCORE_PATTERN, " ".join(texts))
