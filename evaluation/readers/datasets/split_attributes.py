"""Addition of row attributes to a split, and the checks between them and its labels."""

from collections.abc import Sequence
from dataclasses import replace

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.attribute_columns import (
    AttributeColumns,
    read_row_attributes,
    require_one_value_per_case,
)
from irmaboard.evaluation.readers.datasets.sources import SplitSource
from irmaboard.evaluation.readers.datasets.split import DatasetSplit
from irmaboard.evaluation.readers.datasets.split_checks import require_valid_ids
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.named_columns import read_named_columns
from irmaboard.evaluation.schemes.base import Scheme


def attach_attributes(
    split: DatasetSplit,
    source: SplitSource,
    table: InputFile,
    schemes: Sequence[Scheme],
    *,
    with_secrets: bool = True,
) -> DatasetSplit:
    """Return `split` with the attributes that `source` declares in `table`.

    Without `with_secrets`, only the cases and the metadata are read. Raises `InputError`.
    """
    names = source.attribute_columns
    if not with_secrets:
        names = AttributeColumns(names.case, metadata=names.metadata)
    if not names.names:
        return split
    columns = read_named_columns(
        table,
        [scheme.name for scheme in schemes],
        split.limits,
        attribute_names=source.attribute_names,
    )
    split = replace(split, attributes=read_row_attributes(columns, names, split.ids))
    require_valid_ids(list(dict.fromkeys(split.attributes.cases)), table.name)
    require_consistent_cases(split)
    return split


def select_present_columns(
    source: SplitSource, scheme_names: Sequence[str], limits: Limits
) -> AttributeColumns:
    """Return those attribute columns of `source` that its label table has."""
    names = source.attribute_columns
    if not (source.labels and names.names):
        return names
    try:
        columns = read_named_columns(
            source.labels, scheme_names, limits, attribute_names=source.attribute_names
        )
    except InputError:  # It has no header. Any other problem is reported when it is read.
        return AttributeColumns()
    present_names = {name for name in names.names if columns.find_column(name) is not None}
    return AttributeColumns(
        names.case if names.case in present_names else "",
        names.weight if names.weight in present_names else "",
        [name for name in names.metadata if name in present_names],
        [name for name in names.subgroups if name in present_names],
    )


def require_consistent_cases(split: DatasetSplit) -> None:
    """Raise `InputError` unless a case's images have equal labels, weights, subgroups and side."""
    attributes = split.attributes
    if not attributes.cases:
        return
    cells = {**attributes.subgroups, "the weight": list(map(str, attributes.weights))}
    if split.public_mask is not None:
        cells["the public column"] = list(map(str, split.public_mask.astype(int)))
    columns = {name: Labels.from_strings(values) for name, values in cells.items() if values}
    require_one_value_per_case(attributes.cases, split.ids, split.labels | columns, split.name)


def require_separate_columns(source: SplitSource, scheme_names: Sequence[str], file: str) -> None:
    """Raise `InputError` if an attribute is a label column, or if a served column is secret."""
    names = source.attribute_columns
    label_keys = {"imageid", *map(normalize_column_name, scheme_names)}
    secret_keys = set(
        map(normalize_column_name, filter(None, (names.weight, source.public_column)))
    )
    for name in names.names:
        if normalize_column_name(name) in label_keys:
            message = f"{quote_value(name)} holds the ids or the labels. Name another column."
            raise InputError.from_message(message, file, code="reserved_attribute_column")
    for name in (names.case, *names.metadata):
        if normalize_column_name(name) in secret_keys:
            message = (
                f"{quote_value(name)} holds the weights or the split, which are secret, so it "
                "cannot be served as cases or metadata. Name another column."
            )
            raise InputError.from_message(message, file, code="secret_column_served")
