"""Prints each baseline's memory estimate beside its measured peak, on synthetic feature tables.

    python -m benchmarks.memory [PREFIX...]

A prefix, such as `pct`, selects presets. Each case runs in its own process, with an empty cache.
The exit status is 1 if a peak exceeds its estimate.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.synthetic_task import build_task
from irmaboard.baselines.pipeline.cache import ArrayCache
from irmaboard.baselines.pipeline.memory import estimate_peak_memory, get_resident_memory
from irmaboard.baselines.pipeline.runner import run_baseline
from irmaboard.baselines.pipeline.tracker import Tracker
from irmaboard.baselines.presets import PRESETS

THREAD_COUNT = 2
#: At this noise level, the features carry almost no information about the classes.
RANDOM_NOISE = 100.0


@dataclass(frozen=True)
class Case:
    #: A preset's name, then any settings as `option=value`.
    baseline: str
    class_count: int
    train_count: int
    test_count: int
    width: int = 8
    noise: float = 0.5
    is_tree: bool = False


CASES = (
    Case("nearest", 100, 20_000, 2000, width=1024),
    Case("nearest least_error=true", 10_000, 20_000, 20_000),
    Case("svm-low", 2, 8000, 1000, noise=RANDOM_NOISE),
    Case("svm-low", 100, 6000, 100_000, width=64),
    Case("svm-low", 20, 5000, 1000, width=1000, noise=RANDOM_NOISE),
    Case("svm-low least_error=true", 1000, 3000, 20_000, is_tree=True),
    Case("svm-low tune=true", 30, 4000, 1000, width=64),
    Case("svm-low multiclass=one-vs-one", 200, 2000, 5000),
    Case("pct-forest", 10_000, 20_000, 100_000),
    Case("pct-forest least_error=true", 10_000, 20_000, 20_000, is_tree=True),
    Case("pct-forest", 100, 100_000, 10_000, noise=RANDOM_NOISE),
    Case("pct-bagging trees=4", 100, 10_000, 1000, width=1000),
    Case("pct-tree", 1000, 20_000, 100_000, width=64, is_tree=True),
    Case("fusion", 1000, 3000, 100_000),
    Case("fusion networks=0", 100, 15_000, 2000, width=2000),
    Case("fusion networks=0", 200, 40_000, 10_000, width=64),
    Case("fusion networks=0", 2000, 6000, 10_000, is_tree=True),
)


def measure_case(case: Case) -> tuple[int, int, float]:
    """Run `case` in this process. Return the estimated and peak bytes, and the CPU seconds."""
    preset, *settings = case.baseline.split()
    options = PRESETS[preset].options.with_settings(dict(text.split("=") for text in settings))
    sizes = case.class_count, case.train_count, case.test_count
    task = build_task(*sizes, width=case.width, noise=case.noise, is_tree=case.is_tree)
    estimate = estimate_peak_memory(
        options, task.shape, thread_count=THREAD_COUNT, resident_bytes=get_resident_memory()
    )
    start_time = time.process_time()
    with tempfile.TemporaryDirectory() as directory:
        run_baseline(
            options, task, Tracker(ArrayCache(Path(directory), 20), thread_count=THREAD_COUNT)
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return estimate, peak, time.process_time() - start_time


def main(prefixes: tuple[str, ...]) -> int:
    cases, is_exceeded = [case for case in CASES if case.baseline.startswith(prefixes or "")], False
    print("| Baseline | Classes | Training | Test | Features | Estimate, GB | Peak, GB | CPU, s |")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case, (estimate, peak, seconds) in zip(
            cases, pool.map(measure_case, cases), strict=True
        ):
            classes = f"{case.class_count:,}{' in a tree' if case.is_tree else ''}"
            features = f"{case.width:,}{' random' if case.noise == RANDOM_NOISE else ''}"
            print(
                f"| `{case.baseline}` | {classes} | {case.train_count:,} | {case.test_count:,} | "
                f"{features} | {estimate / 1e9:.2f} | {peak / 1e9:.2f} | {seconds:.0f} |",
                flush=True,
            )
            is_exceeded |= peak > estimate
    return int(is_exceeded)


if __name__ == "__main__":
    sys.exit(main(tuple(sys.argv[1:])))
