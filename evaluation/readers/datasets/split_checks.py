"""Checks of a split's ids, and of the consistency between the training split and a test split."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from irmaboard.evaluation.id_paths import to_relative_path
from irmaboard.evaluation.problems import InputError, Problem, ProblemCollector, quote_id
from irmaboard.evaluation.readers.datasets.image_files import ImageFiles
from irmaboard.evaluation.readers.datasets.split import DatasetSplit
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.tables.string_column import StringColumn

_MAX_ID_LENGTH = 500


def require_valid_ids(ids: Sequence[str], file: str) -> None:
    """Raise `InputError` unless each id is usable as a table cell and as a unique path in a zip."""
    problems, ids_by_path = ProblemCollector(), dict[str, str]()
    for image_id in ids:
        if len(image_id) > _MAX_ID_LENGTH or not image_id.replace("\xa0", " ").isprintable():
            remedy = f"Use one line of up to {_MAX_ID_LENGTH} printable characters."
            message = f"{quote_id(image_id)} is not a valid id. {remedy}"
            problems.add_problem(Problem(message, file, code="invalid_image_id"))
        elif (other_id := ids_by_path.setdefault(to_relative_path(image_id), image_id)) != image_id:
            message = f"{quote_id(other_id)} and {quote_id(image_id)} are the same path. Keep one."
            problems.add_problem(Problem(message, file, code="duplicate_image_path"))
    problems.raise_if_any()


def require_disjoint_ids(training_ids: Sequence[str], test_split: DatasetSplit) -> None:
    """Raise `InputError` for each image of `test_split` that is also among `training_ids`."""
    all_ids = StringColumn.from_strings([*training_ids, *test_split.ids])
    indexes = ImageIds.from_column(all_ids).find_indexes(all_ids)
    is_shared = np.isin(indexes[len(training_ids) :], indexes[: len(training_ids)])
    shared_ids, problems = list(compress(test_split.ids, is_shared)), ProblemCollector()

    def build_problem(image_id: str) -> Problem:
        message = f"image {quote_id(image_id)} is also in the training set. Keep it in one set."
        return Problem(message, test_split.name, code="image_in_both_splits")

    problems.add_problems(map(build_problem, shared_ids), len(shared_ids))
    problems.raise_if_any()


def require_disjoint_files(training_files: ImageFiles, test_split: DatasetSplit) -> None:
    """Raise `InputError` if one file matches different ids in the training and the test split."""
    training_ids = {files[0].name: image_id for image_id, files in training_files.items()}
    for image_id, files in test_split.image_files.items():
        if (training_id := training_ids.get(files[0].name, image_id)) != image_id:
            raise InputError.from_message(
                f"the file matches both the training image {quote_id(training_id)} and the test "
                f"image {quote_id(image_id)}. Give each a separate file, or keep it in one set.",
                files[0].name,
                code="image_file_in_both_splits",
            )


def require_same_feature_count(training_feature_count: int, test_split: DatasetSplit) -> None:
    """Raise `InputError` unless `test_split` has `training_feature_count` features."""
    if test_split.feature_count != training_feature_count:
        raise InputError.from_message(
            f"these images have {test_split.feature_count:,} features, but the training images "
            f"have {training_feature_count:,}. Give both sets the same features.",
            test_split.name,
            code="feature_count_mismatch",
        )


def align_feature_columns(training_names: Sequence[str], test_split: DatasetSplit) -> DatasetSplit:
    """Return `test_split` with its feature columns in the order of `training_names`.

    It is returned unchanged unless both splits have the same set of feature names.
    """
    index_by_name = {name: i for i, name in enumerate(test_split.feature_names)}
    if (
        test_split.features is None
        or not index_by_name
        or sorted(index_by_name) != sorted(training_names)
    ):
        return test_split
    features = test_split.features.take([index_by_name[name] for name in training_names], axis=1)
    return replace(test_split, features=features, feature_names=training_names)
