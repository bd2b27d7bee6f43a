"""Compares each prepared query with the plain ORM, within the requests that use it.

A query is worth preparing if it saves at least 5% of some frequent request. The site runs in this
process, on SQLite or on the empty database that DATABASE_URL names.
"""

import logging
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from irmaboard.demo.phantoms.dataset import write_phantom_dataset
from irmaboard.server.startup import prepare_database
lazy from irmaboard.challenge.accounts.services import add_user
lazy from irmaboard.challenge.core.prepared import PreparedQuery
lazy from irmaboard.challenge.jobs.models import Queue
lazy from irmaboard.challenge.tasks.models import Phase
lazy from irmaboard.workers.handlers import drain_queue
lazy from tests.helpers import site

ROUND_COUNT = 80
#: The name of a request, and whether it used prepared queries.
type RequestKey = tuple[str, bool]


class Recorder:
    """Times requests, and the prepared queries within them, with or without preparation."""

    def __init__(self) -> None:
        self.is_prepared = True
        self.request_seconds: dict[RequestKey, list[float]] = defaultdict(list)
        self.query_seconds: dict[tuple[str, RequestKey], list[float]] = defaultdict(list)
        self._call_prepared = PreparedQuery.__call__

    def time_request(self, name: str, send_request: Callable[..., Any], *arguments: object) -> Any:
        """Call `send_request(*arguments)`, record its times under `name`, and return its result."""
        key = name, self.is_prepared
        query_totals: dict[str, float] = defaultdict(float)

        def time_query(query: PreparedQuery[Any], *values: object) -> Any:
            run_query = self._call_prepared if self.is_prepared else type(query).run_with_orm
            start_time = time.perf_counter()
            rows = run_query(query, *values)
            query_totals[query.name] += time.perf_counter() - start_time
            return rows

        with patch.object(PreparedQuery, "__call__", time_query):
            start_time = time.perf_counter()
            result = send_request(*arguments)
            self.request_seconds[key].append(time.perf_counter() - start_time)
        for query_name, seconds in query_totals.items():
            self.query_seconds[query_name, key].append(seconds)
        return result


def record_requests(dataset_directory: Path) -> Recorder:
    """Publish a blind challenge, and time a participant's frequent requests on it."""
    site.publish_directory(dataset_directory, "x")
    Phase.objects.update(daily_quota=10 * ROUND_COUNT)
    truth = site.read_label_table(dataset_directory / "synthetic_test_codes.csv")
    participant, competitor, visitor = (site.UserClient(add_user(name)) for name in "abc")
    participant.join_challenge("x")
    competitor.join_challenge("x")
    image_ids = participant.download_file("x", "test-ids.csv").decode().split()[1:]
    labels = dict(zip(image_ids, truth.values(), strict=True))
    recorder = Recorder()
    for index in range(ROUND_COUNT):
        recorder.is_prepared = index % 2 == 0
        runs = [site.build_run_csv(site.corrupt_labels(labels, n, index)) for n in range(1, 10)]
        run_id = recorder.time_request("upload", participant.submit_run, "x", runs[0]).json()["id"]
        recorder.time_request("score job", drain_queue, Queue.SCORING)
        recorder.time_request("run status", participant.get, f"/runs/{run_id}")
        for run in runs[1:]:
            competitor.submit_run("x", run)
        recorder.time_request("score job of 8 runs", drain_queue, Queue.SCORING)
        for name, client, path in (
            ("board API", participant.api, "/api/v1/challenges/x/leaderboard"),
            ("overview page", participant.browser, "/challenges/x/"),
            ("board page", participant.browser, "/challenges/x/leaderboard/"),
            ("visitor's board page", visitor.browser, "/challenges/x/leaderboard/"),
        ):
            client.get(path)  # fills the board cache
            recorder.time_request(name, client.get, path)
    return recorder


def print_savings(recorder: Recorder) -> None:
    """Print each request's time, and each query's largest saving as a fraction of a request."""
    requests = {key: statistics.median(times) for key, times in recorder.request_seconds.items()}
    queries = {key: statistics.median(times) for key, times in recorder.query_seconds.items()}
    for name in dict.fromkeys(name for name, _ in requests):
        prepared_ms, plain_ms = 1000 * requests[name, True], 1000 * requests[name, False]
        print(f"{name}: {prepared_ms:.1f} ms, {plain_ms:.1f} ms with the plain ORM")
    savings = defaultdict(list)
    for (query_name, (name, is_prepared)), seconds in queries.items():
        if is_prepared:
            saved_seconds = queries[query_name, (name, False)] - seconds
            savings[query_name].append((saved_seconds / requests[name, True], name))
    for query_name in sorted(savings, key=lambda query_name: max(savings[query_name])):
        fraction, name = max(savings[query_name])
        print(f"{fraction:6.1%} of {name}: {query_name}")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= {
            "IRMABOARD_HOME": f"{directory}/home",
            "IRMABOARD_URL": "http://testserver",
            "IRMABOARD_UPLOADS_PER_MINUTE": "100000",
        }
        prepare_database()
        logging.disable(logging.INFO)
        write_phantom_dataset(Path(directory, "dataset"), train_count=140, test_count=200)
        print_savings(record_requests(Path(directory, "dataset")))


if __name__ == "__main__":
    main()
