"""A board's plot shows its displayed values, their intervals and its baselines."""

import re
from datetime import UTC, datetime

import pytest
from django.test import Client

from irmaboard.challenge.leaderboards.plot import MAX_ROWS, Axis, build_plot
from irmaboard.challenge.leaderboards.selectors import boards
from irmaboard.challenge.leaderboards.selectors.baseline_values import BaselineValue
from irmaboard.challenge.runs.columns import BoardColumn
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Team
from tests.helpers.findings import build_score_run
from tests.helpers.metric_boards import publish_findings

COLUMN = BoardColumn("total", "Error", higher_is_better=False, decimals=2)
RECEIVED_AT = datetime(2027, 1, 1, tzinfo=UTC)


def build_rows(values, *, baseline=False):
    return [
        boards.BoardRow(
            rank, f"team{rank}", baseline, False, rank, "", RECEIVED_AT, None, {"total": value}, {}
        )
        for rank, value in enumerate(values, 1)
    ]


def get_plot_html(client, query=""):
    page = client.get(f"/challenges/findings/leaderboard/{query}").text
    return re.search(r'<figure class="card plot">.*</figure>', page, re.DOTALL)[0]


def test_positions_are_linear_in_the_values():
    first, second, third = build_plot(COLUMN, build_rows([10, 20, 50]), [], None).points
    assert first.x > 0 and third.x < 100
    assert third.x - first.x == pytest.approx(4 * (second.x - first.x), abs=0.05)


@pytest.mark.parametrize("values", [[0], [0.5, 0.5], [-3, 2], [1e-4, 2e-4], [1e20], [0, 1733]])
def test_axis_has_distinct_ticks_for_any_range(values):
    ticks = Axis.from_values(values, decimals=4).list_ticks()
    assert 2 <= len(ticks) <= 6
    assert all(0 <= position <= 100 for position, _ in ticks)


def test_own_team_is_added_below_the_leading_rows():
    plot = build_plot(COLUMN, build_rows(range(50)), [], "team40")
    assert [point.row.rank for point in plot.points] == [*range(1, MAX_ROWS + 1), 40]
    assert [point.row.rank for point in plot.points if point.is_viewer_team] == [40]


def test_distant_baseline_is_off_the_axis_unless_it_is_the_best():
    baselines = [BaselineValue("svm", 100, False), BaselineValue("constant", 1000, False)]
    best_line, distant_line = build_plot(COLUMN, build_rows([10, 20]), baselines, None).lines
    assert 0 < best_line.x < 100
    assert distant_line.x is None


def test_letters_of_close_lines_are_stacked():
    baselines = [BaselineValue(name, 15, False) for name in ("first", "second")]
    lines = build_plot(COLUMN, build_rows([10, 20]), baselines, None).lines
    assert lines[0].letter_offset != lines[1].letter_offset


def test_baselines_are_points_on_a_board_without_teams():
    rows, baselines = build_rows([10], baseline=True), [BaselineValue("team1", 10, False)]
    plot = build_plot(COLUMN, rows, baselines, None)
    assert (len(plot.points), plot.lines) == (1, [])


def test_undefined_values_are_not_plotted():
    assert build_plot(COLUMN, build_rows([None, float("inf")]), [], None) is None


def test_only_the_viewers_team_is_marked(findings, alice, bob):
    alice.submit_and_score("findings", build_score_run(2))
    bob.submit_and_score("findings", build_score_run(1))
    for viewer in (alice, bob):
        marked_names = re.findall(r'own-team" title="(\w+)', get_plot_html(viewer.browser))
        assert marked_names == [viewer.user.username]
    assert "own-team" not in get_plot_html(Client())


def test_baseline_on_another_page_has_a_line(findings, alice, bob, monkeypatch):
    alice.submit_and_score("findings", build_score_run(2))
    bob.submit_and_score("findings", build_score_run(1))
    Team.objects.filter(name="bob").update(is_baseline=True)
    monkeypatch.setattr(boards, "PAGE_SIZE", 1)
    html = get_plot_html(Client())
    assert html.count('<line class="baseline"') == html.count("<circle") == 1


@pytest.mark.parametrize("ladder", [False, True])
def test_intervals_are_plotted_except_under_the_ladder(organizer, alice, tmp_path, ladder):
    publish_findings(tmp_path / "data", organizer, ["hamming_accuracy"], phase={"ladder": ladder})
    alice.submit_and_score("findings", build_score_run(2))
    assert ('y1="50%"' in get_plot_html(Client())) != ladder


@pytest.mark.parametrize(("metric", "label"), [("roc_auc", "better →"), ("log_loss", "← better")])
def test_plot_names_the_direction_of_the_selected_column(organizer, alice, tmp_path, metric, label):
    publish_findings(tmp_path / "data", organizer, ["f1", metric])
    alice.submit_and_score("findings", build_score_run(2))
    assert label in get_plot_html(Client(), f"?metric={metric}")


def test_pseudonymous_plot_names_only_the_viewers_team(findings, alice, bob):
    Challenge.objects.update(board_visibility="pseudonymous")
    alice.submit_and_score("findings", build_score_run(2))
    bob.submit_and_score("findings", build_score_run(1))
    html = get_plot_html(alice.browser)
    assert "alice" in html and "bob" not in html
    assert "alice" not in get_plot_html(Client())
