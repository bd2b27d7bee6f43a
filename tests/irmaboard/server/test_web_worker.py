"""WebWorker's event loop in a thread of this process, on a loopback port."""

import errno
import logging
import os
import selectors
import socket
import threading
import time
from contextlib import suppress

import httpx
import pytest
from gunicorn.config import Config
from gunicorn.glogging import Logger

from irmaboard.server import client_socket, web_worker
from irmaboard.server.web_server import RequestHandler, compute_capacity
from tests.harness.polling import wait_until
from tests.harness.slow_clients import PARTIAL_BODY, PARTIAL_HEADERS, open_connections

DOWNLOAD_SIZE = 8 * 1024 * 1024


def build_app(download_path):
    """Return a WSGI app that serves /file by sendfile, /bytes by sendall, and otherwise echoes."""

    def handle_request(environ, start_response):
        if environ["PATH_INFO"] in ("/file", "/bytes"):
            start_response("200 OK", [("Content-Length", str(DOWNLOAD_SIZE))])
            if environ["PATH_INFO"] == "/file":
                return environ["wsgi.file_wrapper"](download_path.open("rb"))
            return [download_path.read_bytes()]
        body = b"echo:" + environ["wsgi.input"].read()
        start_response("200 OK", [("Content-Length", str(len(body)))])
        return [body]

    return handle_request


@pytest.fixture
def start_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(web_worker, "MIN_EVICTION_AGE_SECONDS", 0.2)
    monkeypatch.setattr(web_worker, "SLOW_REQUEST_SECONDS", 3600)
    monkeypatch.setattr(web_worker, "HEADER_TIMEOUT_SECONDS", 3600)
    monkeypatch.setattr(web_worker, "POOL_SIZE", 2)
    monkeypatch.setattr(client_socket, "STALL_TIMEOUT_SECONDS", 3600)
    monkeypatch.setattr(client_socket, "_RETRY_INTERVAL_MS", 20)
    (download_path := tmp_path / "download").write_bytes(os.urandom(DOWNLOAD_SIZE))
    running_workers = []

    def start_in_thread(*, threads=4, connections=100, app=None, listener=None):
        config = Config()
        options = {"threads": threads, "worker_connections": connections, "keepalive": 3600}
        for name, value in (options | {"graceful_timeout": 0}).items():
            config.set(name, value)
        listener = listener or socket.create_server(("127.0.0.1", 0))
        worker = web_worker.WebWorker(0, os.getppid(), [listener], None, 30, config, Logger(config))
        worker.wsgi = app or build_app(download_path)
        worker.tpool, worker.poller = worker.get_thread_pool(), selectors.DefaultSelector()
        worker.method_queue.init()
        worker.port = listener.getsockname()[1]
        worker.url = f"http://127.0.0.1:{worker.port}"
        thread = threading.Thread(target=worker.run, daemon=True)
        thread.start()
        running_workers.append((worker, thread))
        return worker

    yield start_in_thread
    for worker, thread in running_workers:
        wait_until(lambda worker=worker: worker.nr_conns == 0, timeout=30)
        worker.handle_exit(None, None)
        thread.join()
        worker.tmp.close()


def read_until_closed(client):
    chunks = []
    with suppress(ConnectionResetError):
        while chunk := client.recv(1024 * 1024):
            chunks.append(chunk)
    return b"".join(chunks)


def assert_is_serving(worker):
    assert httpx.post(worker.url, content=b"ok", timeout=30).text == "echo:ok"


@pytest.mark.parametrize("data", [b"", PARTIAL_HEADERS])
def test_incomplete_headers_hold_no_thread_and_are_evicted_at_the_limit(start_worker, data):
    worker = start_worker(threads=2, connections=20)
    with open_connections(worker.port, 30, data) as clients:
        assert_is_serving(worker)
        assert read_until_closed(clients[0]) == b""
        clients[-1].sendall(PARTIAL_HEADERS.removeprefix(data) + b"Connection: close\r\n\r\n")
        assert read_until_closed(clients[-1]).endswith(b"echo:")


def test_idle_connections_are_evicted_at_the_limit(start_worker):
    worker = start_worker(threads=1, connections=2)
    with open_connections(worker.port, 1, PARTIAL_HEADERS + b"\r\n") as (idle_client,):
        wait_until(lambda: worker.keepalived_conns, timeout=30)
        with open_connections(worker.port, 1, PARTIAL_BODY):
            assert read_until_closed(idle_client).endswith(b"echo:")


def test_trickling_does_not_extend_the_header_timeout(start_worker, monkeypatch):
    monkeypatch.setattr(web_worker, "HEADER_TIMEOUT_SECONDS", 0.1)
    worker = start_worker()
    with (
        open_connections(worker.port, 1, PARTIAL_HEADERS) as (client,),
        pytest.raises(ConnectionError),
    ):
        wait_until(lambda: client.sendall(b"x"), 0.01, timeout=30)


def test_oversized_headers_get_status_431(start_worker):
    data = PARTIAL_HEADERS.ljust(web_worker.MAX_HEADER_BYTES, b"x")
    with open_connections(start_worker().port, 1, data) as (client,):
        assert read_until_closed(client).startswith(b"HTTP/1.1 431")


def test_pipelined_requests_are_answered_in_order(start_worker):
    request = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n"
    with open_connections(start_worker().port, 1, request + b"1" + request + b"2GET") as (client,):
        client.sendall(b" / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        bodies = [part[:1] for part in read_until_closed(client).split(b"echo:")[1:]]
    assert bodies == [b"1", b"2", b""]


def test_slow_requests_beyond_the_pool_size_are_not_aborted(start_worker):
    worker = start_worker(threads=8)
    with open_connections(worker.port, 5, PARTIAL_BODY) as clients:
        assert_is_serving(worker)
        for client in clients:
            client.sendall(b"x" * 994)
            assert client.recv(1024).startswith(b"HTTP/1.1 200")


def test_requests_that_wait_in_the_app_do_not_block_others(start_worker, monkeypatch):
    monkeypatch.setattr(web_worker, "SLOW_REQUEST_SECONDS", 0.05)
    barrier = threading.Barrier(5, timeout=30)

    def wait_for_all_requests(environ, start_response):
        barrier.wait()
        start_response("200 OK", [("Content-Length", "0")])
        return []

    worker = start_worker(threads=8, app=wait_for_all_requests)
    with open_connections(worker.port, barrier.parties, PARTIAL_HEADERS + b"\r\n") as clients:
        assert all(client.recv(1024).startswith(b"HTTP/1.1 200") for client in clients)


def test_stalled_requests_are_aborted_when_all_threads_are_in_use(start_worker, monkeypatch):
    monkeypatch.setattr(client_socket, "OVERLOAD_TIMEOUT_SECONDS", 0.2)
    worker = start_worker(threads=2)
    with open_connections(worker.port, 10, PARTIAL_BODY) as clients:
        assert_is_serving(worker)
        assert read_until_closed(clients[0]) == b""


@pytest.mark.parametrize("path", ["/file", "/bytes", None], ids=["sendfile", "sendall", "recv"])
def test_stalled_transfer_times_out(start_worker, monkeypatch, path):
    monkeypatch.setattr(client_socket, "STALL_TIMEOUT_SECONDS", 0.1)
    worker = start_worker()
    data = f"GET {path} HTTP/1.1\r\nHost: a\r\n\r\n".encode() if path else PARTIAL_BODY
    with open_connections(worker.port, 1, data) as (client,):
        wait_until(lambda: worker.nr == 1 and worker.nr_conns == 0, timeout=30)
        assert len(read_until_closed(client)) < DOWNLOAD_SIZE


def test_progressing_transfers_outlast_the_stall_timeout(start_worker, monkeypatch, tmp_path):
    """The clock advances by a tenth of the timeout with each chunk."""
    clock = type("Clock", (), {"now": 0.0, "monotonic": lambda self: self.now})()
    monkeypatch.setattr(client_socket, "time", clock)
    worker = start_worker()

    def advance_clock():
        time.sleep(0.05)
        clock.now += 0.1 * client_socket.STALL_TIMEOUT_SECONDS

    def generate_body():
        for _ in range(15):
            yield b"x"
            advance_clock()

    assert httpx.post(worker.url, content=generate_body()).text == "echo:" + "x" * 15
    for path in ("/file", "/bytes"):
        content = b""
        with httpx.stream("GET", worker.url + path) as response:
            for chunk in response.iter_bytes(DOWNLOAD_SIZE // 24):
                content += chunk
                advance_clock()
        assert content == (tmp_path / "download").read_bytes()


def test_worker_survives_running_out_of_descriptors(start_worker):
    class FailingListener(socket.socket):
        errors = [OSError(errno.EMFILE, "Too many open files")]

        def accept(self):
            if self.errors:
                raise self.errors.pop()
            return super().accept()

    listener = FailingListener(fileno=socket.create_server(("127.0.0.1", 0)).detach())
    assert_is_serving(start_worker(listener=listener))
    assert listener.errors == []


def test_truncated_form_returns_400(start_worker, caplog, monkeypatch):
    monkeypatch.setattr("django.core.signals.request_started.send", lambda **arguments: None)
    monkeypatch.setattr("django.core.signals.request_finished.send", lambda **arguments: None)
    with open_connections(start_worker(app=RequestHandler()).port, 1, PARTIAL_BODY) as (client,):
        client.shutdown(socket.SHUT_WR)
        assert read_until_closed(client).startswith(b"HTTP/1.1 400")
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


@pytest.mark.parametrize(
    ("open_file_limit", "expected"), [(256, (26, 104)), (1024, (122, 488)), (2**20, (512, 2048))]
)
def test_capacity_fits_the_open_file_limit(open_file_limit, expected):
    assert compute_capacity(open_file_limit) == expected
