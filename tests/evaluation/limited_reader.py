"""Reads each file of a directory in a separate process, with memory and time limits.

`python -m tests.evaluation.limited_reader DIRECTORY` prints the outcome of each file as JSON: the
list of its problems, or a string if it was not rejected. The first word of a file name selects the
reader: `table`, `image` or `images`.
"""

import json
import multiprocessing
import resource
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import openpyxl  # noqa: F401 - imported once, before the processes fork
import psutil

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.entries import iterate_zip_entries
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.images import dicom  # noqa: F401 - as openpyxl
from irmaboard.evaluation.readers.images.conversion import strip_image_metadata
from irmaboard.evaluation.readers.labels.reader import read_true_labels
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.schemes.irma import build_irma_schemes

#: In addition to the initial size of the process. A reader may unpack 512 MB before it fails.
MEMORY_LIMIT_BYTES = 900 * MEGABYTE
TIMEOUT_SECONDS = 120


def read_file(path):
    limits, reader = Limits(), path.name.split()[0]
    if reader == "images":
        with ExitStack() as stack:
            for entry in iterate_zip_entries(path, path.name, stack):
                entry.read(limits)
    elif reader == "image":
        strip_image_metadata(path.read_bytes(), path.name, limits)
    else:
        # Read it as true labels, which have only the general limits and not those of a run.
        resolver = SchemeResolver(build_irma_schemes(), ["2005"])
        read_true_labels([InputFile.from_path(path, limits)], resolver, limits)


def read_with_resource_limits(path, outcomes):
    max_bytes = psutil.Process().memory_info().vms + MEMORY_LIMIT_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    resource.setrlimit(resource.RLIMIT_FSIZE, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    try:
        read_file(path)
    except InputError as error:
        # A reader that reports any exception as a damaged file must not hide a MemoryError.
        is_out_of_memory = isinstance(error.__cause__, MemoryError)
        outcomes.put("out of memory" if is_out_of_memory else list(map(asdict, error.problems)))
    else:
        outcomes.put("accepted")


def read_in_subprocess(path):
    context = multiprocessing.get_context("fork")
    outcomes = context.SimpleQueue()
    child = context.Process(target=read_with_resource_limits, args=(path, outcomes))
    child.start()
    child.join(TIMEOUT_SECONDS)
    child.kill()
    return f"exit code {child.exitcode}" if outcomes.empty() else outcomes.get()


if __name__ == "__main__":
    print(json.dumps({path.name: read_in_subprocess(path) for path in Path(sys.argv[1]).iterdir()}))
