"""The total by mean rank, which depends on the other rows of its board."""

from collections.abc import Sequence

import numpy as np

from irmaboard.challenge import policy
from irmaboard.challenge.leaderboards.models import BoardEntry
from irmaboard.evaluation.metrics.rules import ScoringRules
from irmaboard.evaluation.schemes.base import TOTAL


def is_mean_rank_board(rules: ScoringRules, board: str) -> bool:
    """Return whether `board` is a total by mean rank under `rules`."""
    return board == TOTAL and rules.ranking.method == "mean_rank"


def assign_mean_ranks[Entry: BoardEntry](
    rules: ScoringRules, entries: Sequence[Entry]
) -> list[Entry]:
    """Set the total of those `entries` that are ranked by mean rank, and return the changed ones.

    An entry's rank in a term is 1 plus the number of entries of its ranking, public or final, that
    display a better value. Reference runs are not counted.
    """
    total_entries = [entry for entry in entries if is_mean_rank_board(rules, entry.board)]
    changed_entries = []
    for is_final in {entry.final for entry in total_entries}:
        ranking = [entry for entry in total_entries if entry.final == is_final]
        for entry, mean_rank in zip(ranking, _compute_mean_ranks(rules, ranking), strict=True):
            if entry.scores.get(TOTAL) != mean_rank:
                entry.value, entry.scores = mean_rank, entry.scores | {TOTAL: mean_rank}
                changed_entries.append(entry)
    return changed_entries


def _compute_mean_ranks(rules: ScoringRules, entries: Sequence[BoardEntry]) -> list[float]:
    ranks, takes_rank = {}, [not entry.is_reference for entry in entries]
    for term in rules.terms:
        keys = [policy.round_for_ranking(term.sign * entry.scores[term.name]) for entry in entries]
        ranks[term.name] = (
            np.sort(np.compress(takes_rank, keys)).searchsorted(keys).astype(float) + 1
        )
    return list(map(policy.round_for_ranking, rules.combine_terms(ranks).tolist()))
