"""The displayed values of a board's baselines and reference runs, whatever page they are on."""

from dataclasses import dataclass

from django.db.models import Count, Q, Subquery

from irmaboard.challenge.leaderboards.models import ENTRY_ORDER
from irmaboard.challenge.leaderboards.selectors.boards import Board


@dataclass(frozen=True)
class BaselineValue:
    """The value of a baseline or a reference run in the column that ranks a board."""

    name: str
    value: float | None
    is_reference: bool


def load_count_and_baselines(board: Board) -> tuple[int, list[BaselineValue]]:
    """Return `board.count_rows()` and the baselines of `board`, best first, in one query."""
    entries = board.list_entries()
    row_count = board.search_entries().values("phase").annotate(count=Count("*")).values("count")
    baseline_teams = board.phase.challenge.teams.filter(is_baseline=True)
    # One arbitrary entry is included, so that a board without baselines returns its count too.
    is_selected = Q(team__in=baseline_teams) | Q(pk=Subquery(entries.values("pk")[:1]))
    records = (
        entries.filter(is_selected)
        .annotate(row_count=Subquery(row_count))
        .order_by(*ENTRY_ORDER)
        .values("row_count", "team__name", "team__is_baseline", "is_reference", "scores")
    )
    count, baselines = 0, dict[str, BaselineValue]()
    for record in records:
        count, name = record["row_count"] or 0, record["team__name"]
        if record["team__is_baseline"] and name not in baselines:
            value = record["scores"].get(board.name)
            baselines[name] = BaselineValue(name, value, record["is_reference"])
    return count, list(baselines.values())
