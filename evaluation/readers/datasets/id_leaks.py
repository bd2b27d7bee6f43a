"""Checks that the metadata of a test set do not undo its random ids."""

from collections.abc import Mapping, Sequence

import numpy as np

from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.word_matching import build_id_keys, find_keys

_SAMPLE_SIZE = 1000
#: With fewer distinct matches, or fewer sorted values, a coincidence is plausible.
_MIN_MATCH_COUNT = 3
_MIN_SORTED_COUNT = 12


def find_id_column(columns: Mapping[str, Sequence[str]], source_ids: Sequence[str]) -> str | None:
    """Return the name of a column in which most cells contain their row's entry of `source_ids`."""
    rows = range(0, len(source_ids), max(len(source_ids) // _SAMPLE_SIZE, 1))
    keys = build_id_keys([source_ids[row] for row in rows])
    min_count = max(len(set(keys)) / 2, _MIN_MATCH_COUNT)
    for name, cells in columns.items():
        pairs = zip(rows, keys, strict=True)
        if len({key for row, key in pairs if find_keys(cells[row], [key])}) >= min_count:
            return name
    return None


def reject_identifying_metadata(
    metadata: Mapping[str, Sequence[str]],
    source_ids: Sequence[str],
    source_cases: Sequence[str],
    file: str,
) -> None:
    """Raise `InputError` if a column has the source ids or cases, or numbers the source's rows."""
    if not metadata:
        return
    index_column = next((name for name, cells in metadata.items() if _is_row_index(cells)), None)
    for name, content in (
        (find_id_column(metadata, source_ids), "contains your own image ids"),
        (find_id_column(metadata, source_cases), "contains your own case ids"),
        (index_column, "gives the order of your rows"),
    ):
        if name is not None:
            raise InputError.from_message(
                f"the column {quote_value(name)} {content}, which would undo the random test ids. "
                "Remove it from the metadata columns.",
                file,
                code="metadata_leaks_ids",
            )


def _is_row_index(cells: Sequence[str]) -> bool:
    """Return whether `cells` are integers with a constant, nonzero step."""
    if len(cells) < _MIN_SORTED_COUNT or not all(c.isdecimal() and len(c) < 18 for c in cells):
        return False
    steps = np.diff(list(map(int, cells)))
    return bool(steps[0] and (steps == steps[0]).all())
