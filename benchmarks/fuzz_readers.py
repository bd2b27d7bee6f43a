"""Fuzz the readers with atheris: any input must give a result or an `InputError`.

`pip install atheris`, then `python -m benchmarks.fuzz_readers DIRECTORY -max_total_time=240`.
DIRECTORY stores the corpus and any failing input. Further arguments are passed to libFuzzer.
"""

import sys
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path


def main() -> None:
    atheris = import_module("atheris")
    with atheris.instrument_imports(include=["irmaboard.evaluation"], enable_loader_override=False):
        from benchmarks.reader_samples import READERS
        from irmaboard.evaluation.problems import InputError

    warnings.simplefilter("ignore")
    program, directory, *options = sys.argv
    (corpus := Path(directory, "corpus")).mkdir(parents=True, exist_ok=True)
    readers = list(READERS.values())
    # An input's first byte selects its reader.
    for reader_index, (_, samples) in enumerate(readers):
        for sample_index, sample in enumerate(samples):
            (corpus / f"sample-{reader_index}-{sample_index}").write_bytes(
                bytes([reader_index]) + sample
            )

    def run_reader(data: bytes) -> None:
        with suppress(InputError):
            readers[int.from_bytes(data[:1]) % len(readers)][0](data[1:])

    atheris.Setup([program, str(corpus), f"-artifact_prefix={directory}/", *options], run_reader)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
