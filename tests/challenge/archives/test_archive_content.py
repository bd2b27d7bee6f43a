"""What a static archive contains, and that none of it needs the server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from irmaboard.challenge.archives.builder import build_archive
from tests.helpers.archives import list_dead_references, list_elements, read_archive
from tests.helpers.site import drain_queues_with_statistics


@pytest.fixture
def scored_runs(shapes, alice, bob):
    """The ids of a run of alice and a run of bob."""
    runs = [
        client.submit_and_score("shapes", shapes.build_run(public=error_count), name="Zebra net")
        for client, error_count in ((alice, 0), (bob, 2))
    ]
    drain_queues_with_statistics()
    return [run["id"] for run in runs]


def reveal_phase(organizer_client):
    for action in ("close-phase", "reveal"):
        organizer_client.post_action("shapes", action, "validation")
        drain_queues_with_statistics()


def test_archive_does_not_offer_late_runs(shapes, organizer_client, client):
    organizer_client.post_action("shapes", "edit-phase", "validation", late_runs=True)
    reveal_phase(organizer_client)
    offer = "late runs are accepted"
    assert offer in client.get("/challenges/shapes/leaderboard/?phase=validation").text
    assert offer not in str(read_archive("shapes")["leaderboard-validation-final-total.html"])


def test_archive_has_every_board_and_public_run(scored_runs, organizer_client):
    organizer_client.post_action("shapes", "save-page", title="Rules", text="Be fair.")
    reveal_phase(organizer_client)
    expected_names = {
        *("index.html", "page-rules.html", "metric-validation.html", "classes-style.html"),
        "leaderboard-final-public-total.html",
        *(f"run-{run_id}.html" for run_id in scored_runs),
        *(
            f"leaderboard-validation-{view.format(column)}.html"
            for column in ("total", "shape", "style")
            for view in ("final-{}", "public-{}", "public-{}-all")
        ),
    }
    assert expected_names - read_archive("shapes").keys() == set()


def test_every_link_and_resource_has_a_target(scored_runs, organizer_client):
    text = (
        "[a](/challenges/shapes/submit/) [b](/runs/99999/) [c](../../leaderboard/?search=x) "
        "[d](https://example.org/a?b#c) [e](/missing) ![f](https://example.org/f.png) "
        "[g](/challenges/shapes/data/train-labels.csv) ![h](/static/missing.png) "
        "[i](/challenges/shapes/leaderboard/?ranking=final&phase=final) [j](/accounts/login/)"
    )
    organizer_client.post_action("shapes", "save-page", title="Règles 规则", text=text)
    reveal_phase(organizer_client)
    files = read_archive("shapes")
    assert list_dead_references(files) == []
    assert b'href="https://example.org/a?b#c"' in files["page-regles.html"]


def test_archive_of_multilabel_challenge_has_no_dead_reference(findings):
    files = read_archive("findings")
    assert len([name for name in files if name.startswith("leaderboard")]) > 2
    assert list_dead_references(files) == []


def test_pages_are_dated_and_have_no_form_script_or_refresh(scored_runs):
    pages = [html for name, html in read_archive("shapes").items() if name.endswith(".html")]
    for html in pages:
        elements = list_elements(html)
        assert not {tag for tag, _ in elements} & {"form", "input", "button", "script"}
        assert not any("data-refresh" in attributes for _, attributes in elements)
        assert b"Archived <time" in html
        assert b"csrf" not in html
        assert b"Sign in" not in html


def test_long_board_has_all_its_pages(shapes, alice, monkeypatch):
    for module in ("selectors.boards", "views"):
        monkeypatch.setattr(f"irmaboard.challenge.leaderboards.{module}.PAGE_SIZE", 1)
    for error_count in range(3):
        alice.submit_and_score("shapes", shapes.build_run(public=error_count))
    assert "leaderboard-validation-public-total-all-3.html" in read_archive("shapes")


def test_board_for_participants_is_omitted(scored_runs, organizer_client):
    organizer_client.post_action("shapes", "edit-settings", board_visibility="participants")
    files = read_archive("shapes")
    assert not any(b"alice" in content or b"Zebra" in content for content in files.values())
    assert not any(name.startswith("run-") for name in files)
    assert list_dead_references(files) == []


def test_pseudonymous_board_names_no_team(scored_runs, organizer_client):
    organizer_client.post_action("shapes", "edit-settings", board_visibility="pseudonymous")
    files = read_archive("shapes")
    assert f"run-{scored_runs[0]}.html" in files
    assert not any(b"alice" in content or b"Zebra" in content for content in files.values())


def test_run_of_another_challenge_is_omitted(scored_runs, findings, organizer_client):
    text = f"[run](/runs/{scored_runs[0]}/) [other](/challenges/shapes/)"
    organizer_client.post_action("findings", "save-page", title="Links", text=text)
    assert not any(b"alice" in content for content in read_archive("findings").values())


@pytest.mark.django_db(transaction=True)
def test_writes_during_the_build_succeed_and_are_not_archived(scored_runs, alice, tmp_path):
    def rename_team():
        alice.post_action("shapes", "rename-team", name="Renamed")
        connection.close()

    def rename_after_first_page(page_count, known_count):
        if page_count == 1:
            with ThreadPoolExecutor() as executor:
                executor.submit(rename_team).result()

    (output_directory := tmp_path / "archive").mkdir()
    build_archive("shapes", output_directory, rename_after_first_page)
    run_page = f"run-{scored_runs[0]}.html"
    assert "alice" in (output_directory / run_page).read_text()
    assert not any("Renamed" in path.read_text() for path in output_directory.glob("*.html"))
    assert b"Renamed" in read_archive("shapes")[run_page]
