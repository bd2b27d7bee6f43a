"""Simulated teams that submit random runs, and the verification of their results."""

import csv
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import httpx

import irmaboard
from tests.harness.polling import wait_until

SLUG = "drill"
CHALLENGE_PATH = f"/challenges/{SLUG}"
SCHEMES = ("2005", "2006", "2007", "2008")
QUOTA = 10_000
Table = list[dict[str, str]]


def encode_csv(rows: Table) -> bytes:
    """Return the id and scheme columns of `rows` as a CSV file with a header."""
    columns = ("image_id", *SCHEMES)
    lines = [columns, *([row[column] for column in columns] for row in rows)]
    return "\n".join(map(",".join, lines)).encode()


def _compute_total(truth: Table, run: Table, public_flag: str) -> float:
    """Return the score of `run`, summed over schemes, where `truth` has `public_flag`."""
    indices = [index for index, row in enumerate(truth) if row["public"] == public_flag]
    return sum(
        irmaboard.score_labels(
            [truth[index][scheme] for index in indices],
            [run[index][scheme] for index in indices],
            scheme,
        ).score
        for scheme in SCHEMES
    )


@dataclass
class LoadGenerator:
    """Submits runs through the API clients in `teams`, retrying each until it is accepted."""

    organizer: httpx.Client
    teams: list[httpx.Client]
    rng: random.Random
    #: The team index and the rows of each accepted run, by run id.
    accepted: dict[int, tuple[int, Table]] = field(default_factory=dict)
    retry_count: int = 0

    def __post_init__(self) -> None:
        self.labels = self.fetch_truth()

    def fetch_truth(self) -> Table:
        return list(csv.DictReader(self.organizer.get(f"{CHALLENGE_PATH}/truth").text.splitlines()))

    def generate_run(self) -> Table:
        """Return a run that gives each image the labels of a random test image."""
        return [self.rng.choice(self.labels) | {"image_id": row["image_id"]} for row in self.labels]

    def generate_batch(self, run_count: int) -> list[tuple[int, Table]]:
        """Return `run_count` pairs of a random team index and a random run."""
        return [
            (self.rng.randrange(len(self.teams)), self.generate_run()) for _ in range(run_count)
        ]

    def submit_batch(self, batch: list[tuple[int, Table]]) -> None:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._submit_run, batch))

    def try_upload(self) -> int:
        """Upload a new run once, without a retry, and return the HTTP status code."""
        files = {"file": ("run.csv", encode_csv(self.generate_run()))}
        return self.teams[0].post(f"{CHALLENGE_PATH}/runs", files=files).status_code

    def is_queue_empty(self) -> bool:
        """Return whether the scoring queue has no waiting or running job."""
        queue = self.organizer.get("/status").raise_for_status().json()["queues"][0]
        return not (queue["waiting"] or queue["running"])

    def verify_results(self) -> None:
        """Assert that the scores, stored files, leaderboard and quotas match the accepted runs.

        The expected scores come from `irmaboard.score_labels` and the final truth.
        """
        truth = self.fetch_truth()
        result_rows = self.organizer.get(f"{CHALLENGE_PATH}/results.json").json()
        results = {row["run"]: row for row in result_rows if not row["baseline"]}
        assert sorted(results) == sorted(self.accepted), "a run was lost or duplicated"
        best_scores: dict[str, float] = {}
        for run_id, (team_index, rows) in self.accepted.items():
            result, team_name = results[run_id], f"team{team_index}"
            assert len(rows) == len(truth)
            for split, public_flag in (("public", "1"), ("private", "0")):
                expected = _compute_total(truth, rows, public_flag)
                assert abs(result[split]["total"] - expected) < 0.00501, result
            best_scores[team_name] = min(best_scores.get(team_name, 1e9), result["public"]["total"])
            stored_file = self.teams[team_index].get(f"/runs/{run_id}/files/0").content
            assert stored_file == encode_csv(rows)
        board = self.organizer.get(f"{CHALLENGE_PATH}/leaderboard").json()["rows"]
        board_scores = {row["team"]: row["scores"]["total"] for row in board if not row["baseline"]}
        assert board_scores == best_scores
        for team_index, run_count in Counter(index for index, _ in self.accepted.values()).items():
            (phase,) = self.teams[team_index].get(CHALLENGE_PATH).json()["phases"]
            assert phase["quota"]["left_in_all"] == QUOTA - run_count, "a rejected run used quota"

    def _submit_run(self, entry: tuple[int, Table]) -> None:
        team_index, rows = entry

        def post_file(data: bytes) -> httpx.Response:
            self.retry_count += 1
            response = self.teams[team_index].post(
                f"{CHALLENGE_PATH}/runs", files={"file": ("run.csv", data)}
            )
            assert response.status_code in (202, 422, 503), response.text
            if response.status_code == 503:
                response.raise_for_status()
            self.retry_count -= 1
            return response

        run_id = wait_until(lambda: post_file(encode_csv(rows)), 0.3).json()["id"]
        assert self.accepted.setdefault(run_id, entry) is entry, "two runs were given one id"
        if run_id % 10 == 0:
            # A run that lacks an image must be rejected, without using quota.
            assert wait_until(lambda: post_file(encode_csv(rows[1:])), 0.3).status_code == 422
