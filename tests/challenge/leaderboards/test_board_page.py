import re

from django.test import Client

from irmaboard.challenge.tasks.models import Phase
from tests.helpers.site import (
    build_run_csv,
    corrupt_labels,
    drain_queues_with_statistics,
    get_leaderboard,
)

BOARD_URL = "/challenges/open/leaderboard/"


def test_single_scheme_board_is_the_total_board(benchmark, truth, alice):
    Phase.objects.filter(pk=benchmark.pk).update(schemes=["2005"])
    alice.submit_and_score("open", build_run_csv(corrupt_labels(truth, 3), ["2005"]))
    page = Client().get(BOARD_URL, {"scheme": "2005"}).text
    assert re.findall(r'<td class="number ranked">([0-9.]+)', page) == ["3.00"]
    assert get_leaderboard("open", scheme="2005")["rows"] == get_leaderboard("open")["rows"]


def test_all_runs_rows_include_the_run_name_in_the_mobile_layout(benchmark, truth, alice):
    run_ids = [
        alice.submit_and_score(
            "open", build_run_csv(corrupt_labels(truth, error_count)), name="SVM"
        )["id"]
        for error_count in (1, 2)
    ]
    page = Client().get(BOARD_URL, {"runs": "all"}).text
    assert re.findall(r'on-phone muted">([^<]+)', page) == [f"Run {pk}: SVM" for pk in run_ids]


def test_live_refresh_does_not_consume_a_message(benchmark, organizer_client):
    organizer_client.browser.post(
        "/challenges/open/do/save-page/", {"title": "Rules", "text": "Be fair."}
    )
    assert (
        "note success"
        not in organizer_client.browser.get(BOARD_URL, headers={"Live-Refresh": "1"}).text
    )
    assert "note success" in organizer_client.browser.get(BOARD_URL).text


def test_all_runs_rows_link_only_to_the_viewers_runs(benchmark, alice, bob, truth):
    run = build_run_csv(corrupt_labels(truth, 1))
    alice_run_id, bob_run_id = (user.submit_and_score("open", run)["id"] for user in (alice, bob))
    page = alice.browser.get(BOARD_URL, {"runs": "all"}).text
    assert f'"/runs/{alice_run_id}/"' in page
    assert f'"/runs/{bob_run_id}/"' not in page


def test_final_ranking_preview_is_shown_only_to_organizers(shapes, alice, organizer_client):
    alice.submit_and_score("shapes", shapes.build_run(2, 7))
    url = "/challenges/shapes/leaderboard/?phase=validation&ranking=final"
    page = organizer_client.browser.get(url).text
    assert re.findall(r'<td class="number ranked">([0-9.]+)', page) == ["7.00"]
    assert "Only organizers see this" in page
    assert alice.browser.get(url).status_code == 404


def test_board_says_while_statistics_are_pending(shapes, alice, bob):
    def has_pending_note(query=""):
        page = alice.browser.get(f"/challenges/shapes/leaderboard/{query}").text
        return "Rank ranges and ties are being computed" in page

    for client in (alice, bob):
        client.submit_and_score("shapes", shapes.build_run(1))
        assert has_pending_note()
        assert not has_pending_note("?runs=all")
        drain_queues_with_statistics()
        assert not has_pending_note()
