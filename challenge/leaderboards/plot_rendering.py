"""Renders a board's plot as inline SVG, and caches it like the board's rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from django.template.loader import render_to_string

from irmaboard.challenge.leaderboards.cache import get_board_page
from irmaboard.challenge.leaderboards.plot import build_plot
from irmaboard.challenge.leaderboards.selectors.baseline_values import BaselineValue
from irmaboard.challenge.leaderboards.selectors.boards import Board, BoardRow


@lru_cache(maxsize=256)
def get_cached_plot(board: Board, page: int, viewer_team: str | None, revision: str) -> str:
    """Return the HTML of the plot of `page`, in which the team named `viewer_team` is marked."""
    board_page = get_board_page(board, page, revision)
    return render_plot(board, board_page.rows, board_page.baselines, viewer_team)


def render_preview_plot(
    board: Board, rows: Sequence[BoardRow], all_rows: Sequence[BoardRow], viewer_team: str | None
) -> str:
    """Return the HTML of the plot of `rows`, a page of the previewed final ranking `all_rows`."""
    baselines = [
        BaselineValue(row.team, row.values.get(board.name), row.reference)
        for row in all_rows
        if row.baseline or row.reference
    ]
    return render_plot(replace(board, final=True), rows, baselines, viewer_team)


def render_plot(
    board: Board,
    rows: Sequence[BoardRow],
    baselines: Sequence[BaselineValue],
    viewer_team: str | None,
) -> str:
    """Return the HTML of the plot of `rows` and `baselines`, or "" if there is nothing to plot."""
    plot = build_plot(board.columns[board.name], rows, baselines, viewer_team)
    return render_to_string("leaderboards/plot.html", {"plot": plot}) if plot else ""
