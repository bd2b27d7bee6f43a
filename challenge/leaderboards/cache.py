"""Per-process caches of board pages, keyed by the challenge's revision.

Every change to a challenge gives it a new revision, so no entry is stale. The entries contain no
private score before the reveal. On a pseudonymous board, `Board.role` is part of their keys.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from irmaboard.challenge import policy
from irmaboard.challenge.leaderboards.selectors.baseline_values import (
    BaselineValue,
    load_count_and_baselines,
)
from irmaboard.challenge.leaderboards.selectors.boards import Board, BoardRow
from irmaboard.challenge.leaderboards.selectors.late_runs import load_late_runs
from irmaboard.challenge.leaderboards.selectors.published_totals import get_published_totals
from irmaboard.challenge.leaderboards.selectors.resampling import get_ranking_unit
from irmaboard.challenge.roles import Viewer, get_role
from irmaboard.challenge.tasks.locks import get_revision
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.tasks.selectors import ChallengeContext, get_current_phase, resolve_context


@dataclass(frozen=True)
class BoardPage:
    """One page of a board. `count` is the number of rows on all pages."""

    count: int
    rows: list[BoardRow]
    chart: str
    has_failed_statistics: bool = False
    #: Whether the statistics job has yet to cover a ranked row of this page.
    has_pending_statistics: bool = False
    #: Those of the whole board, for the plot.
    baselines: Sequence[BaselineValue] = ()


@lru_cache(maxsize=128)
def get_board_page(board: Board, page: int, revision: str) -> BoardPage:
    """Return `page` of `board`, cached under `revision`.

    The caller must read `revision` before loading `board.phase`, or stale rows are cached under a
    new revision.
    """
    return _load_page(board, page, with_charts=True)


def _load_page(board: Board, page: int, *, with_charts: bool = False) -> BoardPage:
    """Query `page` of `board`. Only `with_charts` does it read the chart and the baselines."""
    extra_fields = ["chart"] if with_charts else []
    summary = board.get_summary("rows", "has_failed", *extra_fields)
    statistics, has_failed = summary.get("rows", {}), summary.get("has_failed", False)
    rows = board.list_rows(page, statistics)
    is_pending = (
        policy.has_statistics(board.phase, final=board.final)
        and not (has_failed or board.all_runs)
        and any(str(row.run) not in statistics for row in rows if not row.reference)
    )
    count, baselines = load_count_and_baselines(board) if with_charts else (board.count_rows(), [])
    return BoardPage(count, rows, summary.get("chart", ""), has_failed, is_pending, baselines)


def get_board_json(
    slug: str,
    *,
    authenticate_viewer: Callable[[], Viewer],
    phase_slug: str,
    page: int,
    late_page: int,
    name: str,
    metric: str,
    ranking: str,
    runs: str,
    search: str,
) -> bytes:
    """Return the API response for a board page. A cache hit on a public board takes one query.

    `authenticate_viewer` is called only if the board is not public.
    An empty `phase_slug` selects the current phase. `Board.from_query` defines the parameters
    `name`, `metric`, `ranking`, `runs` and `search`.
    """
    revision = get_revision(slug)
    context = _resolve_public_context(slug, phase_slug, revision)
    # The current phase depends on the time, so the cached one may be outdated.
    phase = context.phase if phase_slug else get_current_phase(context.phases, timezone.now())
    board = Board.from_query(
        phase, name=name, metric=metric, ranking=ranking, runs=runs, search=search
    )
    if context.challenge.board_visibility != Challenge.BoardVisibility.PUBLIC:
        board = board.restrict_to(get_role(authenticate_viewer(), context.challenge))
    if not phase.list_late_runs:
        return _serialize_page(board, page, revision)
    late_runs = load_late_runs(board, late_page)
    late_fields = {
        "late_count": late_runs.count,
        "late_rows": list(map(vars, late_runs.rows)),
        "late_final": late_runs.is_final,
    }
    return DjangoJSONEncoder().encode(_build_response(board, page, revision) | late_fields).encode()


@lru_cache(maxsize=64)
def _resolve_public_context(slug: str, phase_slug: str, revision: str) -> ChallengeContext:
    return resolve_context(AnonymousUser(), slug, phase_slug)


@lru_cache(maxsize=256)
def _serialize_page(board: Board, page: int, revision: str) -> bytes:
    return DjangoJSONEncoder().encode(_build_response(board, page, revision)).encode()


@lru_cache(maxsize=16)
def _build_response(board: Board, page: int, revision: str) -> dict[str, Any]:
    board_page = _load_page(board, page)
    return {
        "count": board_page.count,
        "rows": list(map(vars, board_page.rows)),
        "board": board.name,
        "columns": list(map(vars, board.columns.values())),
        "statistics_failed": board_page.has_failed_statistics,
        "phase": board.phase.slug,
        "public_share": board.phase.public_share,
        "ladder": board.phase.ladder and not board.final,
        "published": get_published_totals(board.phase, board.name),
        "final": board.final,
        "resampling_unit": get_ranking_unit(board.phase, final=board.final),
        "visibility": board.phase.challenge.board_visibility,
        "pseudonym": policy.get_viewer_pseudonym(board.role, board.phase.challenge),
        "late_count": None,
        "late_rows": None,
        "late_final": False,
    }
