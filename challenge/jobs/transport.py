"""A Celery transport that needs no server: a queue is a directory, and a message is a file.

kombu's filesystem transport lets a reader take a message that is still being written, and moves
messages through the shared temporary directory. This one writes and takes messages atomically.
"""

import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any, override

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    #: Unacknowledged messages need no redelivery, because idle workers poll the database.
    do_restore = False

    @override
    def _put(self, queue: str, message: object, **options: Any) -> None:
        self._new_queue(queue)
        temp_path = self._get_queue_directory(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        temp_path.write_text(dumps(message))
        temp_path.rename(temp_path.with_suffix(".json"))

    @override
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(self._get_queue_directory(queue).glob("*.json")):
            try:
                text = path.read_text()
                # If several readers race, only one unlink succeeds.
                path.unlink()
                return loads(text)
            except FileNotFoundError, ValueError:
                # Another reader took the file, or a power failure left it empty.
                continue
        raise Empty

    @override
    def _new_queue(self, queue: str, **options: Any) -> None:
        self._get_queue_directory(queue).mkdir(parents=True, exist_ok=True)

    def _get_queue_directory(self, queue: str) -> Path:
        transport: Any = self.connection
        return Path(transport.client.transport_options["directory"], queue)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "directory"
