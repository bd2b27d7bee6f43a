"""Operations that enqueue a phase's ranking analysis, which a worker computes."""

from irmaboard.challenge import policy
from irmaboard.challenge.analyses.models import RankingAnalysis
from irmaboard.challenge.datasets.selectors import require_imported
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job, requeue_failed_job
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.selectors import ChallengeContext


def get_or_create_ranking_analysis(context: ChallengeContext) -> RankingAnalysis:
    """Return the analysis of `context.phase` in any job state. It is for organizers only.

    A job is enqueued if there is no analysis or it is invalid. One that only lacks later changes
    is kept, so that a busy phase has a result to show. Raises NotFoundError without a test set.
    """
    policy.require_organizer(context.role)
    require_imported(context.phase.truth_id)
    analysis = _find_analysis(context.phase)
    if analysis is None or analysis.is_invalid:
        return _replace_analysis(context.phase, analysis)
    return analysis


def refresh_ranking_analysis(context: ChallengeContext) -> RankingAnalysis:
    """As `get_or_create_ranking_analysis`, and enqueue it again if it failed or is outdated."""
    analysis = get_or_create_ranking_analysis(context)
    if analysis.is_outdated:
        return _replace_analysis(context.phase, analysis)
    if requeue_failed_job(analysis.job):
        analysis.job.refresh_from_db()
    return analysis


def _find_analysis(phase: Phase) -> RankingAnalysis | None:
    analyses = RankingAnalysis.objects.select_related("job", "phase__challenge")
    return analyses.filter(phase=phase).first()


def _replace_analysis(phase: Phase, replaced: RankingAnalysis | None) -> RankingAnalysis:
    """Enqueue a new analysis, unless a concurrent request has already replaced `replaced`."""
    with lock_challenge(phase.challenge):
        current = _find_analysis(phase)
        if current and current != replaced:
            return current
        if current:
            cancel_job(current.job)
            current.delete()
        return RankingAnalysis.objects.create(phase=phase, job=enqueue_job(Job.Kind.ANALYSIS))
