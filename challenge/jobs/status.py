"""The health of the queues, processes, broker and storage, for the site's operator."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, F, Max, Q
from django.db.models.functions import Now
from pydantic import with_config

from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.jobs.broker import is_broker_reachable
from irmaboard.challenge.jobs.heartbeats import SCHEDULER_ROLE, list_live_processes
from irmaboard.challenge.jobs.leases import MAX_BACKOFF_SECONDS
from irmaboard.challenge.jobs.models import CRASH_REASON, Job, Process, Queue
from irmaboard.challenge.jobs.selectors import (
    FailedJob,
    count_jobs_by_kind,
    list_failed_jobs,
    select_failed_jobs,
)
from irmaboard.challenge.jobs.storage_probe import probe_storage

#: A longer wait for scoring is reported as a problem.
_MAX_SCORING_WAIT_SECONDS = 60
_MAX_MAIL_WAIT = timedelta(minutes=5)
#: Covers the longest backoff and the attempt after it, so a continuing outage is always reported.
_OUTAGE_WINDOW = timedelta(seconds=2 * MAX_BACKOFF_SECONDS)
_FAILURE_WINDOW = timedelta(hours=1)


@dataclass(frozen=True)
class QueueStatus:
    name: str
    workers: int
    waiting: int
    running: int
    oldest_wait_seconds: float


@with_config(title="Worker")
@dataclass(frozen=True)
class ProcessStatus:
    role: str
    host: str
    pid: int
    is_busy: bool


@with_config(title="Status")
@dataclass(frozen=True)
class SiteStatus:
    ok: bool
    #: Each problem names its remedy.
    problems: list[str]
    queues: list[QueueStatus]
    processes: list[ProcessStatus]
    #: The latest MAX_LISTED_PER_KIND jobs of each kind.
    failed: list[FailedJob]
    #: The number of failed jobs by kind, unlisted ones included.
    failed_counts: dict[str, int]


def get_site_status() -> SiteStatus:
    """Return the site's status. Probing the broker and the storage can take several seconds."""
    processes = list(list_live_processes())
    queues = [_get_queue_status(name, processes) for name in Queue.values]
    problems = [problem for queue in queues for problem in _list_queue_problems(queue)]
    if not any(process.role == SCHEDULER_ROLE for process in processes):
        problems.append(
            "No scheduler is running, so expired sessions and files are not deleted. "
            "Start: irmaboard scheduler"
        )
    problems += [*_list_outage_problems(), *_list_mail_problems(), *_list_failure_problems()]
    failed_jobs, failed_counts = list_failed_jobs(), count_jobs_by_kind(select_failed_jobs())
    release_connection()  # the probes can block for seconds
    if not is_broker_reachable():
        problems.append("Redis does not answer. Jobs still run, up to a second later.")
    problems += probe_storage()
    process_statuses = [
        ProcessStatus(process.role, process.host, process.pid, process.is_busy)
        for process in processes
    ]
    return SiteStatus(not problems, problems, queues, process_statuses, failed_jobs, failed_counts)


def _list_outage_problems() -> list[str]:
    """Return a problem for each kind and cause among the open jobs that an outage postponed."""
    jobs = Job.objects.filter(due_at__isnull=False, outage_at__gt=Now() - _OUTAGE_WINDOW)
    rows = jobs.values_list("kind", "outage_cause").distinct().order_by("kind", "outage_cause")
    return [
        f"Mail is not being sent ({cause}), and is retried. Check the server in EMAIL_URL."
        if kind == Job.Kind.MAIL
        else f"An outage ({cause}) has postponed {kind} jobs. They are retried until it ends."
        for kind, cause in rows
    ]


def _list_mail_problems() -> list[str]:
    late_jobs = Job.objects.filter(kind=Job.Kind.MAIL, due_at__lt=Now() - _MAX_MAIL_WAIT)
    if late_jobs.exists():
        return ["Mail has waited over 5 minutes for a worker. Add one to the queue chores."]
    return []


def _list_failure_problems() -> list[str]:
    """Ignore jobs that failed on a user's input: the operator has nothing to fix there."""
    jobs = select_failed_jobs().filter(
        Q(reason=CRASH_REASON) | Q(kind=Job.Kind.MAIL), ended_at__gt=Now() - _FAILURE_WINDOW
    )
    return [
        f"{kind.capitalize()} jobs have failed in the last hour. Read the workers' logs."
        for kind in count_jobs_by_kind(jobs)
    ]


def _get_queue_status(name: str, processes: list[Process]) -> QueueStatus:
    """Count a job with an expired lease as waiting, and omit jobs that are not due yet."""
    is_due = Q(due_at__lte=Now())
    totals = Job.objects.filter(queue=name, due_at__isnull=False).aggregate(
        waiting=Count("pk", filter=is_due | Q(kind=Job.Kind.SCORE, state=Job.State.QUEUED)),
        running=Count("pk", filter=~is_due & Q(state=Job.State.RUNNING)),
        max_wait=Max(Now() - F("due_at"), filter=is_due),
        # Each transient error resets `due_at`, so a run's wait is measured from its upload.
        max_run_wait=Max(Now() - F("created_at"), filter=Q(kind=Job.Kind.SCORE)),
    )
    longest_wait = max(totals["max_wait"] or timedelta(), totals["max_run_wait"] or timedelta())
    wait_seconds = round(longest_wait.total_seconds(), 1)
    worker_count = sum(process.role == name for process in processes)
    return QueueStatus(name, worker_count, totals["waiting"], totals["running"], wait_seconds)


def _list_queue_problems(queue: QueueStatus) -> list[str]:
    if not queue.workers:
        return [
            f"No worker is on the queue {queue.name}. Start: irmaboard worker --queue {queue.name}"
        ]
    if queue.name == Queue.SCORING and queue.oldest_wait_seconds > _MAX_SCORING_WAIT_SECONDS:
        return ["A run has waited over a minute. Read the scoring workers' logs, or add one."]
    return []
