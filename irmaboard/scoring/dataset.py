"""A dataset directory, in the forms that training code needs."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import override

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.metrics.conversions import convert_to_indicators, list_classes
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.problems import InputError, join_words, quote_value
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from irmaboard.evaluation.readers.datasets.split import DatasetSplit
from irmaboard.evaluation.readers.files.detached_entries import EntryDetacher
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.labels.reader import ParsedLabels
from irmaboard.evaluation.row_attributes import RowAttributes
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.multilabel import split_label_set
from irmaboard.evaluation.schemes.tree import TreeScheme
from irmaboard.scoring.lazy_images import LazyImages, RowSelection, resolve_rows
from irmaboard.scoring.results import Truth
from irmaboard.scoring.summary import Displayable, Summary, format_count

_SPLIT_HEADER = ("Split", "Rows", "Cases", "Labels", "Images", "Features", "Metadata")


@dataclass(frozen=True, eq=False, repr=False)
class Split(Displayable):
    """The training set or a test set. Every list and array has one row for each of `ids`.

    Attributes
    ----------
    name : str
        "train", or the name of the phase.
    ids : list of str
        The image ids, sorted.
    labels : dict of str to ndarray of shape (n_images,)
        The true labels as strings, by scheme name. A set of classes is spelled "a;b". Empty if
        the labels are secret.
    label_sets : dict of str to list of list of str
        The classes of each image, in each multi-label scheme.
    indicators : dict of str to ndarray of shape (n_images, n_classes)
        0 and 1 in each multi-label scheme, with columns in the order of `Dataset.classes`.
    images : LazyImages
        Read on access. Empty if the dataset has no images.
    features : ndarray of shape (n_images, n_features) or None
        The organizer's features, as `float32`.
    feature_names : list of str
        Empty if the features have no header.
    metadata : dict of str to list of str
        By column name.
    cases : list of str
        The case id of each image. Empty unless the challenge scores cases.
    """

    name: str
    ids: list[str]
    images: LazyImages
    features: NDArray[np.float32] | None
    feature_names: list[str]
    label_columns: dict[str, Labels]
    attributes: RowAttributes
    #: The schemes that the split is scored in, and all schemes of the dataset.
    scored_schemes: tuple[Scheme, ...]
    known_schemes: tuple[Scheme, ...]
    scoring_config: ScoringConfig

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def labels(self) -> dict[str, NDArray[np.object_]]:
        return {
            name: np.array(column.tolist(), object) for name, column in self.label_columns.items()
        }

    @cached_property
    def label_sets(self) -> dict[str, list[list[str]]]:
        return {
            scheme.name: list(map(split_label_set, self.labels[scheme.name]))
            for scheme in self._list_multilabel_schemes()
        }

    @cached_property
    def indicators(self) -> dict[str, NDArray[np.int8]]:
        return {
            scheme.name: convert_to_indicators(
                scheme, self.label_columns[scheme.name], list_classes(scheme)
            ).view(np.int8)
            for scheme in self._list_multilabel_schemes()
        }

    @property
    def metadata(self) -> dict[str, list[str]]:
        return self.attributes.metadata

    @property
    def cases(self) -> list[str]:
        return self.attributes.cases

    @property
    def rules(self) -> ScoringRules:
        """The metrics and the ranking."""
        return ScoringRules(self.scored_schemes, self.scoring_config)

    def select_rows(self, rows: RowSelection) -> Split:
        """Return a part of the split, such as a validation fold.

        Parameters
        ----------
        rows : slice, array-like of int or array-like of bool
            The indexes of the images, or a mask of shape (n_images,).

        Returns
        -------
        split : Split
            The selected images, in the order of `rows`.
        """
        indexes = resolve_rows(rows, len(self))
        array = np.array(indexes, np.intp)
        return replace(
            self,
            ids=[self.ids[index] for index in indexes],
            images=self.images[array] if self.images else self.images,
            features=None if self.features is None else self.features[array],
            label_columns={name: column[array] for name, column in self.label_columns.items()},
            attributes=self.attributes.select_rows(indexes),
        )

    def build_truth(self) -> Truth:
        """Return the labels as a value for the `truth` of `score`, or raise `InputError`."""
        if not (self.label_columns and self.ids):
            raise InputError.from_message(
                f"The split {quote_value(self.name)} has no labels. Submit the run, or score "
                "predictions for a part of the training set: dataset.train.select_rows(rows).",
                code="split_without_labels",
            )
        schemes = self.scored_schemes
        columns = {scheme.name: self.label_columns[scheme.name] for scheme in schemes}
        labels = ParsedLabels(ImageIds(self.ids), np.arange(len(self)), schemes, {**columns}, ())
        return Truth(labels, self.known_schemes, self.rules, self.attributes)

    @override
    def build_summary(self) -> Summary:
        caption = f"Split of {format_count(len(self), 'image')}"
        return Summary(caption, _SPLIT_HEADER, [_describe_split(self)])

    def _list_multilabel_schemes(self) -> list[Scheme]:
        return [
            scheme
            for scheme in self.known_schemes
            if scheme.is_multilabel and scheme.name in self.label_columns
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayable):
    """A challenge's data, as returned by `load_dataset`.

    Attributes
    ----------
    train : Split
        Has no rows if the challenge has no training set.
    test : Split
        The test set of the only phase, or of the one that was named.
    test_splits : dict of str to Split
        The test sets, by phase name.
    schemes : dict of str to Scheme
        By name.
    classes : dict of str to list of str
        Each scheme's classes, without clutter. A code scheme has the codes of the training set.
    notes : list of str
        Sentences that state what was assumed in reading the files.
    """

    train: Split
    test_splits: dict[str, Split]
    schemes: dict[str, Scheme]
    notes: list[str] = field(default_factory=list)

    @property
    def test(self) -> Split:
        if not self.test_splits:
            raise InputError.from_message(
                "The dataset has no test set. Download it again once the test images are released.",
                code="no_test_split",
            )
        if len(self.test_splits) > 1:
            raise InputError.from_message(
                f"The dataset has the phases {join_words(list(self.test_splits))}. Pass one as "
                "phase to load_dataset.",
                code="phase_required",
            )
        return next(iter(self.test_splits.values()))

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        return {
            name: list(list_classes(scheme, self.train.label_columns[name]))
            for name, scheme in self.schemes.items()
        }

    def get_scheme(self, name: str | int) -> Scheme:
        """Return the scheme `name`, or raise `InputError`."""
        if str(name) not in self.schemes:
            raise InputError.from_message(
                f"There is no scheme {quote_value(str(name))}. Choose "
                f"{join_words(list(self.schemes), 'or')}.",
                code="unknown_scheme",
            )
        return self.schemes[str(name)]

    @override
    def build_summary(self) -> Summary:
        splits = [self.train, *self.test_splits.values()]
        metrics = self.train.rules.metrics | splits[-1].rules.metrics
        notes = [
            f"{name}: {len(self.classes[name]):,} classes"
            f"{' with inner nodes' * (isinstance(scheme, TreeScheme) and not scheme.flat)}"
            f"{', multi-label' * scheme.is_multilabel}, scored by "
            f"{join_words([metric.spec for metric in metrics[name]])}."
            for name, scheme in self.schemes.items()
        ]
        rows = list(map(_describe_split, splits))
        return Summary("Dataset", _SPLIT_HEADER, rows, [*notes, *self.notes])


def load_dataset(directory: str | os.PathLike[str], *, phase: str | None = None) -> Dataset:
    """Read the tables of a dataset directory, and index its images without decoding any.

    Parameters
    ----------
    directory : str or path-like
        A challenge's downloads, an export, an organizer's directory or an IRMA release.
    phase : str, optional
        The phase whose test set becomes `test`, if the directory has several.

    Returns
    -------
    dataset : Dataset
        The splits `train` and `test`, the schemes and their classes.

    Raises
    ------
    InputError
        If `directory` is not a valid dataset, or has no phase named `phase`.
    """
    detacher = EntryDetacher()
    with open_dataset(Path(directory), Limits.from_environment(), with_truth=None) as source:
        manifest, schemes = source.manifest, source.schemes
        if phase is not None and phase not in source.test_splits:
            raise InputError.from_message(
                f"There is no phase {quote_value(phase)}. The directory has "
                f"{join_words(list(source.test_splits)) or 'none'}.",
                code="unknown_phase",
            )
        test_splits = {}
        for section in manifest.phases:
            if phase in (None, section.name):
                split = _convert_split(source.test_splits[section.name], schemes, detacher)
                scored_schemes = tuple(item for item in schemes if item.name in section.schemes)
                test_splits[section.name] = replace(
                    split,
                    name=section.name,
                    scored_schemes=scored_schemes or schemes,
                    scoring_config=manifest.get_section_scoring(section),
                )
        train = _convert_split(source.train, schemes, detacher)
    # A validation fold is scored like the test set.
    configs = [split.scoring_config for split in test_splits.values()]
    config = configs[0] if len(configs) == 1 else manifest.scoring_config
    by_name = {scheme.name: scheme for scheme in schemes}
    return Dataset(replace(train, scoring_config=config), test_splits, by_name, source.notes)


def _convert_split(
    source: DatasetSplit, schemes: tuple[Scheme, ...], detacher: EntryDetacher
) -> Split:
    image_ids = source.ids if source.image_files else []
    for image_id in image_ids:
        if len(source.image_files[image_id]) > 1:
            source.read_image_file(image_id)  # Raises if the files differ.
    entries = [detacher.detach_entry(source.image_files[image_id][0]) for image_id in image_ids]
    return Split(
        "train",
        source.ids,
        LazyImages(image_ids, entries, source.limits),
        source.features,
        list(source.feature_names),
        source.labels,
        source.attributes,
        schemes,
        schemes,
        ScoringConfig(),
    )


def _describe_split(split: Split) -> list[str]:
    return [
        split.name,
        f"{len(split):,}",
        f"{len(set(split.cases)):,}" if split.cases else "-",
        ", ".join(split.label_columns) or "-",
        f"{len(split.images):,}" if split.images else "-",
        "-" if split.features is None else f"{split.features.shape[1]:,}",
        ", ".join(split.metadata) or "-",
    ]
