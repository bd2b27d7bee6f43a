"""The forms that a run's predictions take in one scheme, and their stored format."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray
from irmaboard.evaluation.labels import Labels, pack_labels, unpack_labels

#: Starts a run that has scores or ranked labels. The output of `pack_labels` starts with "{".
_FORMAT_MARKER = b"predictions 2\n"


class PredictionKind(IntEnum):
    """What a metric needs from a run. A higher kind also satisfies every lower one."""

    LABELS = 0
    RANKED_LABELS = 1
    SCORES = 2
    PROBABILITIES = 3


@dataclass(frozen=True, eq=False)
class RankedLabels:
    """A list of classes per image, best first."""

    classes: tuple[str, ...]
    #: Shape (images, longest list): indexes into `classes`, padded with -1.
    index: IntArray

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: IntArray | BoolArray) -> RankedLabels:
        return RankedLabels(self.classes, self.index[rows])


@dataclass(frozen=True, eq=False)
class ClassScores:
    """A finite score per image and class. A higher score means a more likely class."""

    #: Canonical labels, in the scheme's order. A class that is not listed has the lowest score.
    #: A binary scheme may list only one class, and the other then has 1 minus its score.
    classes: tuple[str, ...]
    #: Shape (images, classes).
    values: FloatArray

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: IntArray | BoolArray) -> ClassScores:
        return ClassScores(self.classes, self.values[rows])


#: In a multi-label scheme, each label of `Labels` is a set: see `MultiLabelScheme`.
type PredictionColumn = Labels | RankedLabels | ClassScores


def pack_predictions(columns: Mapping[str, PredictionColumn]) -> bytes:
    """Serialize a run's `columns`, by scheme name. Equal predictions give equal bytes.

    A run of plain labels is the output of `pack_labels`. Any other is `_FORMAT_MARKER`, a JSON
    line with the kind and classes of each other column, their `.npy` arrays, then the plain labels.
    """
    labels = {name: column for name, column in columns.items() if isinstance(column, Labels)}
    if len(labels) == len(columns):
        return pack_labels(labels)
    header, arrays = {}, io.BytesIO()
    for name, column in sorted(columns.items()):
        if isinstance(column, ClassScores):
            header[name] = ["scores", column.classes]
            np.save(arrays, np.ascontiguousarray(column.values, "<f8"), allow_pickle=False)
        elif isinstance(column, RankedLabels):
            header[name] = ["ranked", column.classes]
            np.save(arrays, np.ascontiguousarray(column.index, "<i4"), allow_pickle=False)
    packed_labels = pack_labels(labels) if labels else b""
    return _FORMAT_MARKER + json.dumps(header).encode() + b"\n" + arrays.getvalue() + packed_labels


def unpack_predictions(packed: bytes | memoryview) -> dict[str, PredictionColumn]:
    """Return the columns, by scheme name, that `pack_predictions` serialized as `packed`."""
    buffer = io.BytesIO(packed)
    if buffer.read(len(_FORMAT_MARKER)) != _FORMAT_MARKER:
        return {**unpack_labels(packed)}
    columns: dict[str, PredictionColumn] = {}
    for name, (kind, classes) in json.loads(buffer.readline()).items():
        column_class = ClassScores if kind == "scores" else RankedLabels
        columns[name] = column_class(tuple(classes), np.load(buffer, allow_pickle=False))
    if packed_labels := buffer.read():
        columns |= unpack_labels(packed_labels)
    return columns
