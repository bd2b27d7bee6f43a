"""A dataset in memory: its schemes, its training split and its test splits."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from irmaboard.evaluation.metrics.rules import ScoringConfig
from irmaboard.evaluation.problems import InputError, join_words
from irmaboard.evaluation.readers.datasets.manifest import MANIFEST_FILE_NAME, Manifest
from irmaboard.evaluation.readers.datasets.split import DatasetSplit
from irmaboard.evaluation.schemes.base import Scheme


@dataclass(frozen=True, eq=False)
class Dataset:
    """The schemes and splits of a dataset directory."""

    manifest: Manifest
    #: Whether the directory is an IRMA release, without a `challenge.toml`.
    is_irma: bool
    schemes: tuple[Scheme, ...]
    #: Has no ids if the dataset has test sets only.
    train: DatasetSplit
    #: By phase name.
    test_splits: dict[str, DatasetSplit]
    #: The relative paths of the files that are read. A zip counts as a directory.
    input_paths: Collection[str]
    directory: Path

    @property
    def scoring_config(self) -> ScoringConfig:
        """The metrics and the ranking, which are valid for `schemes`."""
        return self.manifest.scoring_config

    @property
    def test(self) -> DatasetSplit:
        return self.get_test_split("")

    def is_input_path(self, path: str) -> bool:
        """Return whether the relative `path` is an input file, or contains one."""
        return any(f"{name}/".startswith(f"{path}/") for name in self.input_paths)

    @property
    def notes(self) -> list[str]:
        """Sentences for the user that state each assumption made in reading the files."""
        return [note for split in (self.train, *self.test_splits.values()) for note in split.notes]

    def get_test_split(self, phase: str) -> DatasetSplit:
        """Return the test split of `phase`. If `phase` is empty, there must be exactly one."""
        if not self.test_splits:
            raise InputError.from_message(
                "the dataset has no test images. Add a phase to the manifest.",
                MANIFEST_FILE_NAME,
                code="no_test_split",
            )
        if phase in self.test_splits or (not phase and len(self.test_splits) == 1):
            return self.test_splits.get(phase) or next(iter(self.test_splits.values()))
        raise InputError.from_message(
            f"Choose a phase with --phase: {join_words(list(self.test_splits), 'or')}.",
            code="phase_required",
        )
