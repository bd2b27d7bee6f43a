"""The ranks of standings that are held in memory."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from irmaboard.challenge.leaderboards.models import ENTRY_ORDER, Standing
from irmaboard.challenge.tasks.models import Phase

#: Rows that have equal keys share a rank.
get_rank_key = attrgetter("value", "tie_value")


def rank_participants(
    phase: Phase, standings: Iterable[Standing]
) -> list[tuple[int | None, Standing]]:
    """Return `rank_standings` of those `standings` that are no baseline or reference run."""
    team_ids = set(phase.challenge.teams.filter(is_baseline=False).values_list("pk", flat=True))
    return rank_standings(standing for standing in standings if standing.team_id in team_ids)


def rank_standings(standings: Iterable[Standing]) -> list[tuple[int | None, Standing]]:
    """Return unsaved `standings`, best first, each with its rank, or None for a reference run."""
    ordered = sorted(standings, key=attrgetter(*ENTRY_ORDER))
    keys_by_board: dict[tuple[bool, str], list[tuple[float, float]]] = defaultdict(list)
    ranks: list[int | None] = []
    for standing in ordered:
        keys = keys_by_board[standing.final, standing.board]
        if standing.is_reference:
            ranks.append(None)
        else:
            keys.append(get_rank_key(standing))
            ranks.append(bisect_left(keys, keys[-1]) + 1)
    return list(zip(ranks, ordered, strict=True))
