"""Starts a deployment, injects every fault in a seeded order, and verifies the final state."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.drill import faults
from benchmarks.drill.load_generator import CHALLENGE_PATH, QUOTA, SLUG, LoadGenerator
from irmaboard.demo.phantoms import write_phantom_dataset
from tests.harness.deployment import Deployment
from tests.harness.polling import wait_until
from tests.harness.servers import (
    PostgresServer,
    RedisServer,
    S3Server,
    find_free_ports,
    run_servers,
)


class FaultResult(NamedTuple):
    """What happened to the runs that were submitted during one fault."""

    accepted_count: int
    retry_count: int
    #: From the end of the fault until all those runs were scored.
    recovery_seconds: float


def run_drill(
    directory: Path, *, run_count: int, seed: int, embedded: bool, lease_seconds: int = 15
) -> dict[str, FaultResult]:
    """Submit at least `run_count` runs across all faults, and return the results by fault name.

    The deployment's files go in `directory`. Unless `embedded`, it uses PostgreSQL, Redis and S3
    servers on loopback. Raises AssertionError if a run is lost, duplicated or scored incorrectly.
    """
    rng, results = random.Random(seed), {}
    write_phantom_dataset(directory / "dataset", train_count=140, test_count=60)
    with ExitStack() as stack:
        servers = (
            []
            if embedded
            else stack.enter_context(run_servers(PostgresServer, RedisServer, S3Server))
        )
        deployment = stack.enter_context(Deployment(directory / "home", servers))
        deployment.environment |= {"IRMABOARD_LEASE_SECONDS": str(lease_seconds)}
        deployment.environment |= {"IRMABOARD_UPLOADS_PER_MINUTE": "100000"}
        context = _start_deployment(deployment, rng, lease_seconds, embedded)
        context.servers = tuple(servers) or None
        load_generator, pool = context.load_generator, stack.enter_context(ThreadPoolExecutor(1))
        planned_faults = faults.EMBEDDED_FAULTS if embedded else faults.CLUSTER_FAULTS
        for ordinal, fault in enumerate(rng.sample(planned_faults, len(planned_faults)), 1):
            previous_count, load_generator.retry_count = len(load_generator.accepted), 0
            batch = load_generator.generate_batch(-(-run_count // len(planned_faults)))
            context.submission = pool.submit(load_generator.submit_batch, batch)
            time.sleep(rng.uniform(0.05, 0.2))
            fault(context)
            fault_end_time = time.monotonic()
            context.submission.result()
            wait_until(load_generator.is_queue_empty)
            results[f"{ordinal}. {fault.__name__.replace('_', ' ')}"] = FaultResult(
                len(load_generator.accepted) - previous_count,
                load_generator.retry_count,
                time.monotonic() - fault_end_time,
            )
        load_generator.verify_results()
        (failure,) = load_generator.organizer.get("/status").json()["failed"]
        assert (failure["run"], "crashed" in failure["reason"]) == (None, True)
        if not embedded:
            wait_until(
                lambda: any(row["baseline"] for row in deployment.wait_for_leaderboard(SLUG, 1)),
                0.5,
            )
        assert "database is locked" not in deployment.read_logs()
    return results


def _start_deployment(
    deployment: Deployment, rng: random.Random, lease_seconds: float, embedded: bool
) -> faults.DrillContext:
    token = deployment.add_user("organizer", "--organizer", "--operator")
    deployment.run_command("publish", "dataset", "--slug", SLUG, "--owner", "organizer")
    web_process = deployment.start_site(
        "--port", *find_free_ports(1), *([] if embedded else ["--no-workers"])
    )
    organizer = deployment.create_client(token)
    quota = {"daily_quota": None, "total_quota": QUOTA}
    organizer.post(f"{CHALLENGE_PATH}/edit-phase", json=quota).raise_for_status()
    teams = deployment.add_participants([f"team{index}" for index in range(8)], SLUG)
    context = faults.DrillContext(
        deployment, LoadGenerator(organizer, teams, rng), web_process, lease_seconds
    )
    for queue in () if embedded else ("scoring", "scoring", "baselines", "chores"):
        context.start_worker(queue)
    if not embedded:
        deployment.start_process("scheduler")
    wait_until(lambda: organizer.get("/status").json()["ok"])
    return context
