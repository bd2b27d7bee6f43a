"""Upload to score with its interval: CheXpert's mean AUC against the IRMA error count.

Both challenges are on one site with real web and worker processes. Their uploads alternate, so
that a change in the machine's load affects both.
"""

import argparse
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.site import measurements
from tests.harness.deployment import Deployment
from tests.harness.servers import PostgresServer, RedisServer, run_servers
from tests.helpers.chexpert import write_chexpert_dataset

TARGET_RATIO = 1.5
WARMUP_COUNT = 5


def generate_chexpert_files(data_directory: Path, count: int) -> list[bytes]:
    """Return `count` distinct run files: a real run with up to 1% of noise on each score."""
    header, *lines = (
        (data_directory / "chexpert/runs/drnet_predictions.csv").read_text().splitlines()
    )
    ids = [line.partition(",")[0] for line in lines]
    scores, rng = np.array([line.split(",")[1:] for line in lines], float), np.random.default_rng(0)

    def generate_file() -> bytes:
        rows = (scores * rng.uniform(0.99, 1, scores.shape)).round(8).astype(str)
        run_lines = (",".join([name, *row]) for name, row in zip(ids, rows, strict=True))
        return "\n".join([header, *run_lines]).encode()

    return [generate_file() for _ in range(count)]


def measure_latencies(
    deployment: Deployment, data_directory: Path, count: int, *, blind: bool
) -> dict[str, float]:
    """Return the median milliseconds from upload to score of `count` runs, by challenge."""
    directories = {
        "irma": data_directory / "irma2009",
        "chexpert": write_chexpert_dataset(data_directory, deployment.home.parent / "chexpert"),
    }
    deployment.environment |= {"WEB_CONCURRENCY": "2", "IRMABOARD_UPLOADS_PER_MINUTE": "100000"}
    token = deployment.add_user("organizer", "--organizer")
    for slug, directory in directories.items():
        options = ["--slug", slug, "--owner", "organizer", *([] if blind else ["--benchmark"])]
        deployment.run_command("publish", directory, *options)
    deployment.start_site()
    organizer, file_count = deployment.create_client(token), count + WARMUP_COUNT
    for slug in directories:
        organizer.post(f"/challenges/{slug}/edit-phase", json={"daily_quota": file_count})
    irma_truth = organizer.get("/challenges/irma/truth").text
    files = {
        "irma": measurements.generate_run_files(irma_truth, file_count),
        "chexpert": generate_chexpert_files(data_directory, file_count),
    }
    teams = {slug: deployment.add_participant(f"{slug}-team", slug) for slug in files}
    latencies: dict[str, list[float]] = {slug: [] for slug in files}
    for index in range(file_count):
        for slug, team in teams.items():
            latencies[slug] += measurements.measure_score_latencies(
                team, slug, [files[slug][index]]
            )
    for slug, team in teams.items():
        assert team.get(f"/challenges/{slug}/leaderboard").json()["rows"][0]["interval"]
    return {slug: statistics.median(values[WARMUP_COUNT:]) for slug, values in latencies.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="directory with irma2009/ and chexpert/")
    parser.add_argument("--embedded", action="store_true")
    parser.add_argument("--blind", action="store_true")
    parser.add_argument("--count", type=int, default=60, help="uploads for each challenge")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server_classes = () if arguments.embedded else (PostgresServer, RedisServer)
        servers = stack.enter_context(run_servers(*server_classes))
        deployment = stack.enter_context(Deployment(directory / "home", servers))
        medians = measure_latencies(
            deployment, arguments.data.resolve(), arguments.count, blind=arguments.blind
        )
    print(
        f"Upload to score: IRMA {medians['irma']:.1f} ms, CheXpert {medians['chexpert']:.1f} ms, "
        f"ratio {medians['chexpert'] / medians['irma']:.2f} (target {TARGET_RATIO})"
    )


if __name__ == "__main__":
    main()
