"""The problems that the site's status reports."""

import errno
import threading
from datetime import timedelta

from django.core.files.base import ContentFile
from django.utils import timezone

from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.core.storage.filesystem import DurableStorage
from irmaboard.challenge.core.storage.paths import STORAGE_DIRECTORIES
from irmaboard.challenge.jobs import storage_probe
from irmaboard.challenge.jobs.heartbeats import SCHEDULER_ROLE, record_heartbeat
from irmaboard.challenge.jobs.leases import claim_job
from irmaboard.challenge.jobs.models import Job, Process, Queue
from irmaboard.challenge.jobs.services import cancel_job, enqueue_job
from tests.helpers.site import build_run_csv


def record_all_heartbeats():
    for role in (*Queue.values, SCHEDULER_ROLE):
        record_heartbeat(role)


def get_problems(operator):
    """Return the status's problems, after checking that the page and `ok` agree with them."""
    status = operator.get("/status").json()
    assert status["ok"] == (not status["problems"])
    assert ("note success" in operator.browser.get("/status/").text) == status["ok"]
    return status["problems"]


def test_stale_scheduler_heartbeat_is_reported(operator):
    record_all_heartbeats()
    assert get_problems(operator) == []
    Process.objects.filter(role=SCHEDULER_ROLE).update(seen_at="2020-01-01T00:00Z")
    (problem,) = get_problems(operator)
    assert "irmaboard scheduler" in problem


def test_transient_error_is_reported_until_its_job_ends(operator):
    record_all_heartbeats()
    job = enqueue_job(Job.Kind.IMPORT)
    claim_job("chores").postpone_job(OSError(errno.ENOSPC, "No space left on device"))
    (problem,) = get_problems(operator)
    assert "(No space left on device) has postponed import jobs" in problem
    cancel_job(job)
    assert get_problems(operator) == []


def test_overdue_mail_job_is_reported(operator):
    record_all_heartbeats()
    enqueue_job(Job.Kind.MAIL, due_at=timezone.now() - timedelta(minutes=6))
    (problem,) = get_problems(operator)
    assert "Mail has waited" in problem


def test_storage_probe_leaves_no_files(operator, site):
    record_all_heartbeats()
    assert get_problems(operator) == []
    assert [path for path in site.MEDIA_ROOT.rglob("*") if path.is_file()] == []


def test_unusable_storage_directory_is_reported(operator, site):
    record_all_heartbeats()
    site.MEDIA_ROOT.mkdir()
    (site.MEDIA_ROOT / "originals").touch()
    (problem,) = get_problems(operator)
    assert "in originals/." in problem


def test_full_storage_is_reported(operator, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    record_all_heartbeats()
    monkeypatch.setattr(DurableStorage, "_save", raise_disk_full)
    (problem,) = get_problems(operator)
    assert "No space left" in problem


def test_inaccessible_subdirectory_is_reported(operator, monkeypatch):
    record_all_heartbeats()
    file_storage.save("originals/ab/file", ContentFile(b"data"))
    monkeypatch.setattr("os.access", lambda path, mode: False)  # root ignores permission bits
    (problem,) = get_problems(operator)
    assert "(Permission denied), in originals/." in problem


def test_storage_timeout_is_reported(operator, monkeypatch):
    record_all_heartbeats()
    unblock_event = threading.Event()
    monkeypatch.setattr(storage_probe, "PROBE_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(storage_probe, "_probe_directory", lambda directory: unblock_event.wait())
    try:
        (problem,) = get_problems(operator)
    finally:
        unblock_event.set()
    assert "does not respond in time" in problem


def test_all_stored_files_are_in_probed_directories(shapes, alice):
    alice.submit_run("shapes", shapes.build_run())
    directories = {name.split("/")[0] for name in file_storage.list_files()}
    assert {"originals"} <= directories <= set(STORAGE_DIRECTORIES)


def test_each_process_without_heartbeat_is_reported(operator):
    assert len(get_problems(operator)) == 4


def test_queue_with_stale_worker_heartbeat_is_reported(operator):
    record_all_heartbeats()
    Process.objects.filter(role="chores").update(seen_at="2020-01-01T00:00Z")
    (problem,) = get_problems(operator)
    assert "--queue chores" in problem
    assert "--queue chores" in operator.browser.get("/status/").text


def test_waiting_run_is_reported_only_after_a_minute(benchmark, alice, operator, truth):
    record_all_heartbeats()
    alice.join_challenge("open")
    alice.submit_run("open", build_run_csv(truth))
    status = operator.get("/status").json()
    assert (status["ok"], status["queues"][0]["waiting"]) == (True, 1)
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=2))
    status = operator.get("/status").json()
    assert 119 < status["queues"][0]["oldest_wait_seconds"] < 240
    assert "waited over a minute" in operator.browser.get("/status/").text
