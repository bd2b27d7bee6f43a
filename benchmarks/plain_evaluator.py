"""The error count in plain Python, line by line: the reference for the scoring benchmark.

It reads only the official two-column format, and validates nothing. To run it:
`python -m benchmarks.plain_evaluator RUN TRUTH SCHEME`.
"""

import sys
from pathlib import Path

from irmaboard.evaluation.irma.constants import NODES_BY_CHILD_COUNT

CLUTTER = ("C", "\\N", "CCCC-CCC-CCC-CCC")
#: For each axis, the number of children of each node that has several.
CHILD_COUNTS = [
    {node.strip("."): count for count, nodes in axis.items() for node in nodes.split()}
    for axis in NODES_BY_CHILD_COUNT.values()
]


def compute_axis_error(true: str, predicted: str, child_counts: dict[str, int]) -> float:
    """Return the error on one axis, from 0 to 1. Each position is weighted by 1 / (depth *
    branching).
    """
    error = total_weight = cost = 0.0
    for i, (true_character, predicted_character) in enumerate(zip(true, predicted, strict=True)):
        weight = 1 / ((i + 1) * child_counts.get(true[:i], 1))
        if not cost and predicted_character != true_character:
            cost = 0.5 if predicted_character == "*" else 1
        if not (cost == 0.5 and predicted_character == "*" and true_character == "0"):
            error += cost * weight
        total_weight += weight
    return error / total_weight


def compute_code_error(true: str, predicted: str) -> float:
    if predicted in CLUTTER:
        return 1
    return sum(map(compute_axis_error, true.split("-"), predicted.split("-"), CHILD_COUNTS)) / len(
        CHILD_COUNTS
    )


def compute_class_error(true: str, predicted: str) -> float:
    return 0 if predicted == true else 0.5 if predicted == "*" else 1


def read_truth(path: Path) -> dict[str, str]:
    with path.open() as lines:
        return {image: label for image, label in map(str.split, lines)}  # noqa: C416


def score_run(run: Path, truth: dict[str, str], scheme: str) -> float:
    """Return the summed error of the run file `run` in `scheme`, ignoring clutter images."""
    compute_error = compute_class_error if scheme in ("2005", "2006") else compute_code_error
    total = 0.0
    with run.open() as lines:
        for image, predicted in map(str.split, lines):
            if truth[image] not in CLUTTER:
                total += compute_error(truth[image], predicted)
    return total


if __name__ == "__main__":
    print(score_run(Path(sys.argv[1]), read_truth(Path(sys.argv[2])), sys.argv[3]))
