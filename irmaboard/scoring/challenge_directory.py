"""Reads true labels under the schemes, metrics, cases and weights of a challenge's directory."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.arff import is_arff_file
from irmaboard.evaluation.readers.datasets.attribute_columns import (
    AttributeColumns,
    read_row_attributes,
    require_one_value_per_case,
)
from irmaboard.evaluation.readers.datasets.custom_schemes import build_schemes
from irmaboard.evaluation.readers.datasets.directory import DatasetDirectory
from irmaboard.evaluation.readers.datasets.manifest import (
    MANIFEST_FILE_NAME,
    Manifest,
    PhaseSection,
    SplitSection,
    read_manifest,
)
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from irmaboard.evaluation.readers.datasets.source_table import load_label_table
from irmaboard.evaluation.readers.datasets.sources import SplitSource
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.named_columns import NamedColumns, read_named_columns
from irmaboard.evaluation.readers.labels.reader import ParsedLabels, read_true_labels
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.row_attributes import RowAttributes
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.scoring.metric_choices import build_rules
from irmaboard.scoring.results import Truth


def read_challenge(directory: Path, limits: Limits) -> tuple[Manifest, tuple[Scheme, ...]]:
    """Return the manifest and the schemes of `directory`.

    If the manifest declares every scheme's classes, the label tables need not be there.
    """
    if (path := directory / MANIFEST_FILE_NAME).is_file():
        file = InputFile.from_path(path, limits)
        manifest = read_manifest(file)
        sections = manifest.schemes
        if sections and all(entry.classes or entry.paths or entry.hierarchy for entry in sections):
            with ExitStack() as stack:
                files = DatasetDirectory.from_path(directory, stack, limits)
                specs = list(map(files.build_scheme_spec, sections))
                return manifest, build_schemes(specs, SplitSource(file.name, None), limits)
    with open_dataset(directory, limits, with_truth=False) as dataset:
        return dataset.manifest, dataset.schemes


def read_challenge_truth(
    files: Sequence[InputFile],
    resolver: SchemeResolver,
    manifest: Manifest,
    section: SplitSection | None,
    metrics: Sequence[str],
    limits: Limits,
) -> Truth:
    """Read the truth `files`. `section` is the part of `manifest` that names them, if one does.

    Other files, such as a validation fold, are read with the declared columns that they have.
    """
    if is_arff_file(files[0]):
        source = SplitSource(files[0].name, files[0])
        scheme_names = [scheme.name for scheme in resolver.schemes]
        files = [load_label_table(source, scheme_names, resolver.schemes, limits).file, *files[1:]]
    declared = _get_attribute_columns(section or _select_default_section(manifest))
    other_names = [name for entry in manifest.sections if (name := entry.patient_column)]
    attribute_names = list(dict.fromkeys([*declared.names, *other_names]))
    labels = read_true_labels(files, resolver, limits, attribute_names=attribute_names)
    if isinstance(section, PhaseSection) and section.schemes:
        labels = _select_schemes(labels, section.schemes)
    columns, attributes = None, RowAttributes()
    if declared.names:
        with suppress(InputError):  # The table has no header.
            known_names = [*declared.names, *labels.columns]
            columns = read_named_columns(
                files[0], known_names, limits, attribute_names=attribute_names
            )
    names = declared if section else _select_present_columns(declared, columns)
    if columns and names.names:
        attributes = read_row_attributes(columns, names, labels.images.names)
    if attributes.cases:
        require_one_value_per_case(
            attributes.cases, labels.images.names, labels.columns, files[0].name
        )
    notes = tuple(
        f"{files[0].name} lacks the challenge's column {quote_value(name)}, so {consequence}."
        for name, consequence in (
            (declared.case, "each line is scored as one case"),
            (declared.weight, "all lines have the weight 1"),
        )
        if name and name not in names.names
    )
    rules = build_rules(labels.schemes, metrics, manifest.get_section_scoring(section))
    return Truth(labels, resolver.schemes, rules, attributes, notes)


def find_section(manifest: Manifest, directory: Path, path: Path) -> SplitSection | None:
    """Return the phase or the training set of `manifest` whose label table is `path`, or None."""
    sections = [*manifest.phases, *manifest.sections]
    return next(
        (entry for entry in sections if (directory / entry.labels).resolve() == path.resolve()),
        None,
    )


def _select_default_section(manifest: Manifest) -> SplitSection:
    return (manifest.phases or manifest.sections)[0]


def _get_attribute_columns(section: SplitSection) -> AttributeColumns:
    return AttributeColumns(
        section.case_column,
        section.weight_column,
        section.metadata_columns,
        section.subgroup_columns,
    )


def _select_present_columns(
    names: AttributeColumns, columns: NamedColumns | None
) -> AttributeColumns:
    def is_present(name: str) -> bool:
        return bool(name) and columns is not None and columns.find_column(name) is not None

    return AttributeColumns(
        names.case if is_present(names.case) else "",
        names.weight if is_present(names.weight) else "",
        list(filter(is_present, names.metadata)),
        list(filter(is_present, names.subgroups)),
    )


def _select_schemes(labels: ParsedLabels, names: Sequence[str]) -> ParsedLabels:
    """Return `labels` with only the schemes `names`, unless it has none of them."""
    schemes = tuple(scheme for scheme in labels.schemes if scheme.name in names) or labels.schemes
    columns = {scheme.name: labels.predictions[scheme.name] for scheme in schemes}
    return replace(labels, schemes=schemes, predictions=columns)
