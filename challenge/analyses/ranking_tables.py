"""Formats a ranking analysis as tables of text, for the organizers' page and for LaTeX."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from irmaboard.challenge.analyses.ranking_results import RankingResult, SubgroupScore
from irmaboard.evaluation.metrics.formatting import format_score

UNDEFINED = "undefined"
_ENSEMBLE_LABELS = {
    "vote": "vote",
    "rank_fusion": "reciprocal rank fusion",
    "mean_probability": "mean of probabilities",
    "mean_rank": "mean of ranks",
}
#: A sum that is divided by the number of rows needs this many more decimals.
_PER_ROW_DECIMALS = 1
_MAX_NAMED_WINNERS = 3


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: The number of leading columns that hold text. The others hold numbers.
    text_column_count: int = 1

    @property
    def labeled_rows(self) -> list[list[tuple[str, str]]]:
        """`rows`, with each cell preceded by its column's header."""
        return [list(zip(self.header, row, strict=True)) for row in self.rows]


def format_value(value: float | None, decimals: int) -> str:
    return UNDEFINED if value is None else format_score(value, decimals)


def format_estimate(
    value: float | None, low: float | None, high: float | None, decimals: int
) -> str:
    """Return `value`, followed by its interval in parentheses if it has one."""
    text = format_value(value, decimals)
    if low is None or high is None:
        return text
    return f"{text} ({format_score(low, decimals)} to {format_score(high, decimals)})"


def format_p_value(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else format_value(p_value, 3)


def format_fraction(fraction: float | None) -> str:
    return UNDEFINED if fraction is None else f"{fraction:.1%}"


def build_stability_table(result: RankingResult) -> Table:
    rows = [
        [
            result.columns[row.board].label,
            row.winner,
            format_fraction(row.first_fraction),
            format_estimate(row.median_tau, row.low_tau, row.high_tau, 2),
        ]
        for row in result.stability
    ]
    return Table(["Board", "Winner", "Stays first", "Kendall's tau"], rows, 2)


def build_method_table(result: RankingResult) -> Table:
    rows = [
        [
            row.label,
            ", ".join(row.winners)
            if len(row.winners) <= _MAX_NAMED_WINNERS
            else f"{len(row.winners)} teams",
            format_value(row.tau, 2),
        ]
        for row in result.methods
    ]
    return Table(["Ranked by", "Winner", "Kendall's tau"], rows, 2)


def build_team_table(result: RankingResult, max_rows: int | None = None) -> Table:
    rows = [
        [
            row.team,
            str(row.rank),
            format_fraction(row.first_fraction),
            *(str(row.ranks[method.method]) for method in result.methods),
        ]
        for row in result.teams[:max_rows]
    ]
    return Table(["Team", "Rank", "First in", *(row.label for row in result.methods)], rows)


def build_ensemble_table(result: RankingResult) -> Table:
    rows = [
        [
            f"Best {row.size}, by {' and '.join(map(_ENSEMBLE_LABELS.__getitem__, row.methods))}",
            (column := result.columns[row.board]).label,
            format_estimate(row.value, row.low, row.high, column.decimals),
            format_value(row.gain, column.decimals),
            format_p_value(row.p_value),
        ]
        for row in result.ensembles
    ]
    return Table(["Ensemble", "Metric", "Value", "Gain", "p"], rows, 2)


def get_subgroup_label(result: RankingResult, board: str) -> str:
    """Return the name of the values that subgroups have on `board`."""
    return result.columns[board].label + " per image" * result.columns[board].is_sum


def build_subgroup_tables(result: RankingResult) -> dict[tuple[str, str], Table]:
    """Return a table of teams by subgroups for each subgroup column and board name."""
    scores: dict[tuple[str, str], dict[int, list[SubgroupScore]]] = defaultdict(dict)
    for score in result.subgroups:
        scores[score.column, score.board].setdefault(score.run, []).append(score)
    tables = {}
    for (column, board), scores_by_run in scores.items():
        decimals = result.columns[board].decimals + _PER_ROW_DECIMALS * result.columns[board].is_sum
        rows = list(scores_by_run.values())
        tables[column, board] = Table(
            ["Team", *(f"{score.subgroup or '(empty)'} (n = {score.rows:,})" for score in rows[0])],
            [
                [
                    row[0].team,
                    *(format_estimate(cell.value, cell.low, cell.high, decimals) for cell in row),
                ]
                for row in rows
            ],
        )
    return tables
