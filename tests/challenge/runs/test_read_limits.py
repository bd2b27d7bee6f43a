"""Limits on the memory and time that uploads take in a web process."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from irmaboard.challenge.core.exceptions import RateLimitError
from irmaboard.challenge.runs import read_limits
from irmaboard.challenge.runs.uploads import SpooledFile
from irmaboard.evaluation.limits import MEGABYTE
from tests.evaluation.malicious_files import build_gzip_bomb
from tests.helpers.errors import assert_error_response, raises_problem
from tests.helpers.site import build_run_csv, build_upload_form


@pytest.fixture
def zero_wait_timeout(monkeypatch):
    monkeypatch.setattr(read_limits, "WAIT_TIMEOUT_SECONDS", 0)


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1/challenges/open/runs",
        "/api/v1/challenges/open/checks",
        "/api/v1/challenges/open/correction",
        "/challenges/open/submit/",
    ],
)
def test_every_upload_route_applies_the_size_limits_of_the_phase(
    benchmark, organizer_client, alice, path
):
    alice.join_challenge("open")
    user_client = organizer_client if "correction" in path else alice
    client = user_client.api if path.startswith("/api/") else user_client.browser
    response = client.post(path, build_upload_form(build_gzip_bomb(b"1,2,3\n", 100)))
    assert response.status_code == 422
    assert "60 test images" in response.text


def test_large_ignored_file_is_neither_loaded_nor_stored(
    benchmark, alice, truth, site, monkeypatch
):
    alice.join_challenge("open")
    monkeypatch.setattr(SpooledFile, "data", property(lambda _: pytest.fail("loaded")))
    files = {"run.csv": build_run_csv(truth), "README": bytes(9 * MEGABYTE)}
    response = alice.submit_run("open", files)
    assert (response.status_code, response.json()["problems"][0]["file"]) == (422, "README")
    assert not (site.MEDIA_ROOT / "originals").exists()


def test_account_holds_at_most_one_slot(benchmark, alice, bob, truth, zero_wait_timeout):
    alice.join_challenge("open")
    bob.join_challenge("open")
    run = build_run_csv(truth)
    with read_limits.read_limiter.acquire_slot(alice.user.pk):
        response = alice.submit_run("open", run)
        assert_error_response(response, 429, "server_busy")
        assert "Retry-After" in response
        assert bob.submit_run("open", run).status_code == 202
    assert alice.submit_run("open", run).status_code == 202


def test_process_admits_a_fixed_number_of_concurrent_reads(zero_wait_timeout):
    limiter = read_limits.ReadLimiter()
    with ExitStack() as stack:
        for user_id in range(read_limits.MAX_READS_PER_PROCESS):
            stack.enter_context(limiter.acquire_slot(user_id))
        with raises_problem("server_busy", RateLimitError):
            stack.enter_context(limiter.acquire_slot(99))
    with limiter.acquire_slot(99), limiter.acquire_slot(0):
        pass  # The slots were released, or this would time out.


def test_read_blocks_for_a_slot_unless_the_account_has_too_many_requests(monkeypatch):
    monkeypatch.setattr(read_limits, "MAX_REQUESTS_PER_ACCOUNT", 2)
    limiter, is_blocked = read_limits.ReadLimiter(), threading.Event()
    monkeypatch.setattr(read_limits, "release_connection", is_blocked.set)

    def read_upload():
        with limiter.acquire_slot(1):
            return "read"

    with ThreadPoolExecutor() as pool, limiter.acquire_slot(1):
        second_read = pool.submit(read_upload)
        assert is_blocked.wait(30)
        with raises_problem("too_many_concurrent_uploads", RateLimitError):
            read_upload()
        assert not second_read.done()
    assert second_read.result() == "read"
