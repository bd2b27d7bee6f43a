"""Gunicorn's threaded worker, changed so that slow clients cannot block it.

The stock worker reads a request's headers and body in one of a fixed number of threads, with no
timeout, and exits when `accept` runs out of file descriptors. It has no setting for either.
"""

import errno
import selectors
import socket
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import override

from django.db import connections
from gunicorn import util
from gunicorn.workers.gthread import TConn, ThreadWorker

from irmaboard.server.client_socket import ClientSocket

HEADER_TIMEOUT_SECONDS = 20.0
MAX_HEADER_BYTES = 64 * 1024
#: The size of the thread pool, and the most requests that are active at once. A request is not
#: active while it waits for its client, or after SLOW_REQUEST_SECONDS: by then it is most likely
#: waiting for storage or for an upload's read slot.
POOL_SIZE = 128
SLOW_REQUEST_SECONDS = 5.0
#: A connection gets this long to send its headers before it can be evicted for another.
MIN_EVICTION_AGE_SECONDS = 1.0
_BUSY_POLL_SECONDS = 0.1
_ACCEPT_PAUSE_SECONDS = 1.0
_HEADERS_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\n"
    b"Connection: close\r\nContent-Length: 0\r\n\r\n"
)
_RESOURCE_ERRNOS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class _HeaderState(Enum):
    COMPLETE = auto()
    INCOMPLETE = auto()
    TOO_LARGE = auto()
    DISCONNECTED = auto()


class WebWorker(ThreadWorker):  # type: ignore[misc]
    """Awaits headers in the event loop, and runs up to `cfg.threads` complete requests at once.

    `pending_conns` holds the connections whose headers are incomplete, oldest first.
    """

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self._queued_conns = deque[TConn]()
        #: The start time of each running request.
        self._start_times: dict[TConn, float] = {}
        self._overflow_conns: set[TConn] = set()
        self._accept_resume_time = self._next_heartbeat_time = 0.0
        self._max_threads: int = self.cfg.threads
        self._max_connections: int = self.cfg.worker_connections

    @override
    def notify(self) -> None:
        """Send the arbiter one heartbeat a second, instead of a system call for each event."""
        if (now := time.monotonic()) >= self._next_heartbeat_time:
            self._next_heartbeat_time = now + 1
            super().notify()

    @override
    def get_thread_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(min(POOL_SIZE, self._max_threads))

    @override
    def accept(self, listener: socket.socket) -> None:
        try:
            accepted, address = listener.accept()
        except OSError as error:
            # Any other error concerns one connection, or another process accepted it first.
            if error.errno in _RESOURCE_ERRNOS:
                self.log.warning("Cannot accept a connection: %s", error)
                self.worker_connections = self.nr_conns
                self._accept_resume_time = time.monotonic() + _ACCEPT_PAUSE_SECONDS
            return
        self.nr_conns += 1
        client_socket = ClientSocket(accepted, self._is_overloaded)
        conn = TConn(self.cfg, client_socket, address, listener.getsockname())
        conn.init()
        self.enqueue_req(conn)

    @override
    def enqueue_req(self, conn: TConn) -> None:
        conn.sock.restart_timers()
        self._queued_conns.append(conn)

    @override
    def handle(self, conn: TConn) -> bool | _HeaderState:
        """Serve one request in a thread, and return whether `conn` stays open.

        Return INCOMPLETE at once if the headers have not all arrived.
        """
        state = _receive_headers(conn)
        if state is _HeaderState.INCOMPLETE:
            return state
        if state is _HeaderState.COMPLETE and super().handle(conn):
            return True
        if state is _HeaderState.TOO_LARGE:
            with suppress(OSError):
                conn.sock.sendall(_HEADERS_TOO_LARGE)
        if _has_finished_sending(conn):
            conn.close()
        else:
            # Closing with unread input would discard the response, so this waits up to 2 s for
            # the client. Gunicorn would do that in the event loop.
            util.close_graceful(conn.sock)
        return False

    @override
    def finish_request(self, conn: TConn, future: Future[bool | _HeaderState]) -> None:
        del self._start_times[conn]
        self._overflow_conns.discard(conn)
        if future.exception() is None and future.result() is _HeaderState.INCOMPLETE:
            conn.timeout = time.monotonic() + HEADER_TIMEOUT_SECONDS
            self.pending_conns.append(conn)
            self.poller.register(
                conn.sock, selectors.EVENT_READ, partial(self._handle_readable, conn)
            )
        else:
            super().finish_request(conn, future)

    @override
    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        if self._queued_conns or self.nr_conns >= self.worker_connections:
            timeout = min(timeout, _BUSY_POLL_SECONDS)
        super().wait_for_and_dispatch_events(timeout)
        self._start_queued_requests()

    @override
    def murder_pending(self) -> None:
        """Close connections whose headers are overdue, and evict one at the connection limit."""
        now = time.monotonic()
        while self.pending_conns and self.pending_conns[0].timeout <= now:
            self._close_pending(self.pending_conns[0])
        if now >= self._accept_resume_time:
            self.worker_connections = self._max_connections
        if self.nr_conns < self.worker_connections:
            return
        latest_timeout = now + HEADER_TIMEOUT_SECONDS - MIN_EVICTION_AGE_SECONDS
        if self.pending_conns and self.pending_conns[0].timeout <= latest_timeout:
            self._close_pending(self.pending_conns[0])
        elif self.keepalived_conns:
            oldest = self.keepalived_conns[0]
            if oldest.timeout - self.cfg.keepalive <= now - MIN_EVICTION_AGE_SECONDS:
                oldest.timeout = now
                self.murder_keepalived()

    def _handle_readable(self, conn: TConn, _: socket.socket) -> None:
        if _receive_headers(conn) is not _HeaderState.INCOMPLETE:
            self._remove_pending(conn)
            self.enqueue_req(conn)

    def _remove_pending(self, conn: TConn) -> None:
        self.poller.unregister(conn.sock)
        self.pending_conns.remove(conn)

    def _close_pending(self, conn: TConn) -> None:
        self._remove_pending(conn)
        self.nr_conns -= 1
        conn.close()

    def _is_overloaded(self) -> bool:
        return bool(self._queued_conns) and len(self._start_times) >= self._max_threads

    def _start_queued_requests(self) -> None:
        for _ in range(self._count_startable_requests()):
            conn = self._queued_conns.popleft()
            is_pool_full = len(self._start_times) - len(self._overflow_conns) >= POOL_SIZE
            self._start_times[conn] = time.monotonic()
            if is_pool_full:
                self._start_overflow_thread(conn)
            else:
                super().enqueue_req(conn)

    def _count_startable_requests(self) -> int:
        running_count = len(self._start_times)
        count = min(len(self._queued_conns), self._max_threads - running_count)
        if count == 0 or running_count + count <= POOL_SIZE:
            return count
        cutoff = time.monotonic() - SLOW_REQUEST_SECONDS
        active_count = sum(
            start_time > cutoff and not conn.sock.is_waiting
            for conn, start_time in self._start_times.items()
        )
        return min(count, POOL_SIZE - active_count)

    def _start_overflow_thread(self, conn: TConn) -> None:
        """Serve one request in a new thread. A pool would keep its database connection open."""
        self._overflow_conns.add(conn)
        executor = ThreadPoolExecutor(1)
        future = executor.submit(self.handle, conn)
        executor.submit(connections.close_all)
        executor.shutdown(wait=False)
        future.add_done_callback(partial(self.method_queue.defer, self.finish_request, conn))


def _receive_headers(conn: TConn) -> _HeaderState:
    """Move the bytes that have arrived into the parser's buffer, until the headers end."""
    unreader = conn.parser.unreader
    received = unreader.take_buffered()
    try:
        while b"\r\n\r\n" not in received:
            if len(received) >= MAX_HEADER_BYTES:
                return _HeaderState.TOO_LARGE
            if not (data := conn.sock.recv_nowait(unreader.mxchunk)):
                return _HeaderState.DISCONNECTED
            received += data
    except BlockingIOError:
        return _HeaderState.INCOMPLETE
    except OSError:
        return _HeaderState.DISCONNECTED
    finally:
        unreader.unread(received)
    return _HeaderState.COMPLETE


def _has_finished_sending(conn: TConn) -> bool:
    """Return whether the client declared its request the last one, and its body was read."""
    request = conn.parser.mesg
    return bool(
        request and request.should_close() and getattr(request.body.reader, "length", None) == 0
    )
