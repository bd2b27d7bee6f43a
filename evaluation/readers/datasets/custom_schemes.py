"""Construction of a dataset's schemes from their declarations and the training labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from irmaboard.evaluation.irma.code_table import parse_irma_code_table
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import (
    is_formula,
    normalize_class_name,
    normalize_column_name,
    normalize_token,
)
from irmaboard.evaluation.problems import InputError, join_words, quote_value
from irmaboard.evaluation.readers.datasets.arff import is_arff_file, read_arff
from irmaboard.evaluation.readers.datasets.class_inference import (
    build_one_hot_hint,
    infer_classes,
    infer_multilabel_classes,
    list_multi_hot_columns,
)
from irmaboard.evaluation.readers.datasets.costs import read_costs
from irmaboard.evaluation.readers.datasets.hierarchy import read_hierarchy
from irmaboard.evaluation.readers.datasets.sources import (
    CLASS_DIRECTORY_SCHEME,
    SchemeSpec,
    SplitSource,
)
from irmaboard.evaluation.readers.files.encoding import (
    build_encoding_notes,
    decode_text,
    require_legible_names,
)
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.column_names import is_scheme_column_name
from irmaboard.evaluation.readers.labels.named_columns import NamedColumns, read_named_columns
from irmaboard.evaluation.readers.labels.scheme_resolver import infer_scheme_from_file_name
from irmaboard.evaluation.readers.tables.header import is_index_name
from irmaboard.evaluation.schemes.base import TOTAL, Scheme
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme

#: The columns that an export adds to the label table of a test set.
PUBLIC_COLUMN, PATIENT_COLUMN, SOURCE_ID_COLUMN = "public", "patient", "source_id"
#: The columns of served and exported tables for the case and the weight of an image.
CASE_COLUMN, WEIGHT_COLUMN = "case_id", "weight"
_RESERVED_COLUMN_KEYS = {
    "imageid",
    TOTAL,
    *map(normalize_column_name, (PUBLIC_COLUMN, PATIENT_COLUMN, SOURCE_ID_COLUMN)),
}
#: Zero-width joiners, which occur in Persian and Indic words and in emoji.
_JOINERS = re.compile("[\u200c\u200d]")


def infer_scheme_specs(
    training: SplitSource,
    limits: Limits,
    *,
    names: Sequence[str] = (),
    hierarchies: Sequence[InputFile] = (),
    clutter: str = "",
    one_hot: bool = False,
    multilabel: bool = False,
) -> list[SchemeSpec]:
    """Return a spec for each label column in `names`, paired with its file in `hierarchies`.

    If `names` is empty, the label columns of `training` are inferred, and `InputError` is raised if
    they are ambiguous. With `one_hot`, the columns are the classes of a single scheme. So they are
    with `multilabel`, if there are several and each holds only 0 and 1.
    """
    if training.labels and is_arff_file(training.labels):
        names = names or [read_arff(training.labels, limits).label_name]
        multilabel = True
    elif one_hot or (multilabel and _has_multi_hot_columns(training, names, limits)):
        if multilabel and training.labels and not names:
            names = list_multi_hot_columns(_read_label_candidates(training, (), limits))
        spec = _build_one_hot_spec(training, names, hierarchies, clutter, limits)
        return [replace(spec, multilabel=multilabel)]
    names = names or _infer_label_columns(training, limits)
    irma_names = [
        scheme.name
        for scheme in build_irma_schemes()
        if any(is_scheme_column_name(name, scheme) for name in names)
    ]
    if len(irma_names) == len(names) and len(hierarchies) < 2 and not multilabel:
        return [SchemeSpec(name, True, next(iter(hierarchies), None)) for name in irma_names]
    hierarchy_by_name = assign_files_to_schemes(hierarchies, names, "hierarchy")
    return [
        SchemeSpec(
            name, hierarchy=hierarchy_by_name.get(name), clutter=clutter, multilabel=multilabel
        )
        for name in names
    ]


def assign_files_to_schemes(
    files: Sequence[InputFile], names: Sequence[str], kind: Literal["hierarchy", "costs"]
) -> dict[str, InputFile]:
    """Return `files` by scheme name. With several `names`, a file's name must contain one."""
    placeholder_schemes = [FlatScheme(_validate_scheme_name(name), ["-"]) for name in names]
    file_by_name: dict[str, InputFile] = {}
    for file in files:
        scheme = (
            placeholder_schemes[0]
            if len(names) == 1
            else infer_scheme_from_file_name(file.name, placeholder_schemes)
        )
        if scheme is None or scheme.name in file_by_name:
            file_names = join_words([f"{name}.csv" for name in names], "or")
            message = f"the scheme of this file is ambiguous. Give each scheme one: {file_names}."
            code = "ambiguous_cost_scheme" if kind == "costs" else "ambiguous_hierarchy_scheme"
            raise InputError.from_message(message, file.name, code=code)
        file_by_name[scheme.name] = file
    return file_by_name


def build_schemes(
    specs: Sequence[SchemeSpec], source: SplitSource, limits: Limits
) -> tuple[Scheme, ...]:
    """Return the scheme of each of `specs`. Undeclared classes are taken from `source.labels`."""
    if len({normalize_column_name(spec.name) for spec in specs}) < len(specs):
        raise InputError.from_message(
            "Two schemes have the same name. Give each a unique name.", code="duplicate_scheme_name"
        )
    schemes = []
    for spec in specs:
        scheme = (
            _build_irma_scheme(spec) if spec.irma else _build_custom_scheme(spec, source, limits)
        )
        if spec.multilabel:
            scheme = _convert_to_multilabel(scheme)
        if spec.costs is not None:
            scheme.costs = read_costs(spec.costs, scheme, limits)
        schemes.append(scheme)
    return tuple(schemes)


def _read_label_candidates(
    source: SplitSource, names: Sequence[str], limits: Limits
) -> NamedColumns:
    """Return the columns of `source.labels` that are not declared as attributes."""
    assert source.labels is not None
    columns = read_named_columns(
        source.labels, names, limits, attribute_names=source.attribute_names
    )
    attribute_keys = set(map(normalize_column_name, source.attribute_names))
    cells = {
        name: column
        for name, column in columns.cells.items()
        if normalize_column_name(name) not in attribute_keys
    }
    return replace(columns, cells=cells)


def _has_multi_hot_columns(source: SplitSource, names: Sequence[str], limits: Limits) -> bool:
    """Return whether the columns `names`, by default all, are several and hold only 0 and 1."""
    if source.labels is None:
        return False
    columns = _read_label_candidates(source, names, limits)
    keys = set(map(normalize_column_name, names or columns.cells))
    return len(keys) > 1 and keys <= set(
        map(normalize_column_name, list_multi_hot_columns(columns))
    )


def _infer_label_columns(training: SplitSource, limits: Limits) -> list[str]:
    """Return the IRMA columns of the training table, or else its only column.

    Several candidates are an error, since one of them may contain data that must not be served.
    """
    if training.labels is None:
        return [CLASS_DIRECTORY_SCHEME]
    columns = _read_label_candidates(training, (), limits)
    names = list(columns.cells)
    irma_names = [
        name
        for name in names
        if any(is_scheme_column_name(name, scheme) for scheme in build_irma_schemes())
    ]
    if not irma_names and len(names) != 1:
        message = "specify the label columns, under Label columns or in [[schemes]]."
        raise InputError.from_message(
            f"{message} {columns.describe_columns()}{build_one_hot_hint(columns)}",
            columns.file,
            code="ambiguous_label_column",
        )
    return irma_names or names


def _build_one_hot_spec(
    training: SplitSource,
    names: Sequence[str],
    hierarchies: Sequence[InputFile],
    clutter: str,
    limits: Limits,
) -> SchemeSpec:
    if training.labels is None or hierarchies:
        raise InputError.from_message(
            "One-hot columns require a label table, and cannot be combined with a hierarchy.",
            code="invalid_one_hot_options",
        )
    columns = _read_label_candidates(training, names, limits)
    classes = [
        name
        for name in names or columns.list_binary_columns()
        if normalize_token(name) != normalize_token(clutter)
    ]
    if len(classes) < 2:
        message = "one-hot labels need two or more columns of 0 and 1."
        raise InputError.from_message(
            f"{message} {columns.describe_columns()}", columns.file, code="too_few_one_hot_columns"
        )
    require_legible_names(columns.file, columns.legacy_encoding, classes)
    return SchemeSpec(
        CLASS_DIRECTORY_SCHEME, classes=list(map(normalize_class_name, classes)), clutter=clutter
    )


def _build_irma_scheme(spec: SchemeSpec) -> Scheme:
    file = spec.hierarchy
    table = parse_irma_code_table(decode_text(file.data, file.name), file.name) if file else None
    schemes = {scheme.name: scheme for scheme in build_irma_schemes(table)}
    if spec.name not in schemes:
        names = join_words(list(schemes), "or")
        raise InputError.from_message(
            f"{quote_value(spec.name)} is not an IRMA scheme. Choose {names}.",
            code="unknown_irma_scheme",
        )
    return schemes[spec.name]


def _build_custom_scheme(spec: SchemeSpec, source: SplitSource, limits: Limits) -> Scheme:
    name, clutter = _validate_scheme_name(spec.name), spec.clutter.strip() or None
    if spec.hierarchy:
        scheme = read_hierarchy(name, spec.hierarchy, clutter, limits)
    elif spec.paths:
        scheme = TreeScheme(name, spec.paths, clutter=clutter)
    elif spec.classes:
        scheme = FlatScheme(name, spec.classes, clutter=clutter)
    else:
        columns, notes = _read_label_candidates(source, [name], limits), list[str]()
        if spec.multilabel:
            classes, note = infer_multilabel_classes(columns, name)
            notes.append(note)
        else:
            classes = infer_classes(columns, name, clutter)
        require_legible_names(columns.file, columns.legacy_encoding, classes)
        scheme = FlatScheme(name, classes, clutter=clutter)
        scheme.notes = (
            *notes,
            *build_encoding_notes(columns.file, columns.legacy_encoding, classes),
        )
    if isinstance(scheme, FlatScheme):
        scheme.has_declared_order = spec.ordered and bool(spec.classes) and not spec.hierarchy
    class_names = scheme.classes if isinstance(scheme, TreeScheme) else ()
    for label in (*class_names, clutter) if clutter else class_names:
        # Labels go into CSV files, which participants open in spreadsheets.
        if is_formula(label) or not _JOINERS.sub("", label).isprintable() or len(label) > 500:
            raise InputError.from_message(
                f"{quote_value(label)} cannot be a label of {name}. Use one line of up to 500 "
                "characters that a spreadsheet would not execute as a formula.",
                code="invalid_class_name",
            )
    return scheme


def _convert_to_multilabel(scheme: Scheme) -> MultiLabelScheme:
    if not isinstance(scheme, TreeScheme) or scheme.is_irma or scheme.clutter:
        raise InputError.from_message(
            f"The multi-label scheme {scheme.name} can have neither a code table nor a clutter "
            "marker. Give it classes, paths or a parent-child table. An image without a class has "
            "the empty set.",
            code="invalid_multilabel_options",
        )
    converted = MultiLabelScheme(scheme.name, scheme.classes, flat=scheme.flat)
    converted.notes = scheme.notes
    converted.has_declared_order = isinstance(scheme, FlatScheme) and scheme.has_declared_order
    return converted


def _validate_scheme_name(name: str) -> str:
    if (
        not re.fullmatch(r"[^\W_][\w .-]{0,49}", name)
        or normalize_column_name(name) in _RESERVED_COLUMN_KEYS
        or is_index_name(name)
    ):
        raise InputError.from_message(
            f"{quote_value(name)} is not a valid scheme name. Use up to 50 letters, digits and "
            "spaces, and a name that is not reserved for another column, such as label.",
            code="invalid_scheme_name",
        )
    return name
