"""The late runs that a board lists below its ranking."""

from dataclasses import dataclass, field

from irmaboard.challenge.core.pagination import PAGE_SIZE
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.leaderboards.selectors.boards import Board, BoardRow
from irmaboard.challenge.policy import VisibleScores
from irmaboard.challenge.roles import Role
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.selectors import load_visible_scores


@dataclass(frozen=True)
class LateRunPage:
    """One page of late runs, newest first. `count` is their number on all pages."""

    count: int = 0
    rows: list[BoardRow] = field(default_factory=list)
    #: Whether the rows have final scores. Otherwise they have public scores.
    is_final: bool = False


def load_late_runs(board: Board, page: int) -> LateRunPage:
    """Return `page`, counted from 1, of the late runs of `board`. Requires `phase.list_late_runs`.

    It is not cached by revision, since another challenge can cause final scores to be withheld.
    """
    phase = board.phase
    runs = phase.runs.filter(is_late=True, exclusion="", job__state=Job.State.DONE)
    if board.search:
        runs = runs.filter(board.build_name_filter("name"))
    ordered_runs = runs.select_related("team").defer("predictions").order_by("-pk")
    page_runs = list(ordered_runs[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
    scores = load_visible_scores(Role(), phase, page_runs) if page_runs else {}
    is_final = board.final and any(visible.private_scores for visible in scores.values())
    rows = [
        _build_row(board, run, scores.get(run.pk, VisibleScores()), is_final=is_final)
        for run in page_runs
    ]
    return LateRunPage(runs.count(), rows, is_final)


def _build_row(board: Board, run: Run, scores: VisibleScores, *, is_final: bool) -> BoardRow:
    row = BoardRow(
        rank=None,
        team=run.team.name,
        baseline=False,
        reference=False,
        run=run.pk,
        run_name=run.name,
        received_at=run.received_at,
        interval=(scores.private_intervals if is_final else scores.intervals).get(board.name),
        scores=scores.private_scores if is_final else scores.scores,
        metrics=scores.private_metrics if is_final else scores.metrics,
    )
    return board.mask_row(row, run.team)
