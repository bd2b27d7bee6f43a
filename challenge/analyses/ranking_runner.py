"""The job that computes a phase's ranking analysis."""

from irmaboard.challenge.analyses.models import RankingAnalysis, compute_input_fingerprint
from irmaboard.challenge.analyses.ranking_analysis import analyze_rankings, load_decisive_rankings
from irmaboard.challenge.analyses.ranking_plots import generate_ranking_plots
from irmaboard.challenge.jobs.leases import Lease
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.reports.charts import to_data_uri


def compute_ranking_analysis(lease: Lease, analysis: RankingAnalysis) -> None:
    """Compute and store the result of `analysis`, whose job `lease` holds."""
    fingerprint = compute_input_fingerprint(analysis.phase.challenge, analysis.phase_id)
    # Every input must be read after the fingerprint.
    phase = Phase.objects.select_related("challenge").get(pk=analysis.phase_id)
    rankings = load_decisive_rankings(phase)
    result = analyze_rankings(rankings)
    plots = {name: to_data_uri(svg) for name, svg in generate_ranking_plots(result)}
    with lease.complete_job():
        RankingAnalysis.objects.filter(pk=analysis.pk).update(
            truth=phase.truth_id,
            team_names={team_id: team.name for team_id, team in rankings.teams.items()},
            input_fingerprint=fingerprint,
            result=result.model_dump(),
            plots=plots,
        )
