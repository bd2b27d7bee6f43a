"""Concurrency limits that bound the memory and time that parsing uploads takes in a web process."""

import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from django.utils import timezone

from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import RateLimitError
from irmaboard.evaluation.problems import ApplicationError

#: Parsing holds the interpreter lock, so more reads at once would only add memory.
MAX_READS_PER_PROCESS = 2
#: Requests of one account that read or wait. Each holds one of the web server's threads.
MAX_REQUESTS_PER_ACCOUNT = 48
WAIT_TIMEOUT_SECONDS = 30
_RETRY_DELAY = timedelta(seconds=5)


class ReadLimiter:
    """Admits one read per account and `MAX_READS_PER_PROCESS` in total. Further reads block."""

    def __init__(self) -> None:
        self._process_slots = threading.Semaphore(MAX_READS_PER_PROCESS)
        # The allocator retains freed memory per thread. If each request thread parsed its upload,
        # the process would grow by one table per thread.
        self._executor = ThreadPoolExecutor(MAX_READS_PER_PROCESS, "upload-reader")
        self._state_lock = threading.Lock()
        self._account_slots: dict[int, threading.Semaphore] = {}
        self._request_counts = Counter[int]()

    def run_read[T](self, user_id: int, read: Callable[[], T]) -> T:
        """Return `read()`, called once the account has a slot. `read` must not use the database."""
        with self.acquire_slot(user_id):
            try:
                return self._executor.submit(read).result()
            except ApplicationError as error:
                _release_frames(error)
                raise

    @contextmanager
    def acquire_slot(self, user_id: int) -> Iterator[None]:
        """Hold a slot for `user_id` for the duration of the block.

        Raises RateLimitError if the account has too many requests, or after WAIT_TIMEOUT_SECONDS.
        """
        with ExitStack() as stack:
            account_slot = stack.enter_context(self._register_request(user_id))
            # In this order, an account has one request at most in the queue of the process.
            for slot in (account_slot, self._process_slots):
                if not slot.acquire(blocking=False):
                    release_connection()
                    if not slot.acquire(timeout=WAIT_TIMEOUT_SECONDS):
                        raise _build_error("The site is busy reading other uploads.", "server_busy")
                stack.callback(slot.release)
            yield

    @contextmanager
    def _register_request(self, user_id: int) -> Iterator[threading.Semaphore]:
        with self._state_lock:
            if self._request_counts[user_id] >= MAX_REQUESTS_PER_ACCOUNT:
                raise _build_error(
                    "Your account has too many uploads in progress.", "too_many_concurrent_uploads"
                )
            self._request_counts[user_id] += 1
            account_slot = self._account_slots.setdefault(user_id, threading.Semaphore())
        try:
            yield account_slot
        finally:
            with self._state_lock:
                self._request_counts[user_id] -= 1
                if not self._request_counts[user_id]:
                    del self._request_counts[user_id], self._account_slots[user_id]


def _release_frames(error: BaseException | None) -> None:
    """Clear the frames of `error`, which would retain the parsed table after the slot is freed."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _build_error(cause: str, code: str) -> RateLimitError:
    message = f"{cause} Nothing was stored. Try again in a few seconds."
    return RateLimitError(message, retry_at=timezone.now() + _RETRY_DELAY, code=code)


read_limiter = ReadLimiter()
