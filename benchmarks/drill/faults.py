"""The faults. Each is injected while runs are submitted, and ends before its function returns."""

import signal
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import psutil

from benchmarks.drill.load_generator import CHALLENGE_PATH, SCHEMES, LoadGenerator, encode_csv
from tests.harness.deployment import CommandProcess, Deployment
from tests.harness.polling import wait_until
from tests.harness.servers import PostgresServer, RedisServer, S3Server

PRESET = "svm-low-virtual"


@dataclass
class DrillContext:
    """The processes and servers that faults act on. `servers` is None in an embedded deployment."""

    deployment: Deployment
    load_generator: LoadGenerator
    web_process: CommandProcess
    lease_seconds: float
    workers: dict[str, list[CommandProcess]] = field(default_factory=dict)
    servers: tuple[PostgresServer, RedisServer, S3Server] | None = None
    #: The background submission of the current fault's runs.
    submission: Future[None] = field(default_factory=Future)

    def start_worker(self, queue: str) -> None:
        self.workers.setdefault(queue, []).append(
            self.deployment.start_process("worker", "--queue", queue)
        )

    def restart_web_process(self) -> None:
        """Kill the `serve` process and its children, and restart it on the same port."""
        self.web_process.kill_process_tree()
        options = ["--no-workers"] if self.servers else []
        self.web_process = self.deployment.start_site(
            "--port", urlsplit(self.deployment.url).port, *options
        )

    def pause_workers_during_job(
        self, queue: str, supply_jobs: Callable[[], object]
    ) -> list[CommandProcess]:
        """Pause and resume the workers of `queue` until one is paused with a job, and return them.

        `supply_jobs` is called before each attempt.
        """
        workers = self.workers.pop(queue)

        def is_paused_during_job() -> bool:
            supply_jobs()
            _send_signal(workers, signal.SIGCONT)
            time.sleep(self.load_generator.rng.uniform(0.002, 0.03))
            _send_signal(workers, signal.SIGSTOP)
            time.sleep(0.05)
            queues = self.load_generator.organizer.get("/status").json()["queues"]
            return any(status["running"] for status in queues if status["name"] == queue)

        wait_until(is_paused_during_job, 0)
        return workers

    def ensure_queued_runs(self) -> None:
        """Submit three more runs if all have been scored, so that a worker has a job."""
        if self.submission.done() and self.load_generator.is_queue_empty():
            self.load_generator.submit_batch(self.load_generator.generate_batch(3))


def kill_scoring_workers(context: DrillContext) -> None:
    """Kill the scoring workers during a job, and start replacements."""
    for worker in context.pause_workers_during_job("scoring", context.ensure_queued_runs):
        worker.kill_process_tree()
        context.start_worker("scoring")


def pause_scoring_workers(context: DrillContext) -> None:
    """Pause the scoring workers until their leases expire. On resuming they must not write."""
    paused_workers = context.pause_workers_during_job("scoring", context.ensure_queued_runs)
    context.start_worker("scoring")
    wait_until(lambda: "Working on" in context.workers["scoring"][0].log_path.read_text())
    time.sleep(context.lease_seconds + 1)
    _send_signal(paused_workers, signal.SIGCONT)
    context.workers["scoring"] += paused_workers


def kill_baseline_workers(context: DrillContext) -> None:
    """Kill the baseline workers during feature extraction, and start replacements."""
    context.load_generator.organizer.post(
        f"{CHALLENGE_PATH}/baselines", json={"preset": PRESET}
    ).raise_for_status()
    wait_until(lambda: "features job" in context.deployment.read_logs())
    for worker in context.pause_workers_during_job("baselines", lambda: None):
        worker.kill_process_tree()
        context.start_worker("baselines")


def flush_and_stop_redis(context: DrillContext) -> None:
    """Delete all messages and stop Redis. Runs must still be accepted and scored."""
    assert context.servers
    redis = context.servers[1]
    redis.client.flushall()
    redis.stop()
    context.submission.result()
    assert context.load_generator.retry_count == 0, "an upload was rejected while Redis was down"
    wait_until(context.load_generator.is_queue_empty)
    redis.start()


def restart_postgres(context: DrillContext) -> None:
    assert context.servers
    context.servers[0].stop()
    time.sleep(context.lease_seconds / 2)
    context.servers[0].start()


def stop_storage(context: DrillContext) -> None:
    assert context.servers
    context.servers[2].stop()
    assert context.load_generator.try_upload() == 503
    context.servers[2].start()


def fill_storage(context: DrillContext) -> None:
    """Make storage writes fail, and check that an upload gets status 503.

    S3 becomes read-only. In an embedded deployment, no process may write past the first kilobyte of
    any file, including the database.
    """

    def limit_writes(max_bytes: int) -> None:
        if context.servers:
            return context.servers[2].set_read_only(max_bytes > 0)
        for process in context.web_process.list_process_tree():
            process.rlimit(psutil.RLIMIT_FSIZE, (max_bytes, psutil.RLIM_INFINITY))
        return None

    limit_writes(1024)
    time.sleep(1)
    assert context.load_generator.try_upload() == 503
    limit_writes(psutil.RLIM_INFINITY)


def kill_mid_upload(context: DrillContext) -> None:
    """Kill the web processes during an upload. In an embedded deployment, the workers die too."""
    files = {"file": ("run.csv", encode_csv(context.load_generator.generate_run()))}
    request = context.load_generator.teams[0].build_request(
        "POST", f"{CHALLENGE_PATH}/runs", files=files
    )
    header_lines = [f"POST {request.url.path} HTTP/1.1", *map(": ".join, request.headers.items())]
    with socket.create_connection((request.url.host, request.url.port or 80)) as connection:
        connection.sendall("\r\n".join([*header_lines, "", ""]).encode() + request.read()[:-500])
        time.sleep(context.load_generator.rng.uniform(0.05, 0.3))
        context.restart_web_process()


def send_duplicate_messages(context: DrillContext) -> None:
    context.deployment.run_python(
        "from irmaboard.challenge.jobs.broker import notify_workers\n"
        "for queue in ('scoring', 'baselines', 'chores') * 50: notify_workers(queue)"
    )


def enqueue_crashing_job(context: DrillContext) -> None:
    """Enqueue a score job that has no run, so that every attempt crashes."""
    context.deployment.run_python(
        "from irmaboard.challenge.jobs.services import enqueue_job; enqueue_job('score')"
    )


def apply_truth_correction(context: DrillContext) -> None:
    """Replace the labels of 20 test images, and wait until all runs are rescored."""
    organizer, truth = context.load_generator.organizer, context.load_generator.fetch_truth()
    for row, source_row in zip(truth[:20], truth[::-1], strict=False):
        row |= {scheme: source_row[scheme] for scheme in SCHEMES}
    files = {"file": ("truth.csv", encode_csv(truth[:20]))}
    organizer.post(f"{CHALLENGE_PATH}/correction", files=files).raise_for_status()
    organizer.post(f"{CHALLENGE_PATH}/apply-correction").raise_for_status()
    wait_until(lambda: organizer.get(f"{CHALLENGE_PATH}/correction").json()["version"] == 2)


_COMMON_FAULTS = [
    kill_mid_upload,
    fill_storage,
    send_duplicate_messages,
    enqueue_crashing_job,
    apply_truth_correction,
]
EMBEDDED_FAULTS = [*_COMMON_FAULTS, kill_mid_upload, kill_mid_upload]
CLUSTER_FAULTS = [
    *_COMMON_FAULTS,
    *(kill_scoring_workers, pause_scoring_workers, kill_baseline_workers),
    *(flush_and_stop_redis, restart_postgres, stop_storage),
]


def _send_signal(processes: list[CommandProcess], signal_number: signal.Signals) -> None:
    for process in processes:
        process.send_signal(signal_number)
