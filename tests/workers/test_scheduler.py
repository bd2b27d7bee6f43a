"""The scheduler's deletion of expired data."""

import errno

from django.contrib.sessions.models import Session
from django.core.files.base import ContentFile

from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.core.storage.filesystem import DurableStorage
from irmaboard.challenge.jobs.models import Job
from irmaboard.workers.scheduler import delete_expired_data
from tests.helpers.site import build_run_csv


def test_failing_step_is_logged_and_later_steps_run(site, monkeypatch, caplog):
    def raise_permission_error(*arguments, **options):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(DurableStorage, "delete_stale_temp_files", raise_permission_error)
    file_storage.save("scratch/0/unused", ContentFile(b"data"))
    delete_expired_data()
    assert list(file_storage.list_files()) == []
    assert [record.exc_info[0] for record in caplog.records] == [PermissionError]


def test_only_scratch_files_without_an_open_job_are_deleted(benchmark, alice, truth):
    alice.join_challenge("open")
    alice.submit_run("open", build_run_csv(truth))
    file_storage.save(f"scratch/{Job.objects.get().pk}/a", ContentFile(b"a"))
    expected_names = set(file_storage.list_files())
    file_storage.save("scratch/0/b", ContentFile(b"b"))
    delete_expired_data()
    assert set(file_storage.list_files()) == expected_names


def test_only_expired_sessions_are_deleted(alice, bob):
    expired_session = Session.objects.filter(pk=bob.browser.session.session_key)
    expired_session.update(expire_date="2020-01-01T00:00Z")
    delete_expired_data()
    assert Session.objects.get().pk == alice.browser.session.session_key
