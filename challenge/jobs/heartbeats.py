"""Heartbeats, which show which worker and scheduler processes are alive."""

import os
import socket
from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now

from irmaboard.challenge.jobs.models import Process

SCHEDULER_ROLE = "scheduler"
HEARTBEAT_INTERVAL_SECONDS = 5
_HEARTBEAT_TIMEOUT = timedelta(seconds=4 * HEARTBEAT_INTERVAL_SECONDS)


def record_heartbeat(role: str, *, is_busy: bool = False) -> None:
    """Create or update the heartbeat row of the current process for `role`."""
    state = {"is_busy": is_busy, "seen_at": Now()}
    if not Process.objects.filter(**_get_process_key(role)).update(**state):
        Process.objects.create(**_get_process_key(role), **state)


def unregister_process(role: str) -> None:
    """Delete the heartbeat row of the current process for `role`."""
    Process.objects.filter(**_get_process_key(role)).delete()


def list_live_processes() -> QuerySet[Process]:
    """Return the processes that sent a heartbeat within _HEARTBEAT_TIMEOUT."""
    return Process.objects.filter(seen_at__gt=Now() - _HEARTBEAT_TIMEOUT).order_by(
        "role", "host", "pid"
    )


def delete_stale_processes() -> None:
    Process.objects.filter(seen_at__lte=Now() - _HEARTBEAT_TIMEOUT).delete()


def _get_process_key(role: str) -> dict[str, object]:
    return {"role": role, "host": socket.gethostname(), "pid": os.getpid()}
