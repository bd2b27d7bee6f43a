"""Benchmark scoring against a plain line-by-line evaluator, and compare their results."""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

import irmaboard
from benchmarks import plain_evaluator as plain
from irmaboard.evaluation.labels import Labels

Rows = Sequence[Sequence[str]]
COMMAND = (sys.executable, "-m", "irmaboard")
PLAIN_COMMAND = (sys.executable, "-m", "benchmarks.plain_evaluator")
#: A child process inherits its parent's peak RSS, so this small process starts and measures it.
MONITOR_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def join_rows(rows: Iterable[Sequence[str]], separator: str = ",", end: str = "\n") -> str:
    return "".join(separator.join(row) + end for row in rows)


def encode_with_id_format(id_format: str, rows: Rows) -> bytes:
    """Return the table `rows` as CSV, with each id below the header formatted by `id_format`."""
    return join_rows(
        [rows[0], *([id_format.format(int(i)), *rest] for i, *rest in rows[1:])]
    ).encode()


#: Encoders for a table with a header row, by name.
TABLE_FORMATS: dict[str, Callable[[Rows], bytes]] = {
    "commas": lambda rows: join_rows(rows).encode(),
    "tabs": lambda rows: join_rows(rows, "\t").encode(),
    "padded semicolons": lambda rows: join_rows(rows, " ; ").encode(),
    "CRLF": lambda rows: join_rows(rows, end="\r\n").encode(),
    "quotes": lambda rows: join_rows([f'"{cell}"' for cell in row] for row in rows).encode(),
    "UTF-16": lambda rows: join_rows(rows).encode("utf-16"),
    "comments, Windows-1252": lambda rows: join_rows([*rows, ["# Läufe"]]).encode("cp1252"),
    "ids with zeros": partial(encode_with_id_format, "{:010}"),
    "ids as long paths": partial(
        encode_with_id_format, "/data/ImageCLEFmed2009/test/radiographs/{}.png"
    ),
}


def print_result(
    label: str, seconds: float, plain_seconds: float | None = None, note: str = ""
) -> None:
    comparison = (
        f"{plain_seconds * 1000:>11,.1f}{plain_seconds / seconds:>7.1f}x"
        if plain_seconds
        else " " * 19
    )
    print(f"{label:<52}{seconds * 1000:>9,.1f}{comparison}  {note}".rstrip(), flush=True)


def require_equal_scores(score: float, expected: float) -> None:
    if not math.isclose(score, expected, rel_tol=1e-9):
        raise SystemExit(f"The scores differ: {score} and {expected}.")


def measure_best_time(function: Callable[[], object], repeat_count: int) -> float:
    return min(timeit.repeat(function, "import gc; gc.enable()", number=1, repeat=repeat_count))


def measure_command(command: Sequence[object], repeat_count: int) -> tuple[float, str, str]:
    """Return the minimum seconds of `command`, its peak memory as text, and its first line."""
    monitored_command = [sys.executable, "-c", MONITOR_SCRIPT, *map(str, command)]
    outputs = [
        subprocess.check_output(monitored_command, text=True).splitlines()
        for _ in range(repeat_count)
    ]
    seconds, peaks = zip(*(map(float, lines[-1].split()) for lines in outputs), strict=True)
    megabytes = max(peaks) / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return min(seconds), f"{megabytes:,.0f} MB", outputs[0][0]


def resample_rows(truth: Rows, run: Rows, count: int) -> tuple[Rows, Rows]:
    """Draw `count` pairs of rows from `truth` and `run`, assign new ids, and shuffle each table."""
    rng = random.Random(count)
    source_rows = rng.choices(range(len(truth)), k=count)
    ids = list(map(str, rng.sample(range(1, 10 * count), count)))
    truth_rows, run_rows = (
        rng.sample([(i, *rows[row][1:]) for i, row in zip(ids, source_rows, strict=True)], count)
        for rows in (truth, run)
    )
    return truth_rows, run_rows


def write_pairs(path: Path, rows: Rows, column: int) -> Path:
    """Write the ids and `column` of `rows` to `path`, in the official two-column format."""
    path.write_text(join_rows(((row[0], row[column]) for row in rows), " "))
    return path


def benchmark_python_api(
    directory: Path,
    years: Sequence[str],
    truth: Rows,
    run: Rows,
    format_names: Iterable[str],
    repeat_count: int,
) -> None:
    """Time `irmaboard.score` on `run` in each of `format_names`, with `truth` preloaded as on the
    site.

    The plain evaluator always reads the official format.
    """
    header, size_label = ["image_id", *years], f"{len(run):,} images"
    (directory / "truth.csv").write_text(join_rows([header, *truth]))
    loaded_truth = irmaboard.read_truth(directory / "truth.csv")
    files = [
        write_pairs(directory / f"sub_{year[2:]}.txt", run, i) for i, year in enumerate(years, 1)
    ]
    truths = [{row[0]: row[i] for row in truth} for i in range(1, len(header))]

    def score_plain() -> float:
        return sum(map(plain.score_run, files, truths, years))

    def time_format(format_name: str, paths: Sequence[Path]) -> None:
        require_equal_scores(irmaboard.score(paths, loaded_truth).scores["total"], expected)
        seconds = measure_best_time(
            lambda: irmaboard.score(paths, loaded_truth).scores, repeat_count
        )
        print_result(
            f"Python, {size_label}, {format_name}",
            seconds,
            measure_best_time(score_plain, repeat_count),
        )

    expected = score_plain()
    time_format("a file per scheme", files)
    for format_name in format_names:
        (directory / "run.csv").write_bytes(TABLE_FORMATS[format_name]([header, *run]))
        time_format(format_name, [directory / "run.csv"])


def benchmark_command(
    directory: Path, truth: Rows, run: Rows, format_names: Iterable[str], repeat_count: int
) -> None:
    """Time `irmaboard score` on the 2008 scheme, including the reading of the truth."""
    truth_path, run_path = (
        write_pairs(directory / "t.txt", truth, -1),
        write_pairs(directory / "r.txt", run, -1),
    )
    plain_seconds, _, expected = measure_command([*PLAIN_COMMAND, run_path, truth_path, "2008"], 1)
    table = [("image_id", "2008"), *((row[0], row[-1]) for row in run)]
    for format_name in ("official form", *format_names):
        if format_name in TABLE_FORMATS:
            run_path.write_bytes(TABLE_FORMATS[format_name](table))
        options = ["--truth", truth_path, "--scheme", "2008", "--json"]
        seconds, memory, output = measure_command(
            [*COMMAND, "score", run_path, *options], repeat_count
        )
        require_equal_scores(json.loads(output)["scores"]["2008"], float(expected))
        print_result(f"Command, {len(run):,} lines, {format_name}", seconds, plain_seconds, memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = os.environ.get("IRMABOARD_TEST_DATA")
    parser.add_argument("data", type=Path, nargs="?" if data else None, default=data)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--all-forms", action="store_true", help="at the larger sizes too")
    arguments = parser.parse_args()
    truth_file = next(arguments.data.glob("irma2009/*test_codes*"))
    run_file = arguments.data / "official-scores/hedged.csv"
    result = irmaboard.score(run_file, truth_file)
    years, format_names = list(result.schemes), list(TABLE_FORMATS) if arguments.all_forms else []
    truth, run = (
        list(
            zip(result.ids, *(labels.tolist() for labels in labels_by_scheme.values()), strict=True)
        )
        for labels_by_scheme in (result.truth, cast(dict[str, Labels], result.predicted))
    )

    print(f"{'Best wall time':<52}{'ours, ms':>9}{'plain, ms':>11}{'ratio':>8}")
    print_result("Command, --help", measure_command([*COMMAND, "--help"], 3 * arguments.repeats)[0])
    command = [*COMMAND, "score", run_file, "--truth", truth_file]
    seconds, memory, _ = measure_command(command, 3 * arguments.repeats)
    print_result("Command, a real run", seconds, note=memory)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        benchmark_python_api(directory, years, truth, run, TABLE_FORMATS, 10 * arguments.repeats)
        for count in (10, 10 * len(run)):
            tables = resample_rows(truth, run, count)
            benchmark_python_api(
                directory, years, *tables, format_names or ["commas"], arguments.repeats
            )
        benchmark_command(
            directory, *resample_rows(truth, run, arguments.lines), format_names, arguments.repeats
        )


if __name__ == "__main__":
    main()
