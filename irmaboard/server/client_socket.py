"""The socket of an HTTP client, with timeouts on inactivity instead of on total duration."""

import errno
import os
import select
import socket
import time
from collections.abc import Buffer, Callable
from typing import Any, override

#: A transfer is aborted once no byte has moved for this long.
STALL_TIMEOUT_SECONDS = 60.0
#: While requests wait for a thread, a transfer is also aborted once it falls this far behind the
#: minimum rate.
OVERLOAD_TIMEOUT_SECONDS = 3.0
OVERLOAD_MIN_BYTES_PER_SECOND = 1024
#: A blocked call is retried at this interval even without an event: the kernel reports a socket
#: as writable only once a third of its buffer is free, which takes a slow client minutes.
_RETRY_INTERVAL_MS = 250


class ClientSocket(socket.socket):
    """Blocks like a plain socket, but raises ConnectionResetError when the client stalls.

    Gunicorn treats that error as a disconnection. The descriptor itself is always non-blocking.
    """

    def __init__(self, accepted: socket.socket, is_overloaded: Callable[[], bool]) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self._is_overloaded = is_overloaded
        self._call_timeout: float | None = None
        self._is_aborted = False
        #: Whether a thread is blocked until the client sends or reads.
        self.is_waiting = False
        self.restart_timers()

    def restart_timers(self) -> None:
        self._last_transfer_time = time.monotonic()
        #: The time up to which the transferred bytes satisfy OVERLOAD_MIN_BYTES_PER_SECOND.
        self._min_rate_time = self._last_transfer_time

    @override
    def setblocking(self, flag: bool) -> None:
        self._call_timeout = None

    @override
    def settimeout(self, value: float | None) -> None:
        self._call_timeout = value

    @override
    def gettimeout(self) -> float | None:
        return self._call_timeout

    def recv_nowait(self, size: int) -> bytes:
        """Return up to `size` bytes, or raise BlockingIOError if none has arrived."""
        return super().recv(size)

    @override
    def recv(self, size: int, flags: int = 0) -> bytes:
        """Return up to `size` bytes. Raise ConnectionResetError at the end of the stream.

        Given an empty read, Django would accept a truncated form as complete.
        """
        data = self._call_when_ready(select.POLLIN, super().recv, size, flags)
        if not data:
            raise ConnectionResetError(errno.ECONNRESET, "The client closed the connection")
        self._record_transfer(len(data))
        return data

    @override
    def send(self, data: Buffer, flags: int = 0) -> int:
        sent_count = self._call_when_ready(select.POLLOUT, super().send, data, flags)
        self._record_transfer(sent_count)
        return sent_count

    @override
    def sendall(self, data: Buffer, flags: int = 0) -> None:
        view = memoryview(data)
        sent_count = self.send(view, flags)
        while sent_count < len(view):
            sent_count += self.send(view[sent_count:], flags)

    @override
    def sendfile(self, file: Any, offset: int = 0, count: int | None = None) -> int:
        end = os.fstat(file.fileno()).st_size if count is None else offset + count
        position = offset
        while position < end:
            arguments = (self.fileno(), file.fileno(), position, end - position)
            sent_count = self._call_when_ready(select.POLLOUT, os.sendfile, *arguments)
            if not sent_count:
                break
            self._record_transfer(sent_count)
            position += sent_count
        return position - offset

    def _call_when_ready[T](self, event: int, call: Callable[..., T], *arguments: object) -> T:
        """Return `call(*arguments)`, polling for `event` for as long as it would block."""
        wait_start_time = None
        while not self._is_aborted:
            try:
                return call(*arguments)
            except BlockingIOError:
                now = time.monotonic()
            if wait_start_time is None:
                wait_start_time = now
            elif self._is_stalled(now):
                self._is_aborted = True
                break
            if self._call_timeout is not None and now - wait_start_time >= self._call_timeout:
                raise TimeoutError
            poller = select.poll()
            poller.register(self, event)
            self.is_waiting = True
            poller.poll(_RETRY_INTERVAL_MS)
            self.is_waiting = False
        raise ConnectionResetError(errno.ECONNRESET, "The client stalled")

    def _is_stalled(self, now: float) -> bool:
        if now - self._last_transfer_time >= STALL_TIMEOUT_SECONDS:
            return True
        return now - self._min_rate_time >= OVERLOAD_TIMEOUT_SECONDS and self._is_overloaded()

    def _record_transfer(self, byte_count: int) -> None:
        self._last_transfer_time = time.monotonic()
        credit_seconds = byte_count / OVERLOAD_MIN_BYTES_PER_SECOND
        self._min_rate_time = min(self._min_rate_time + credit_seconds, self._last_transfer_time)
