"""Cached board pages are never stale, and the query count of a page is bounded."""

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge
from tests.helpers.site import (
    UserClient,
    build_run_csv,
    build_upload_form,
    corrupt_labels,
    drain_queues_with_statistics,
    get_leaderboard,
)

PARTICIPANT_PAGES = (
    "",
    "classes/",
    "data/",
    "submit/",
    "runs/",
    "team/",
    "baselines/",
    "leaderboard/",
)
ORGANIZER_PAGES = (
    "runs/",
    "manage/",
    "manage/files/",
    "manage/teams/",
    "manage/terms/",
    "manage/audit/",
)


def test_every_kind_of_change_invalidates_the_cache(shapes, alice, bob, organizer_client):
    def fetch_boards():
        query = {"phase": "validation"}
        page = Client().get("/challenges/shapes/leaderboard/", query).text
        return (
            get_leaderboard("shapes", **query),
            get_leaderboard("shapes", runs="all", **query),
            page,
        )

    def correct_truth():
        lines = [
            "image_id,style",
            *(f"{row['image_id']},filled" for row in shapes.get_truth_rows()),
        ]
        form = build_upload_form("\n".join(lines).encode())
        organizer_client.api.post("/api/v1/challenges/shapes/correction?phase=validation", form)
        organizer_client.post_action("shapes", "apply-correction", "validation")
        drain_queues_with_statistics()

    def reveal_phase():
        for action in ("close-phase", "reveal"):
            organizer_client.post_action("shapes", action, "validation")
        drain_queues_with_statistics()

    run_id = alice.submit_and_score("shapes", shapes.build_run(2))["id"]
    for apply_change in (
        lambda: bob.submit_and_score("shapes", shapes.build_run(3)),
        drain_queues_with_statistics,
        lambda: alice.post_action("shapes", "rename-team", name="Owls"),
        lambda: alice.post_action("shapes", "describe-run", run=run_id, name="Renamed"),
        lambda: organizer_client.post_action("shapes", "exclude-run", run=run_id, reason="A test"),
        lambda: organizer_client.post_action("shapes", "restore-run", run=run_id),
        correct_truth,
        lambda: bob.post("/account/delete", username="bob"),
        reveal_phase,
    ):
        previous_boards = fetch_boards()
        apply_change()
        cached_boards = fetch_boards()
        with lock_challenge(Challenge.objects.get()):  # A new revision bypasses the cache.
            assert fetch_boards() == cached_boards != previous_boards


def test_current_phase_is_not_cached(shapes, organizer_client, monkeypatch):
    dates = {"opens": "2098-01-01", "closes": "", "reveal": "", "data_release": ""}
    organizer_client.post_action("shapes", "edit-phase", "final", **dates)
    assert get_leaderboard("shapes")["phase"] == "validation"
    future_time = timezone.now().replace(year=2099, day=1)
    monkeypatch.setattr(timezone, "now", lambda: future_time)
    assert get_leaderboard("shapes")["phase"] == "final"


def test_cached_board_takes_one_query(benchmark, django_assert_num_queries):
    get_leaderboard("open")
    with django_assert_num_queries(1):
        get_leaderboard("open")


def test_page_query_counts_do_not_grow_with_teams_and_runs(
    benchmark, alice, organizer_client, truth
):
    def count_queries_by_page():
        counts = {}
        for viewer, pages in ((alice, PARTICIPANT_PAGES), (organizer_client, ORGANIZER_PAGES)):
            for url in ("/", f"/runs/{run_id}/", *(f"/challenges/open/{page}" for page in pages)):
                viewer.browser.get(url)
                with (
                    lock_challenge(benchmark.challenge),
                    CaptureQueriesContext(connection) as queries,
                ):
                    assert viewer.browser.get(url).status_code == 200
                counts[viewer.user.username, url] = len(queries)
        return counts

    run_id = alice.submit_and_score("open", build_run_csv(truth))["id"]
    initial_counts = count_queries_by_page()
    for error_count in range(1, 6):
        for submitter in (alice, UserClient(add_user(f"u{error_count}"))):
            submitter.submit_and_score("open", build_run_csv(corrupt_labels(truth, error_count)))
    assert count_queries_by_page() == initial_counts
    assert max(initial_counts.values()) <= 20
