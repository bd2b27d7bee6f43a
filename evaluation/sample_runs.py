"""Builds a valid run without any information about the truth, as a template for participants."""

from collections.abc import Mapping, Sequence

import numpy as np

from irmaboard.evaluation.csv_writer import build_prediction_csv
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.prediction_columns import (
    ClassScores,
    PredictionColumn,
    PredictionKind,
    RankedLabels,
)
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme

_RANKING_LENGTH = 5


def build_sample_run(
    ids: Sequence[str],
    schemes: Sequence[Scheme],
    required_kinds: Mapping[str, PredictionKind],
    cases: Sequence[str] = (),
) -> bytes:
    """Return a CSV run with the same prediction for each of the images `ids`.

    Each of `schemes` has the form that `required_kinds` asks for. If `cases` has the case id of
    each image, the run has a line per case.
    """
    row_ids = list(dict.fromkeys(cases)) or ids
    rows = np.zeros(len(row_ids), np.int32)
    columns = {
        scheme.name: _build_sample_row(scheme, required_kinds[scheme.name])[rows]
        for scheme in schemes
    }
    return build_prediction_csv(row_ids, columns, id_name="case_id" if cases else "image_id")


def _build_sample_row(scheme: Scheme, kind: PredictionKind) -> PredictionColumn:
    if kind is PredictionKind.LABELS and not scheme.is_multilabel:
        return Labels.from_strings([scheme.wildcard])
    classes = _list_sample_classes(scheme)
    if isinstance(scheme, MultiLabelScheme):
        if kind is PredictionKind.LABELS:
            return Labels.from_strings([scheme.format_set(classes[:2])])
        return ClassScores(classes, np.full((1, len(classes)), 0.5))
    if kind is PredictionKind.RANKED_LABELS:
        return RankedLabels(classes, np.arange(min(len(classes), _RANKING_LENGTH))[None])
    if isinstance(scheme, FlatScheme) and len(classes) == 2:
        return ClassScores((scheme.positive_class,), np.full((1, 1), 0.5))
    return ClassScores(classes, np.full((1, len(classes)), 1 / len(classes)))


def _list_sample_classes(scheme: Scheme) -> tuple[str, ...]:
    if isinstance(scheme, TreeScheme):
        return scheme.classes if scheme.is_multilabel else scheme.leaves
    assert isinstance(scheme, CodeScheme)
    return scheme.list_first_codes(_RANKING_LENGTH)
