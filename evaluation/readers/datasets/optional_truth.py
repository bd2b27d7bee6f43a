"""Finds out whether a test set comes with its labels."""

from collections.abc import Sequence
from dataclasses import replace

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.arff import is_arff_file
from irmaboard.evaluation.readers.datasets.directory import DatasetDirectory
from irmaboard.evaluation.readers.datasets.sources import SplitSource
from irmaboard.evaluation.readers.labels.id_list import count_label_columns
from irmaboard.evaluation.schemes.base import Scheme

#: A site's downloads gain the label table when the labels are released.
_ID_TABLE_NAMES, _RELEASED_TABLE_NAME = ("test-ids.csv", "test-images.csv"), "test-labels.csv"


def select_released_labels(files: DatasetDirectory, source: SplitSource) -> SplitSource:
    """Return `source` with the released labels instead of a site's id table, if there are any."""
    is_id_table = source.labels and source.labels.name in _ID_TABLE_NAMES
    if is_id_table and any(entry.name == _RELEASED_TABLE_NAME for entry in files.entries):
        return replace(source, labels=files.read_file(_RELEASED_TABLE_NAME))
    return source


def has_labels(source: SplitSource, schemes: Sequence[Scheme], limits: Limits) -> bool:
    """Return whether `source` has more than ids and attributes. Class directories are labels."""
    if source.labels is None or is_arff_file(source.labels):
        return True
    return count_label_columns(source.labels, schemes, limits, source.attribute_names) > 0
