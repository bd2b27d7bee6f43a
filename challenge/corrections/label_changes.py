"""Parses uploaded label corrections, and compares them with the current truth of a phase."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.conf import settings

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.datasets.ground_truth import load_origins, load_truth
from irmaboard.challenge.datasets.scoring import load_row_attributes
from irmaboard.challenge.datasets.selectors import load_images, load_training_set
from irmaboard.challenge.runs.read_limits import read_limiter
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.problems import InputError, Problem, ProblemCollector, quote_id
from irmaboard.evaluation.readers.datasets.attribute_columns import require_one_value_per_case
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.readers.labels.reader import ParsedLabels, read_true_labels
from irmaboard.evaluation.readers.labels.run_limits import derive_run_limits
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver


def parse_corrections(
    context: ChallengeContext, files: Sequence[InputFile], user: User
) -> ParsedLabels:
    """Parse `files` in the schemes that the phase has labels for, under the limits for runs."""
    schemes = load_training_set(context.challenge.dataset_id).schemes
    truth = load_truth(context.phase.truth_id)
    resolver = SchemeResolver(
        [scheme for scheme in schemes if scheme.name in truth],
        (),
        [scheme for scheme in schemes if scheme.name not in truth],
    )
    limits = derive_run_limits(settings.LIMITS, load_images(context.phase.test_set_id).ids, schemes)
    return read_limiter.run_read(user.pk, lambda: read_true_labels(files, resolver, limits))


def merge_corrections(
    phase: Phase, corrections: ParsedLabels
) -> tuple[dict[str, Labels], list[dict[str, Any]]]:
    """Return the truth of `phase` with `corrections` applied, and the list of changed labels.

    Raises InputError if an image id is unknown or repeated, if the images of a case would differ,
    or if no label changes.
    """
    image_ids = load_images(phase.test_set_id).names
    source_ids = load_origins(phase.test_set_id).source_names
    rows = _locate_rows(corrections, image_ids, source_ids)
    truth, changes = dict(load_truth(phase.truth_id)), []
    for scheme, column in corrections.columns.items():
        labels = truth[scheme].tolist()
        for row, new_label in zip(rows.tolist(), column.tolist(), strict=True):
            if new_label != labels[row]:
                change = {"image": image_ids[row], "source_id": source_ids[row], "scheme": scheme}
                changes.append(change | {"old": labels[row], "new": new_label})
                labels[row] = new_label
        truth[scheme] = Labels.from_strings(labels)
    if cases := load_row_attributes(phase.test_set_id).cases:
        require_one_value_per_case(cases, image_ids, truth, corrections.readings[0].file)
    if not changes:
        notes = [
            Problem(f"{reading}.", code="file_interpretation") for reading in corrections.readings
        ]
        message = "The uploaded labels equal the phase's current labels. Nothing would change."
        raise InputError([*notes, Problem(message, code="labels_unchanged")])
    return truth, changes


def _locate_rows(
    corrections: ParsedLabels, served_ids: list[str], source_ids: list[str]
) -> IntArray:
    """Return the test set row of each image in `corrections`.

    The upload uses either `served_ids`, which participants see, or `source_ids`, from the
    organizer's files. The list that leaves fewer ids unknown applies to all of them.
    """
    uploaded_ids, file_name = corrections.images.names, corrections.readings[0].file
    candidates = (ImageIds(ids).find_indexes(uploaded_ids) for ids in (served_ids, source_ids))
    rows = min(candidates, key=lambda candidate: np.count_nonzero(candidate == UNKNOWN_INDEX))
    unknown_indexes, problems = np.flatnonzero(rows == UNKNOWN_INDEX), ProblemCollector()
    template = "{} is not a test image of this phase. Correct the id, or remove its line."
    problems.add_problems(
        (
            Problem(
                template.format(quote_id(uploaded_ids[index])), file_name, code="unknown_image_id"
            )
            for index in unknown_indexes
        ),
        len(unknown_indexes),
    )
    ids_by_row: dict[int, str] = {}
    for row, image_id in zip(rows.tolist(), uploaded_ids, strict=True):
        if row != UNKNOWN_INDEX and (first_id := ids_by_row.setdefault(row, image_id)) != image_id:
            message = (
                f"{quote_id(first_id)} and {quote_id(image_id)} are the same image. "
                "Keep one line per image."
            )
            problems.add_problem(Problem(message, file_name, code="duplicate_image_id"))
    problems.raise_if_any()
    return rows
