"""Converts whatever a caller passes as a run or a truth into input files."""

import os
from collections.abc import Sequence
from pathlib import Path

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.scoring.data_frames import PandasObject, serialize_frame
from irmaboard.scoring.run import Run

type FilePath = str | os.PathLike[str]
type TableSource = FilePath | Run | PandasObject
type RunInput = TableSource | Sequence[TableSource]


def load_files(sources: RunInput, stem: str = "run") -> list[InputFile]:
    """Return a file for each of `sources`: a path, a `Run`, a DataFrame, a Series, or a list.

    An object in memory becomes the file `stem`.csv, numbered if there are several sources. Raises
    `InputError` for an unreadable file, or a source of another type.
    """
    limits, items, files = Limits.from_environment(), list_sources(sources), []
    for number, source in enumerate(items, 1):
        name = f"{stem}-{number}.csv" if len(items) > 1 else f"{stem}.csv"
        if isinstance(source, str | os.PathLike):
            files.append(InputFile.from_path(Path(source), limits))
        elif isinstance(source, Run):
            files.append(InputFile(name, source.to_bytes()))
        elif isinstance(source, PandasObject):
            files.append(InputFile(name, serialize_frame(source)))
        else:
            raise InputError.from_message(
                f"{stem} has the type {type(source).__name__}. Pass a path, a pandas DataFrame "
                "with the ids in a column or in its index, or the result of build_run.",
                code="unsupported_input_type",
            )
    return files


def list_sources(sources: RunInput) -> Sequence[TableSource]:
    """Return `sources` as a sequence, even if it is a single source."""
    return [sources] if isinstance(sources, str) or not isinstance(sources, Sequence) else sources
