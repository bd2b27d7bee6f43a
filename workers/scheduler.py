"""Periodic tasks: logging changes in the site's status, and deleting expired data.

Workers poll for due jobs themselves, so no score or deadline depends on the scheduler.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from irmaboard.challenge.annotating.services import delete_expired_annotations
from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.core.storage.paths import SCRATCH_DIRECTORY
from irmaboard.challenge.core.transient_errors import is_transient_error
from irmaboard.challenge.jobs.heartbeats import (
    HEARTBEAT_INTERVAL_SECONDS,
    SCHEDULER_ROLE,
    delete_stale_processes,
    record_heartbeat,
)
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.status import get_site_status
from irmaboard.challenge.notices.mail import delete_expired_mail_jobs

_STATUS_INTERVAL_SECONDS = 60
_CLEANUP_INTERVAL_SECONDS = 3600
#: Lets the workers that start with the scheduler send their first heartbeats.
_STARTUP_DELAY_SECONDS = 30
logger = logging.getLogger(__name__)


def run_scheduler() -> None:
    """Run until the process exits. Each task has a thread, so none delays the heartbeat."""
    for task, interval in (
        (partial(_log_status_changes, set()), _STATUS_INTERVAL_SECONDS),
        (delete_expired_data, _CLEANUP_INTERVAL_SECONDS),
    ):
        arguments = (task, interval, _STARTUP_DELAY_SECONDS)
        threading.Thread(target=_repeat_task, args=arguments, daemon=True).start()
    _repeat_task(partial(record_heartbeat, SCHEDULER_ROLE), HEARTBEAT_INTERVAL_SECONDS, 0)


def delete_expired_data() -> None:
    """Delete expired rows and files. A step that fails does not skip the others."""
    _run_task(lambda: call_command("clearsessions"))
    _run_task(delete_stale_processes)
    _run_task(delete_expired_mail_jobs)
    _run_task(lambda: delete_expired_annotations(timezone.now()))
    _run_task(lambda: file_storage.delete_stale_temp_files(max_age_seconds=24 * 3600))
    _run_task(_delete_unused_scratch_files)


def _repeat_task(task: Callable[[], object], interval: float, initial_delay: float) -> None:
    time.sleep(initial_delay)
    while True:
        _run_task(task)
        connection.close()  # the database may restart before the next run
        time.sleep(interval)


def _run_task(task: Callable[[], object]) -> None:
    try:
        task()
    except Exception as error:
        if is_transient_error(error):
            logger.warning("A scheduler task failed with a transient error: %s", error)
        else:
            logger.exception("A scheduler task crashed")


def _delete_unused_scratch_files() -> None:
    names = list(
        file_storage.list_files(SCRATCH_DIRECTORY)
    )  # before the jobs are read, so that no new one is missed
    open_job_ids = Job.objects.filter(due_at__isnull=False).values_list("pk", flat=True)
    used_prefixes = tuple(f"{SCRATCH_DIRECTORY}/{job_id}/" for job_id in open_job_ids)
    for name in names:
        if not name.startswith(used_prefixes):
            file_storage.delete(name)


def _log_status_changes(logged_problems: set[str]) -> None:
    """Log the problems that are not in `logged_problems`, and update that set."""
    problems = set(get_site_status().problems)
    for problem in problems - logged_problems:
        logger.error("%s", problem)
    if logged_problems and not problems:
        logger.info("All problems are resolved.")
    logged_problems.clear()
    logged_problems.update(problems)
