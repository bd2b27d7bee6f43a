"""The template variables of the ranking analysis page."""

from irmaboard.challenge.analyses import ranking_tables
from irmaboard.challenge.analyses.models import RankingAnalysis
from irmaboard.challenge.analyses.ranking_results import RankingResult
from irmaboard.challenge.core.pagination import PAGE_SIZE


def build_ranking_variables(analysis: RankingAnalysis) -> dict[str, object]:
    """Return the result of `analysis` with its tables and plots, or nothing if it has none yet."""
    if analysis.result is None:
        return {}
    result = RankingResult.model_validate(analysis.result)
    return {
        "result": result,
        "tables": {
            "stability": ranking_tables.build_stability_table(result),
            "methods": ranking_tables.build_method_table(result),
            "teams": ranking_tables.build_team_table(result, PAGE_SIZE),
            "ensembles": ranking_tables.build_ensemble_table(result),
        },
        "subgroup_tables": [
            (f"{ranking_tables.get_subgroup_label(result, board)} by {column}", table)
            for (column, board), table in ranking_tables.build_subgroup_tables(result).items()
        ],
        "method_plot": analysis.plots.get("ranking-methods"),
        "subgroup_plots": [
            plot for name, plot in sorted(analysis.plots.items()) if name.startswith("subgroups")
        ],
    }
