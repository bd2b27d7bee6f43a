"""Measures the time and the web process's peak memory for the costliest uploads.

It publishes the 2009 labels, and starts a new site with one web process for each kind of file.
"""

import argparse
import gzip
import io
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
from openpyxl import Workbook

from irmaboard.evaluation.limits import MEGABYTE
from tests.harness.deployment import CommandProcess, Deployment

IMAGE_COUNT, ACCOUNT_COUNT = 1733, 4


def build_large_table() -> bytes:
    """Return about 14 MB that unpack to 1.9 million rows of 20 cells, within the general limits."""
    rng = random.Random(0)
    padding = ",0123456789" * 18
    rows = (f"{rng.randrange(10**9)},{rng.randrange(1, 58)}{padding}\n" for _ in range(19_000))
    return gzip.compress("".join(rows).encode()) * 100


def build_repeated_rows(row: str, megabytes: int) -> bytes:
    return gzip.compress(row.encode() * (megabytes * MEGABYTE // len(row.encode())))


def build_workbook() -> bytes:
    """Return a valid run's worth of confidences for 116 classes, under unknown ids."""
    rng, book = random.Random(0), Workbook(write_only=True)
    sheet = book.create_sheet()
    for _ in range(IMAGE_COUNT):
        sheet.append([rng.randrange(10**9), *(rng.random() for _ in range(116))])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


FILE_BUILDERS: dict[str, Callable[[], bytes]] = {
    "1.9 million rows of 20 cells, gzipped": build_large_table,
    "120 MB of plain text": lambda: b"1877,17\n" * (15 * MEGABYTE),
    "within the limits: most cells": lambda: gzip.compress((b"1," * 19 + b"1\n") * 34_000),
    "within the limits: longest cells": lambda: build_repeated_rows(f"{'1' * 60}," * 9 + "\n", 21),
    "within the limits: widest characters": lambda: build_repeated_rows(
        f'"\N{BONE}{"1" * 900}" ; 1\r\n', 21
    ),
    "within the limits: a workbook": build_workbook,
}


def read_peak_megabytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def find_web_process(site_process: CommandProcess, port: int) -> psutil.Process:
    """Return the Gunicorn worker: the last process that was started with the listening socket."""
    listeners = [
        process
        for process in site_process.list_process_tree()
        if any(c.laddr and c.laddr.port == port for c in process.net_connections("tcp"))
    ]
    return max(listeners, key=psutil.Process.create_time)


def measure_file(deployment: Deployment, tokens: list[str], name: str, request_count: int) -> None:
    site_process, data = deployment.start_site(), FILE_BUILDERS[name]()
    clients = list(map(deployment.create_client, tokens))

    def upload_file(index: int) -> int:
        client = clients[index % len(clients)]
        return client.post("/challenges/irma/runs", files={"file": ("run", data)}).status_code

    for client in clients:
        client.post("/challenges/irma/join", json={"accept_terms": True})
    web_process = find_web_process(site_process, httpx.URL(deployment.url).port or 0)
    idle_megabytes, start_time = read_peak_megabytes(web_process), time.perf_counter()
    statuses = Counter([upload_file(0)])
    seconds, single_megabytes = time.perf_counter() - start_time, read_peak_megabytes(web_process)
    with ThreadPoolExecutor(request_count) as pool:
        statuses.update(pool.map(upload_file, range(request_count)))
    print(
        f"{name:<40}{len(data) / MEGABYTE:>7.1f}{seconds:>8.2f}{idle_megabytes:>7}"
        f"{single_megabytes:>7}{read_peak_megabytes(web_process):>10}  {dict(statuses)}",
        flush=True,
    )
    deployment.stop_process(site_process)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds irma2009/")
    parser.add_argument("--parallel", type=int, default=16, help="simultaneous uploads")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Deployment(Path(name) / "home") as deployment:
        deployment.environment["WEB_CONCURRENCY"] = "1"
        labels_directory = arguments.data.resolve() / "irma2009"
        deployment.run_command("publish", labels_directory, "--slug", "irma", "--benchmark")
        tokens = [deployment.add_user(f"user{index}") for index in range(ACCOUNT_COUNT)]
        print(f"{'Upload; peak memory in MB':<40}{'MB':>7}{'s':>8}{'idle':>7}{'one':>7}  parallel")
        for file_name in FILE_BUILDERS:
            measure_file(deployment, tokens, file_name, arguments.parallel)


if __name__ == "__main__":
    main()
