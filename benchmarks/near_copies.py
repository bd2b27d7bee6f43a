"""Measures the search for near copies among thousands of synthetic runs."""

import argparse
import time
from collections.abc import Iterator

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.prediction_columns import ClassScores, PredictionColumn
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.near_copies import find_near_copies

CLASSES = tuple("abcde")
ROW_COUNT = 2000
#: Every run with an index that is a multiple of this is followed by a perturbed copy.
COPY_PERIOD = 100


def generate_runs(
    truth: Labels, run_count: int, *, as_labels: bool
) -> Iterator[tuple[int, dict[str, PredictionColumn]]]:
    """Yield a run for each team. Half of the noise variance is common to all, as on hard images."""
    rng, shape = np.random.default_rng(0), (ROW_COUNT, len(CLASSES))
    common_noise, scores = rng.normal(size=shape), np.zeros(shape)
    for team in range(run_count):
        if team % COPY_PERIOD == 1:
            scores = scores + rng.normal(0, 0.03, shape)
        else:
            signal = rng.uniform(2, 4) * np.eye(len(CLASSES))[truth.index]
            scores = signal + common_noise + rng.normal(size=shape)
        column = Labels(CLASSES, scores.argmax(1)) if as_labels else ClassScores(CLASSES, scores)
        yield team, {"class": column}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    run_count = parser.parse_args().runs
    truth = Labels(CLASSES, np.random.default_rng(1).integers(len(CLASSES), size=ROW_COUNT))
    expected = {(run - 1, run) for run in range(1, run_count, COPY_PERIOD)}
    for form in ("labels", "scores"):
        runs, start = (
            generate_runs(truth, run_count, as_labels=form == "labels"),
            time.process_time(),
        )
        copies = find_near_copies([FlatScheme("class", CLASSES)], {"class": truth}, runs)
        pairs = {(copy.earlier_run, copy.later_run) for copy in copies}
        print(
            f"{run_count:,} runs of {form}: {time.process_time() - start:.1f} s of CPU time, "
            f"{len(pairs & expected)} of {len(expected)} copies found, "
            f"{len(pairs - expected)} false alarms"
        )


if __name__ == "__main__":
    main()
