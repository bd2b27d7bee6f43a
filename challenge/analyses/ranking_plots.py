"""Plots a ranking analysis as SVG."""

from collections.abc import Iterator

from irmaboard.challenge.analyses.ranking_results import RankingResult
from irmaboard.challenge.analyses.ranking_tables import get_subgroup_label
from irmaboard.evaluation.reports import charts

#: A plot of more teams would be unreadable. The tables list all teams.
MAX_PLOTTED_TEAMS = 25


def generate_ranking_plots(result: RankingResult) -> Iterator[tuple[str, str]]:
    """Yield `ranking-methods`, and `subgroups-N` for the Nth subgroup column, each with its SVG.

    A subgroup plot shows the winner's run in the first metric.
    """
    teams = result.teams[:MAX_PLOTTED_TEAMS]
    if result.methods and len(teams) > 1:
        ranks = {"Official ranking": [team.rank for team in teams]}
        for method in result.methods:
            ranks[method.label] = [team.ranks[method.method] for team in teams]
        yield "ranking-methods", charts.plot_ranking_methods([team.team for team in teams], ranks)
    for number, column in enumerate(dict.fromkeys(row.column for row in result.subgroups), 1):
        first = result.subgroups[0]
        values, intervals = {}, {}
        for row in result.subgroups:
            if (row.column, row.run, row.board) == (
                column,
                first.run,
                first.board,
            ) and row.value is not None:
                name = f"{column}: {row.subgroup}"
                values[name] = row.value
                intervals[name] = [bound for bound in (row.low, row.high) if bound is not None]
        if values:
            label = get_subgroup_label(result, first.board)
            yield f"subgroups-{number}", charts.plot_subgroups(values, intervals, label)
