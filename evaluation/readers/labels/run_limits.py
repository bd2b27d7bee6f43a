"""Size limits for a run, derived from its test set so that they bound the cost of an upload."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import TreeScheme

#: Per row: the id, an index, and columns that are not read.
_EXTRA_COLUMNS = 24
#: Per row of each table: the id as a long path, and notes.
_EXTRA_BYTES = 256
#: Fits a label, or a confidence with 18 digits and an exponent. An XLSX cell needs twice this.
_CELL_BYTES = 32
#: Score columns in a code scheme. With the default `run_factor`, it admits the 193 codes of 2008.
_CODE_COLUMNS = 128
#: Lower bounds for small test sets, which allow for a readme, comments or a wrong table.
_MIN_ROWS, _MIN_COLUMNS, _MIN_CELLS, _MIN_MEGABYTES = 20_000, 500, 250_000, 4


@dataclass(frozen=True)
class RunLimits(Limits):
    """Limits whose error messages state the `image_count` that they were derived from."""

    image_count: int = 0

    @property
    def description(self) -> str:
        return f"the limit for {self.image_count:,} test images"


def derive_run_limits(
    limits: Limits,
    images: ImageIds,
    schemes: Sequence[Scheme],
    required_kinds: Mapping[str, PredictionKind] | None = None,
) -> RunLimits:
    """Return `limits`, lowered to `limits.run_factor` times the size of a large valid run.

    That run has a table per scheme with a row for each of `images` and a score per class. Of the
    code schemes, it has scores in those that need them by `required_kinds`, or else in one.
    """
    class_count = sum(len(scheme.classes) for scheme in schemes if isinstance(scheme, TreeScheme))
    code_kinds = [
        (required_kinds or {}).get(scheme.name, PredictionKind.LABELS)
        for scheme in schemes
        if not isinstance(scheme, TreeScheme)
    ]
    class_count += _CODE_COLUMNS * sum(kind > PredictionKind.LABELS for kind in code_kinds)
    value_count = len(schemes) + max(class_count, _CODE_COLUMNS if code_kinds else 0)
    column_count = value_count + len(schemes) + _EXTRA_COLUMNS
    row_bytes = _CELL_BYTES * value_count + len(schemes) * (_EXTRA_BYTES + images.max_length)
    requirements = {
        "rows": max(len(images), _MIN_ROWS),
        "columns": max(column_count, _MIN_COLUMNS),
        "cells": max((len(images) + 1) * column_count, _MIN_CELLS),
        "unpacked_mb": max(math.ceil(len(images) * row_bytes / MEGABYTE), _MIN_MEGABYTES),
    }
    values = {field.name: getattr(limits, field.name) for field in fields(Limits)}
    for name, requirement in requirements.items():
        values[name] = min(values[name], limits.run_factor * requirement)
    return RunLimits(**values, image_count=len(images))
