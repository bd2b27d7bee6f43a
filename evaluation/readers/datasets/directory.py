"""Lookup of the files that a manifest names in a dataset directory."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.attribute_columns import AttributeColumns
from irmaboard.evaluation.readers.datasets.manifest import (
    MANIFEST_FILE_NAME,
    SchemeSection,
    SplitSection,
    read_manifest,
)
from irmaboard.evaluation.readers.datasets.sources import SchemeSpec, SplitSource
from irmaboard.evaluation.readers.files.entries import FileEntry, walk_directory
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.files.paths import normalize_path


@dataclass(frozen=True)
class DatasetDirectory:
    """The files of a dataset directory, including the members of its zips."""

    entries: Sequence[FileEntry]
    limits: Limits

    @classmethod
    def from_path(cls, directory: Path, stack: ExitStack, limits: Limits) -> Self:
        """List `directory` without its extra files and page images. `stack` closes its zips."""
        excluded_paths: set[str] = set()
        if (path := directory / MANIFEST_FILE_NAME).is_file():
            data = FileEntry(MANIFEST_FILE_NAME, path).read(limits)
            excluded_paths = read_manifest(InputFile(MANIFEST_FILE_NAME, data)).non_data_paths
        return cls(list(walk_directory(directory, stack, limits, excluded_paths)), limits)

    def read_file(self, path: str) -> InputFile:
        """Return the file at the relative `path`. Raises `InputError` if it is not a file."""
        entry = self.list_entries(path)[0]
        if entry.name != normalize_path(path):
            raise InputError.from_message(
                f"{quote_value(path)} is a directory or a zip. Name a file.",
                MANIFEST_FILE_NAME,
                code="not_a_file",
            )
        return InputFile(entry.name, entry.read(self.limits))

    def build_scheme_spec(self, section: SchemeSection) -> SchemeSpec:
        hierarchy = self.read_file(section.hierarchy) if section.hierarchy else None
        return SchemeSpec(
            section.name,
            section.irma,
            hierarchy,
            section.classes,
            section.paths,
            section.clutter,
            section.ordered,
            section.multilabel,
            self._read_costs(section.costs),
        )

    def build_source(
        self, name: str, section: SplitSection, feature_file: InputFile | None
    ) -> SplitSource:
        """Return the files that `section` names. `feature_file` overrides its feature table."""
        if not (section.labels or section.images):
            raise InputError.from_message(
                f"{name} has neither labels nor images. Set labels or images.",
                MANIFEST_FILE_NAME,
                code="empty_split",
            )
        entries = self.list_entries(section.images) if section.images else self.entries
        return SplitSource(
            name,
            self.read_file(section.labels) if section.labels else None,
            [entry for entry in entries if not _is_excluded(entry, section.exclude)],
            feature_file or (self.read_file(section.features) if section.features else None),
            patient_column=section.patient_column,
            attribute_columns=AttributeColumns(
                section.case_column,
                section.weight_column,
                section.metadata_columns,
                section.subgroup_columns,
            ),
        )

    def list_entries(self, path: str) -> list[FileEntry]:
        """Return the entries at or below `path`, or raise `InputError` if there are none.

        The lookup uses only `entries`, so a manifest cannot reach files outside the directory.
        """
        normalized_path = normalize_path(path)
        matches = [
            entry
            for entry in self.entries
            if normalized_path in (".", entry.name) or entry.name.startswith(f"{normalized_path}/")
        ]
        if not matches:
            message = (
                f"there is no {quote_value(path)} in the directory. Add it, or correct its name."
            )
            raise InputError.from_message(
                message, MANIFEST_FILE_NAME, code="manifest_path_not_found"
            )
        return matches

    def _read_costs(
        self, costs: str | dict[str, dict[str, float]]
    ) -> InputFile | dict[str, dict[str, float]] | None:
        if not isinstance(costs, str):
            return costs
        return self.read_file(costs) if costs else None


def _is_excluded(entry: FileEntry, patterns: Sequence[str]) -> bool:
    return any(
        fnmatch(component, pattern.strip("/"))
        for pattern in patterns
        for component in entry.name.split("/")
    )
