"""One attempt at a claimed job: lease renewal, cancellation, and recording of the outcome."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from irmaboard.challenge.core.transient_errors import is_transient_error
from irmaboard.challenge.jobs.leases import Lease, LeaseLostError
from irmaboard.challenge.jobs.models import Job
from irmaboard.evaluation.problems import ApplicationError

#: Set when the worker receives a shutdown signal.
shutdown_event = threading.Event()
logger = logging.getLogger(__name__)


class WorkerShutdownError(Exception):
    """The worker is shutting down."""


class Attempt:
    """The execution of a handler under `lease`."""

    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        #: Returns the value that each lease renewal stores in `Job.progress`.
        self.get_progress: Callable[[], dict[str, Any]] = dict
        self._lease_lost, self._finished = threading.Event(), threading.Event()

    def raise_if_cancelled(self) -> None:
        """Raise LeaseLostError or WorkerShutdownError if the job must stop.

        Long jobs must call it often.
        """
        if self._lease_lost.is_set():
            raise LeaseLostError
        if shutdown_event.is_set():
            raise WorkerShutdownError

    def report_progress(self, stage: str, fraction: float) -> None:
        """Set the current `stage` and its completed `fraction`, after `raise_if_cancelled`."""
        self.raise_if_cancelled()
        self.get_progress = lambda: {"stage": stage, "share": fraction}

    def run_handler(self, handler: Callable[[Attempt], None]) -> None:
        """Call `handler` while a thread renews the lease, and record any error in the job's row."""
        job, start_time = self.lease.job, time.monotonic()
        threading.Thread(target=self._renew_lease_periodically, daemon=True).start()
        try:
            handler(self)
            # A handler can also return after it has requeued or failed its job.
            state = Job.State.DONE if job.state == Job.State.RUNNING else job.state
            logger.info(
                "%s job %d %s in %.3f s", job.kind, job.pk, state, time.monotonic() - start_time
            )
        except LeaseLostError:
            logger.info("%s job %d was cancelled or taken over", job.kind, job.pk)
            # A handler also raises this error while its own lease is valid: when the row that it
            # works on was deleted, or the parent job lost its lease. Give the lease up, since its
            # expiry would count as a crash.
            if job.parent_id:
                self.lease.release_job()
            else:
                self.lease.cancel_if_held()
        except WorkerShutdownError:
            self.lease.release_job()
        except ApplicationError as error:
            # The errors of an import can quote test labels, which must stay out of the log.
            reason = "see its Files page" if job.kind == Job.Kind.IMPORT else error
            logger.info("%s job %d failed: %s", job.kind, job.pk, reason)
            self.lease.fail_job(str(error))
        except Exception as error:
            if is_transient_error(error):
                logger.warning(
                    "%s job %d is postponed by a transient error: %s", job.kind, job.pk, error
                )
                self._postpone_with_retries(error)
            else:
                logger.exception("%s job %d crashed", job.kind, job.pk)
                self.lease.record_crash()
        finally:
            self._finished.set()

    def _postpone_with_retries(self, transient_error: Exception) -> None:
        """Retry until the job is postponed, because an expired lease would count as a crash."""
        while True:
            connection.close_if_unusable_or_obsolete()
            try:
                return self.lease.postpone_job(transient_error)
            except DatabaseError as error:
                if not is_transient_error(error):
                    raise
                connection.close()  # after a failover, it may lead to a read-only standby
            if shutdown_event.wait(1):
                return None

    def _renew_lease_periodically(self) -> None:
        while not (
            self._finished.wait(min(1, settings.LEASE_SECONDS / 4)) or self._lease_lost.is_set()
        ):
            try:
                if not self.lease.renew_lease(self.get_progress()):
                    self._lease_lost.set()
            except DatabaseError, InterfaceError:
                connection.close()
        connection.close()
