"""Aggregates per-image errors into a run's scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.error_count import compute_axis_errors
from irmaboard.evaluation.schemes.base import TOTAL, Scheme


@dataclass(frozen=True, eq=False)
class SchemeErrors:
    """The errors of a run in one scheme. Arrays have one row per image.

    Attributes
    ----------
    scheme : Scheme
        The scheme in which the run was scored.
    axis_errors : ndarray of shape (n_images, n_axes)
        The error of each image on each axis, from 0 to 1.
    scored : ndarray of bool of shape (n_images,)
        False for images whose true label is clutter. Their errors are 0.
    image_errors : ndarray of shape (n_images,)
        The mean of `axis_errors` over the axes.
    score : float
        The sum of `image_errors`. Lower is better.
    axis_scores : dict of str to float
        The sum of the errors on each axis, by axis name. `score` is their mean.
    error_rate : float
        The fraction of scored images with a nonzero error: the metric of 2005 and 2006.
    """

    scheme: Scheme
    axis_errors: FloatArray
    scored: BoolArray

    @classmethod
    def from_labels(cls, scheme: Scheme, truth: Labels, predicted: Labels) -> SchemeErrors:
        """Score `predicted` against `truth`. Both hold canonical labels in the same order."""
        return cls(
            scheme,
            compute_axis_errors(scheme, truth, predicted),
            ~truth.match_label(scheme.clutter),
        )

    @cached_property
    def image_errors(self) -> FloatArray:
        errors: FloatArray = self.axis_errors.mean(axis=1)
        return errors

    @cached_property
    def score(self) -> float:
        return _sum_exactly(self.image_errors)

    @property
    def axis_scores(self) -> dict[str, float]:
        return dict(zip(self.scheme.axes, map(_sum_exactly, self.axis_errors.T), strict=True))

    @property
    def error_rate(self) -> float:
        return int(np.count_nonzero(self.image_errors)) / max(int(self.scored.sum()), 1)

    def restricted_to(self, images: BoolArray) -> SchemeErrors:
        """Return the errors of the rows where the Boolean mask `images` is true."""
        return SchemeErrors(self.scheme, self.axis_errors[images], self.scored[images])


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The errors of a run in each scheme that it covers."""

    schemes: Mapping[str, SchemeErrors]
    #: Whether the run covers every scheme of the task, which is required for a total.
    complete: bool

    @property
    def scores(self) -> dict[str, float]:
        """The score in each scheme, and their `total` if `complete`. Lower is better."""
        scores = {name: errors.score for name, errors in self.schemes.items()}
        return {**scores, TOTAL: math.fsum(scores.values())} if self.complete else scores

    @property
    def image_errors(self) -> dict[str, FloatArray]:
        """The per-image errors whose sums are `scores`, under the same keys."""
        arrays = {name: errors.image_errors for name, errors in self.schemes.items()}
        return arrays | {TOTAL: np.sum([*arrays.values()], axis=0)} if self.complete else arrays

    @property
    def error_rates(self) -> dict[str, float]:
        """The error rate in each flat scheme."""
        return {
            name: errors.error_rate for name, errors in self.schemes.items() if errors.scheme.flat
        }

    def restricted_to(self, images: BoolArray) -> Evaluation:
        """Return the errors of the rows where the Boolean mask `images` is true."""
        schemes = {name: errors.restricted_to(images) for name, errors in self.schemes.items()}
        return Evaluation(schemes, self.complete)


def evaluate_run(
    schemes: Sequence[Scheme], truth: Mapping[str, Labels], predicted: Mapping[str, Labels]
) -> Evaluation:
    """Score `predicted` against `truth` in each of `schemes` that `predicted` has.

    Both are keyed by scheme name, and their columns list the same images in the same order.
    """
    errors = {
        scheme.name: SchemeErrors.from_labels(scheme, truth[scheme.name], predicted[scheme.name])
        for scheme in schemes
        if scheme.name in predicted
    }
    return Evaluation(errors, complete=len(errors) == len(schemes))


def get_max_image_error(board: str, scheme_count: int) -> int:
    """Return the largest error that one image can have on `board`, a scheme's name or `TOTAL`."""
    return scheme_count if board == TOTAL else 1


def _sum_exactly(errors: FloatArray) -> float:
    """Return the correctly rounded sum of `errors`, which does not depend on their order."""
    return math.fsum(errors[errors > 0].data)
