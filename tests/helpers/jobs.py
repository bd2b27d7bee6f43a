"""Control over when jobs are due, so that tests need not wait."""

from datetime import UTC, datetime

from irmaboard.challenge.jobs.models import Job


def make_jobs_due():
    """Expire the lease of every running job, and end the backoff of every queued job."""
    Job.objects.exclude(due_at=None).update(due_at=datetime(2000, 1, 1, tzinfo=UTC))
