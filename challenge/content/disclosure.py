"""Checks whether an extra file discloses the labels or the source ids of a blind test set."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import IO, Self

import numpy as np

from irmaboard.challenge.content.file_samples import FileSample, read_file_sample
from irmaboard.challenge.datasets.models import Truth
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.evaluation.labels import Labels, unpack_labels
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.id_leaks import find_id_column
from irmaboard.evaluation.readers.datasets.label_leaks import find_label_column
from irmaboard.evaluation.readers.datasets.word_matching import Words, build_id_keys, find_keys
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.row_attributes import RowAttributes
from irmaboard.evaluation.schemes.base import Scheme

#: A file is about a test set if it has this fraction of its ids.
_MIN_ID_FRACTION = 0.25
_MIN_ID_COUNT = 5
_FRACTIONAL_NUMBER = re.compile(r"[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*(e[-+][0-9]+)?")

type _Columns = dict[str, list[str]]


@dataclass(frozen=True)
class PhaseSecrets:
    """The ids and labels of the test set of the phase `slug`, in the order of its images."""

    slug: str
    source_ids: list[str]
    served_ids: list[str]
    served_cases: list[str]
    labels: Mapping[str, Labels]
    schemes: Sequence[Scheme]

    @classmethod
    def from_truth(cls, slug: str, truth: Truth, schemes: Sequence[Scheme]) -> Self:
        """Read the secrets from `truth`, which may be unsaved."""
        test_set = truth.test_set
        cases = RowAttributes.from_json(test_set.attributes).cases
        labels = unpack_labels(truth.labels)
        return cls(slug, test_set.source_names, test_set.names, cases, labels, schemes)

    @property
    def has_random_ids(self) -> bool:
        return self.source_ids != self.served_ids


def load_phase_secrets(challenge: Challenge) -> list[PhaseSecrets]:
    """Return the secrets of each phase whose labels are neither released nor a benchmark's."""
    if challenge.benchmark:
        return []
    phases = challenge.phases.filter(labels_released_at=None).select_related("truth__test_set")
    return [
        PhaseSecrets.from_truth(
            phase.slug, phase.truth, load_training_set(challenge.dataset_id).schemes
        )
        for phase in phases.order_by("pk")
        if phase.truth
    ]


def check_disclosure(stream: IO[bytes], name: str, secrets: Sequence[PhaseSecrets]) -> str:
    """Return a reason to withhold the file `name` in the seekable `stream`, or "".

    Raises InputError if it has a table of true labels, or one from served ids to source ids.
    """
    if not secrets:
        return ""
    sample = read_file_sample(stream, name)
    reasons = [reason for phase in secrets for reason in _iterate_reasons(sample, name, phase)]
    return next(iter(reasons), "")


def _iterate_reasons(sample: FileSample, name: str, phase: PhaseSecrets) -> Iterator[str]:
    for rows, columns, has_served_ids in _join_tables(sample, phase):
        source_ids = [phase.source_ids[row] for row in rows]
        if has_served_ids and phase.has_random_ids and find_id_column(columns, source_ids):
            raise InputError.from_message(
                f"it maps the random test ids of the phase {phase.slug} to your own ids. Remove "
                "the column with your own ids.",
                name,
                code="extra_file_has_id_mapping",
            )
        labels = {scheme: column[np.array(rows)] for scheme, column in phase.labels.items()}
        if find_label_column(columns, labels, phase.schemes, min_agreement=1):
            raise InputError.from_message(
                f"it has the true labels of the phase {phase.slug}. Remove them. Participants get "
                "the labels when you release them.",
                name,
                code="extra_file_has_truth",
            )
        if find_label_column(columns, labels, phase.schemes):
            yield f"It has nearly all true labels of the phase {phase.slug}."
    if not phase.has_random_ids:
        return
    keys: list[Words] = build_id_keys(phase.source_ids)
    matches = find_keys(sample.text, keys)
    matched_ids = [id_ for id_, key in zip(phase.source_ids, keys, strict=True) if key in matches]
    if _is_significant(len(matched_ids), len(keys)):
        yield (
            f"It names {len(matched_ids):,} of the {len(keys):,} test images of the phase "
            f"{phase.slug} by your own ids, such as {quote_value(matched_ids[0])}. That could undo "
            "their random ids. The phase's truth table maps your ids to those."
        )


def _join_tables(
    sample: FileSample, phase: PhaseSecrets
) -> Iterator[tuple[list[int], _Columns, bool]]:
    """Yield each table that has a column of test ids or cases, reduced to those rows.

    Each result has the images' indexes, the other columns, and whether the ids are served ones.
    """
    first_rows = {case: row for row, case in reversed(list(enumerate(phase.served_cases)))}
    id_lists = [
        (phase.served_ids, range(len(phase.served_ids)), True),
        (phase.source_ids if phase.has_random_ids else [], range(len(phase.source_ids)), False),
        (list(first_rows), list(first_rows.values()), True),
    ]
    for names, image_rows, has_served_ids in id_lists:
        if not (names and sample.tables):
            continue
        image_ids = ImageIds(names)
        for table in sample.tables:
            for id_column in filterfalse(_is_fractional, table):
                indexes = list(image_ids.find_indexes(id_column))
                lines = {index: line for line, index in enumerate(indexes) if index >= 0}
                if _is_significant(len(lines), len(names)):
                    columns = {
                        str(number): [cells[line] for line in lines.values()]
                        for number, cells in enumerate(table)
                        if cells is not id_column
                    }
                    yield [image_rows[index] for index in lines], columns, has_served_ids


def _is_fractional(cells: list[str]) -> bool:
    """Return whether most sampled `cells` are fractional numbers, which are slow to look up."""
    sample = cells[:: max(len(cells) // 50, 1)]
    return 2 * sum(bool(_FRACTIONAL_NUMBER.fullmatch(cell)) for cell in sample) > len(sample)


def _is_significant(match_count: int, id_count: int) -> bool:
    return match_count >= max(_MIN_ID_FRACTION * id_count, min(_MIN_ID_COUNT, id_count))
