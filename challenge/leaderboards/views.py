"""The leaderboard page and the download of results."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.baselines.selectors import list_open_baselines
from irmaboard.challenge.core.pagination import PAGE_SIZE
from irmaboard.challenge.core.prepared import (
    prepare_values,
)
from irmaboard.challenge.leaderboards.cache import BoardPage, get_board_page
from irmaboard.challenge.leaderboards.descriptions import describe_board
from irmaboard.challenge.leaderboards.plot_rendering import get_cached_plot, render_preview_plot
from irmaboard.challenge.leaderboards.results import preview_final_ranking
from irmaboard.challenge.leaderboards.selectors.boards import Board, BoardRow
from irmaboard.challenge.leaderboards.selectors.disqualifications import list_disqualified_runs
from irmaboard.challenge.leaderboards.selectors.late_runs import load_late_runs
from irmaboard.challenge.leaderboards.selectors.published_totals import get_published_totals
from irmaboard.challenge.leaderboards.selectors.resampling import get_ranking_unit
from irmaboard.challenge.leaderboards.services import export_results
from irmaboard.challenge.tasks.locks import get_revision
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.web.authentication import AuthenticatedRequest
from irmaboard.challenge.web.context import get_organizer_page_context, get_page_context
from irmaboard.evaluation.schemes.base import TOTAL


def show_leaderboard(request: HttpRequest, slug: str) -> HttpResponse:
    """Show a board. Before the reveal, `?ranking=final` gives organizers a preview."""
    revision, query = get_revision(slug), request.GET  # Read first: see `get_board_page`.
    page_context, ranking = get_page_context(request, slug), query.get("ranking", "")
    phase, role, team = page_context.phase, page_context.role, page_context.role.team
    if not policy.can_view_board(role, page_context.challenge):
        return page_context.render_page("leaderboards/restricted.html", status=403)
    is_preview = ranking == "final" and role.is_organizer and not phase.revealed_at
    board = Board.from_query(
        phase,
        name=query.get("scheme") or TOTAL,
        metric=query.get("metric", ""),
        ranking="" if is_preview else ranking,
        runs=query.get("runs", ""),
        search=query.get("search", ""),
    ).restrict_to(role)
    preview_rows = preview_final_ranking(page_context, board.name, revision) if is_preview else []
    row_count = len(preview_rows) if is_preview else get_board_page(board, 1, revision).count
    page = Paginator(range(row_count), PAGE_SIZE).get_page(query.get("page"))
    team_name = team.name if team else None
    if is_preview:
        board_page = BoardPage(row_count, [preview_rows[index] for index in page], "")
        rows_html = _render_rows(
            replace(board, final=True), board_page.rows, page.number, team_name
        )
        plot_html = render_preview_plot(board, board_page.rows, preview_rows, team_name)
    else:
        board_page = get_board_page(board, page.number, revision)
        # All viewers whose team is not on this page share one cache entry.
        is_on_page = any(row.team == team_name for row in board_page.rows)
        highlighted_team = team_name if is_on_page else None
        rows_html = _get_cached_rows_html(board, page.number, highlighted_team, revision)
        plot_html = get_cached_plot(board, page.number, highlighted_team, revision)
    is_final = board.final or is_preview
    return page_context.render_page(
        "leaderboards/leaderboard.html",
        board=board,
        columns=list(board.columns.values()),
        ranked_column=board.columns[board.name],
        description=describe_board(phase, board.name, final=is_final),
        is_final=is_final,
        is_final_preview=is_preview,
        page=page,
        rows_html=rows_html,
        plot_html=plot_html,
        chart=board_page.chart,
        has_failed_statistics=board_page.has_failed_statistics,
        has_pending_statistics=board_page.has_pending_statistics,
        team_position=team and not is_preview and _get_cached_position(board, team, revision),
        has_gain=_has_gain(board_page.rows),
        has_statistics=policy.has_statistics(phase, final=is_final),
        resampling_unit=get_ranking_unit(phase, final=is_final),
        pending_baseline_count=len(_select_pending_references(phase.pk)),
        disqualified_runs=list_disqualified_runs(board),
        pseudonym=policy.get_viewer_pseudonym(role, page_context.challenge),
        **_build_late_run_context(board, query.get("late_page")),
    )


def _build_late_run_context(board: Board, page_number: str | None) -> dict[str, Any]:
    """Return the variables of `late_runs.html`, or none if the phase does not list late runs."""
    if not board.phase.list_late_runs:
        return {}
    late_runs = load_late_runs(board, 1)
    page = Paginator(range(late_runs.count), PAGE_SIZE).get_page(page_number)
    if page.number > 1:
        late_runs = load_late_runs(board, page.number)
    columns = list(replace(board, final=late_runs.is_final).columns.values())
    return {"late_runs": late_runs, "late_page": page, "late_columns": columns}


@prepare_values("pk")
def _select_pending_references(phase_id: int) -> QuerySet[Baseline]:
    return list_open_baselines(phase_id).filter(team__is_baseline=True)


def _render_rows(
    board: Board, rows: list[BoardRow], page: int, highlighted_team: str | None
) -> str:
    """Render the table body. On an unfiltered first page, published totals are sorted into it."""
    published = (
        get_published_totals(board.phase, board.name) if page == 1 and not board.search else {}
    )
    table_rows: list[tuple[Any, str, object]] = [(row.values[board.name], "", row) for row in rows]
    if published:
        table_rows += [(total, source, None) for source, total in published.items()]
        table_rows.sort(key=lambda table_row: policy.round_for_ranking(table_row[0]))
    context = {
        "table_rows": table_rows,
        "board": board,
        "columns": list(board.columns.values()),
        "decimals": board.columns[board.name].decimals,
        "has_gain": _has_gain(rows),
        "highlighted_team": highlighted_team,
    }
    return render_to_string("leaderboards/rows.html", context) if table_rows else ""


@lru_cache(maxsize=256)
def _get_cached_rows_html(
    board: Board, page: int, highlighted_team: str | None, revision: str
) -> str:
    return _render_rows(board, get_board_page(board, page, revision).rows, page, highlighted_team)


@lru_cache(maxsize=2048)
def _get_cached_position(board: Board, team: Team, revision: str) -> tuple[int, int] | None:
    return board.locate_team(team)


def _has_gain(rows: list[BoardRow]) -> bool:
    return any(row.gain is not None for row in rows)


@login_required
def download_results(request: AuthenticatedRequest, slug: str, kind: str) -> HttpResponse:
    """Send organizers the results file. `kind` is "csv" or "json"."""
    return build_results_response(get_organizer_page_context(request, slug), request.user, kind)


def build_results_response(context: ChallengeContext, user: User, kind: str) -> HttpResponse:
    """Return the challenge's results as an attachment. `kind` is "csv" or "json"."""
    disposition = content_disposition_header(True, f"{context.challenge.slug}-results.{kind}")
    content_type = "text/csv; charset=utf-8" if kind == "csv" else "application/json"
    data = export_results(context, user, as_csv=kind == "csv")
    return HttpResponse(data, content_type, headers={"Content-Disposition": disposition})
