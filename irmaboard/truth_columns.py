"""Reads the patient and public columns of the truth table of a scored run."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import normalize_token
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.scoring import Result
lazy from irmaboard.evaluation.readers.datasets.custom_schemes import PATIENT_COLUMN
lazy from irmaboard.evaluation.readers.datasets.manifest import MANIFEST_FILE_NAME, read_manifest
lazy from irmaboard.evaluation.readers.labels.named_columns import (
    NamedColumns,
    parse_patient_column,
    parse_public_column,
    read_named_columns,
)


def read_truth_columns(
    result: Result, truth: Path, column_name: str, other_names: Sequence[str] = ()
) -> NamedColumns:
    """Read the table `truth`, which has the column `column_name` beside the schemes of `result`."""
    limits = Limits.from_environment()
    file = InputFile.from_path(truth, limits)
    names = [column_name, *other_names]
    return read_named_columns(file, [*names, *result.truth], limits, attribute_names=names)


def read_patients(result: Result, truth: Path, directory: Path | None) -> list[str] | None:
    """Return the patient of each of `result.ids`, or None if `truth` has no patient column.

    That is a `patient_column` of the `challenge.toml` in `directory`, or else `patient`.
    """
    names, case_names = [PATIENT_COLUMN], list[str]()
    if directory and (path := directory / MANIFEST_FILE_NAME).is_file():
        phases = read_manifest(InputFile.from_path(path, Limits.from_environment())).phases
        phases.sort(key=lambda phase: (directory / phase.labels).resolve() != truth.resolve())
        names = [*filter(None, (phase.patient_column for phase in phases)), PATIENT_COLUMN]
        case_names = [phase.case_column for phase in phases if phase.case_column]
    for name in names:
        with suppress(InputError):  # The truth lacks this column, or has no header.
            columns = read_truth_columns(result, truth, name, case_names)
            return list(map(normalize_token, parse_patient_column(columns, name, result.ids)))
    return None


def restrict_to_split(result: Result, truth: Path, *, public: bool) -> Result:
    """Return `result` for only the public or only the private images, depending on `public`.

    The column `public` of the table `truth` defines the split. Raises `InputError` if no image is
    selected.
    """
    columns = read_truth_columns(result, truth, "public")
    keep_mask = parse_public_column(columns, "public", result.ids) == public
    if not keep_mask.any():
        raise InputError.from_message(
            f"no image is {'public' if public else 'private'}.", str(truth), code="empty_split"
        )
    return result.restricted_to(keep_mask)
