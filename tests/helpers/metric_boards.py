"""Variants of the challenge `findings`, and runs with known results in them."""

import numpy as np

from tests.helpers.findings import TRUTH, format_score_run, write_findings_dataset
from tests.helpers.site import get_leaderboard, publish_directory

#: In `build_graded_run`, the first depends on `error_count`, the second mostly on `confidence`.
MIXED_METRICS = ("hamming_accuracy", "brier_score")


def publish_findings(directory, owner, metrics, *, benchmark=False, phase=None, **ranking):
    """Publish `findings` with `metrics` and the keys `ranking`, and return its phase."""
    ranking_table = {"ranking": ranking} if ranking else {}
    write_findings_dataset(directory, scheme={"metrics": metrics}, phase=phase, **ranking_table)
    return publish_directory(directory, "findings", owner=owner, benchmark=benchmark)


def build_graded_run(error_count=0, confidence=0.9):
    """Return a run with one wrong finding in each of the first `error_count` rows.

    It gives every decision the probability `confidence`.
    """
    decisions = TRUTH.copy()
    decisions[:error_count, 0] ^= True
    return format_score_run(np.where(decisions, confidence, 1 - confidence))


def list_ranks(**query):
    """Return (rank, team) for each row of a board of `findings`."""
    return [(row["rank"], row["team"]) for row in get_leaderboard("findings", **query)["rows"]]
