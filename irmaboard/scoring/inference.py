"""Infers the schemes of a truth table that has no challenge.toml, from it and from the runs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.normalization import normalize_column_name, normalize_token
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import InputError, format_values
from irmaboard.evaluation.readers.datasets.custom_schemes import (
    PATIENT_COLUMN,
    PUBLIC_COLUMN,
    SOURCE_ID_COLUMN,
    build_schemes,
)
from irmaboard.evaluation.readers.datasets.sources import (
    CLASS_DIRECTORY_SCHEME,
    SchemeSpec,
    SplitSource,
)
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.column_names import is_scheme_column_name
from irmaboard.evaluation.readers.labels.named_columns import NamedColumns, read_named_columns
from irmaboard.evaluation.readers.labels.scheme_resolver import infer_scheme_from_file_name
from irmaboard.evaluation.readers.tables.numbers import convert_booleans, parse_matrix
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.schemes.label_lists import split_label_cells
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.scoring.metric_choices import group_metrics

_IRMA_CODE = re.compile(r"\w{4}-\w{3}-\w{3}-\w{3}")
_INTEGER = re.compile(r"-?\d+")
#: A cell with a semicolon, in brackets, or of several integers.
_LIST_CELL = re.compile(r".*;.*|\[.*\]|-?\d+(?: +-?\d+)+")
_OTHER_COLUMN_KEYS = {
    *map(normalize_column_name, (PATIENT_COLUMN, PUBLIC_COLUMN, SOURCE_ID_COLUMN))
}
#: How far the rows of a softmax may sum from 1, after rounding to two decimals.
_SUM_TOLERANCE = 0.03


@dataclass(frozen=True)
class InferredSchemes:
    schemes: Sequence[Scheme]
    #: Sentences that state what was assumed.
    notes: tuple[str, ...] = ()


def infer_schemes(
    truth: InputFile,
    runs: Sequence[InputFile],
    choices: Sequence[str],
    metrics: Sequence[str],
    multilabel: bool | None,
    limits: Limits,
) -> InferredSchemes:
    """Return the schemes of the table `truth`. Raises `InputError` if they are ambiguous.

    They are IRMA's if the table has no header, or if it or `choices` refers to them. Otherwise
    `choices` names the label columns, by default those that `runs` have too.
    """
    names = [choice.rpartition("=")[2] for choice in choices]
    columns = _read_columns(truth, names, limits)
    if columns is None or _is_irma_table(columns, names):
        return InferredSchemes(build_irma_schemes())
    candidates = [
        key for key in columns.cells if normalize_column_name(key) not in _OTHER_COLUMN_KEYS
    ]
    run_tables = list(filter(None, (_read_columns(run, candidates, limits) for run in runs)))
    shared = [
        name
        for name in candidates
        if any(table.find_column(name) is not None for table in run_tables)
    ]
    binary = [name for name in columns.list_binary_columns() if name in candidates]
    names = names or shared or candidates
    if not choices and len(binary) > 1 and set(names) <= set(binary):
        one_hot = next((group for group in (binary, names) if _is_one_hot(columns, group)), [])
        if one_hot or len(names) > 1:
            classes = one_hot if one_hot and not multilabel else names
            if multilabel is None:
                multilabel = not one_hot or _decide_multilabel(truth, classes, run_tables, metrics)
            return _build_indicator_scheme(truth, classes, binary, multilabel)
    if len(names) != 1 and not (choices or shared):
        raise InputError.from_message(
            "the label column is ambiguous. Name it with --scheme, or describe the table in a "
            f"challenge.toml. {columns.describe_columns()}",
            truth.name,
            code="ambiguous_label_column",
        )
    return InferredSchemes(
        [
            _build_column_scheme(truth, columns, name, run_tables, multilabel, limits)
            for name in dict.fromkeys(names)
        ]
    )


def _read_columns(file: InputFile, names: Sequence[str], limits: Limits) -> NamedColumns | None:
    """Return the columns of `file`, or None if it has no header. Reading it reports any error."""
    with suppress(InputError):
        return read_named_columns(file, names, limits)
    return None


def _is_irma_table(columns: NamedColumns, chosen_names: Sequence[str]) -> bool:
    schemes = build_irma_schemes()
    names = [*columns.cells, *chosen_names]
    if any(is_scheme_column_name(name, scheme) for name in names for scheme in schemes):
        return True
    if len(columns.cells) != 1:
        return False
    (cells,) = columns.cells.values()
    has_codes = any(map(_IRMA_CODE.fullmatch, cells.labels.vocabulary))
    return has_codes or infer_scheme_from_file_name(columns.file, schemes) is not None


def _sum_columns(columns: NamedColumns, names: Sequence[str]) -> np.ndarray | None:
    """Return each row's sum over the columns `names`, or None if one of them is missing."""
    cells = [column for name in names if (column := columns.find_column(name)) is not None]
    if len(cells) < len(names):
        return None
    sums: np.ndarray = parse_matrix(list(map(convert_booleans, cells))).sum(axis=1)
    return sums


def _is_one_hot(columns: NamedColumns, names: Sequence[str]) -> bool:
    return len(names) > 1 and bool(np.all(_sum_columns(columns, names) == 1))


def _decide_multilabel(
    truth: InputFile, classes: Sequence[str], runs: Sequence[NamedColumns], metrics: Sequence[str]
) -> bool:
    """Return whether the one-hot columns `classes` are a multi-label scheme.

    That matters if a metric turns scores into decisions: by argmax, or by a threshold per class.
    """
    specs = group_metrics(metrics, [CLASS_DIRECTORY_SCHEME])[CLASS_DIRECTORY_SCHEME]
    kinds = {}
    for scheme_class in (FlatScheme, MultiLabelScheme):
        with suppress(InputError):  # A metric is unsuitable for this reading.
            scheme = scheme_class(CLASS_DIRECTORY_SCHEME, classes)
            kinds[scheme.is_multilabel] = {
                parse_metric(spec, scheme).required_kind for spec in specs
            }
    if len(kinds) < 2:
        return any(kinds)
    row_sums = [sums for run in runs if (sums := _sum_columns(run, classes)) is not None]
    is_softmax = all(np.all(np.abs(sums - 1) <= _SUM_TOLERANCE) for sums in row_sums)
    if is_softmax or kinds[False] == {PredictionKind.SCORES}:
        return False
    raise InputError.from_message(
        "each row has exactly one class, but the run's scores do not sum to 1. Pass --single-label "
        "if an image's highest score is its prediction, or --multilabel if each class is decided "
        "separately. In Python, set multilabel.",
        truth.name,
        code="ambiguous_label_type",
    )


def _build_indicator_scheme(
    truth: InputFile, classes: Sequence[str], binary_names: Sequence[str], multilabel: bool
) -> InferredSchemes:
    scheme = (MultiLabelScheme if multilabel else FlatScheme)(CLASS_DIRECTORY_SCHEME, classes)
    kind = "multi-label" if multilabel else "one-hot"
    note = f"{truth.name} was read as {kind} truth with {len(classes)} classes."
    if omitted := [name for name in binary_names if name not in classes]:
        note += f" The run has no column for {format_values(omitted)}, which are not scored."
    return InferredSchemes([scheme], (note,))


def _build_column_scheme(
    truth: InputFile,
    columns: NamedColumns,
    name: str,
    runs: Sequence[NamedColumns],
    multilabel: bool | None,
    limits: Limits,
) -> Scheme:
    """Return the scheme of the label column `name`, with the classes that occur in it.

    Label sets and numbered classes are open-ended, so they include those of `runs`. So do the
    classes of a run with a score per class.
    """
    cells = [cell.strip() for cell in dict.fromkeys(columns.get_values(name))]
    run_cells = [
        cell
        for run in runs
        if run.find_column(name) is not None or len(run.cells) == 1
        for cell in dict.fromkeys(
            run.get_values(name if len(run.cells) > 1 else next(iter(run.cells)))
        )
    ]
    if multilabel or (multilabel is None and any(map(_LIST_CELL.fullmatch, cells))):
        items = (
            item
            for column in (cells, run_cells)
            for row in split_label_cells(column)
            for item in row
        )
        classes = list({normalize_token(item): item for item in items}.values())
        return build_schemes(
            [SchemeSpec(name, classes=classes, multilabel=True)],
            SplitSource(truth.name, truth),
            limits,
        )[0]
    # A score column is a class even if no image has it: it can still be the highest score.
    score_names = [
        key
        for run in runs
        if all(run.find_column(cell) is not None for cell in cells)
        for key in run.cells
        if normalize_token(key) not in set(map(normalize_token, cells))
    ]
    classes = sorted({*cells, *score_names}) if score_names else []
    if len(classes or cells) > 2 and all(map(_INTEGER.fullmatch, classes or cells)):
        items = (item for row in split_label_cells(run_cells) for item in row)
        classes = list(
            map(
                str, sorted({*map(int, [*cells, *score_names, *filter(_INTEGER.fullmatch, items)])})
            )
        )
    spec = SchemeSpec(name, classes=classes, ordered=bool(classes))
    return build_schemes([spec], SplitSource(truth.name, truth), limits)[0]
