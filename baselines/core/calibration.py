"""Conversion of class scores to probabilities, by a softmax fitted on holdout images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

from irmaboard.baselines.core.memory import NEWTON_BLOCK_ROWS
from irmaboard.evaluation.array_types import FloatArray, IntArray

#: One or more score matrices, each of shape (n_images, n_classes).
Evidence = Sequence[NDArray[np.floating]]

#: Keeps the coefficients near their initial values if the images are few or perfectly separated.
_L2_PENALTY = 0.03
#: Added to each class's observed and expected image count when its bias is corrected.
_PSEUDOCOUNT = 0.5
_MAX_NEWTON_STEPS = 40


@dataclass(frozen=True, eq=False)
class Calibration:
    """A softmax model: p(class) is proportional to exp(sum(coefficients * evidence) + bias).

    All classes share the coefficients, so rare classes benefit from the images of frequent ones. A
    bias is a multiple of log(class count), corrected once so that the class's expected frequency on
    the holdout images matches its observed one.
    """

    coefficients: FloatArray
    biases: FloatArray
    #: The number of training images in each class.
    class_counts: FloatArray

    @classmethod
    def fit(
        cls,
        evidence: Evidence,
        classes: IntArray,
        class_counts: IntArray,
        *,
        initial_coefficients: Sequence[float],
    ) -> Calibration:
        """Fit the coefficients and biases on holdout images.

        Parameters
        ----------
        evidence : sequence of ndarray of shape (n_holdout, n_classes)
            Scores that a classifier gave to images that it was not trained on.
        classes : ndarray of shape (n_holdout,)
            True class indices. Their frequencies may differ from `class_counts`.
        class_counts : ndarray of shape (n_classes,)
            Number of training images in each class.
        initial_coefficients : sequence of float
            Starting point and L2 prior of the first coefficients. The others start at 0.
        """
        return cls.fit_with_loss(
            evidence, classes, class_counts, initial_coefficients=initial_coefficients
        )[0]

    @classmethod
    def fit_with_loss(
        cls,
        evidence: Evidence,
        classes: IntArray,
        class_counts: IntArray,
        *,
        initial_coefficients: Sequence[float],
    ) -> tuple[Calibration, float]:
        """Return the result of `fit` and its mean penalized negative log-likelihood."""
        terms = _stack_terms(evidence, class_counts)
        holdout_counts = np.maximum(np.bincount(classes, minlength=len(class_counts)), 1)
        # Corrects for classes whose holdout fraction differs from their training fraction.
        offset = np.log(holdout_counts / class_counts)
        initial_point = np.zeros(terms.shape[2])
        initial_point[: len(initial_coefficients)] = initial_coefficients
        with threadpool_limits(1):
            point, loss, log_probabilities = _minimize_log_loss(
                terms, offset, classes, initial_point
            )
        biases = point[-1] * np.log(class_counts)
        if len(classes):
            expected_counts = np.exp(log_probabilities).sum(axis=0)
            biases += np.log((holdout_counts + _PSEUDOCOUNT) / (expected_counts + _PSEUDOCOUNT))
        return cls(point[:-1], biases, class_counts.astype(float)), loss / max(len(classes), 1)

    def predict_proba(self, evidence: Evidence) -> FloatArray:
        """Return probabilities of shape (n_images, n_classes), under the training priors."""
        logits = self.biases
        for coefficient, scores in zip(self.coefficients, evidence, strict=True):
            logits = logits + coefficient * scores
        probabilities: FloatArray = softmax(logits, axis=1)
        return probabilities


def _stack_terms(evidence: Evidence, class_counts: IntArray) -> NDArray[np.float32]:
    """Return `evidence` and log(`class_counts`), of shape (n_images, n_classes, n_terms)."""
    log_counts = np.broadcast_to(np.log(class_counts), evidence[0].shape)
    return np.stack([*evidence, log_counts], axis=2, dtype=np.float32)


def _minimize_log_loss(
    terms: NDArray[np.float32], offset: FloatArray, classes: IntArray, initial_point: FloatArray
) -> tuple[FloatArray, float, FloatArray]:
    """Return the optimal coefficients, their penalized loss and their log-probabilities.

    The loss is convex, so Newton's method with step halving finds the global minimum.
    """
    rows, term_count = np.arange(len(classes)), len(initial_point)

    def compute_loss(point: FloatArray) -> tuple[float, FloatArray]:
        logits = (terms.reshape(-1, term_count) @ point.astype(np.float32)).reshape(terms.shape[:2])
        log_probabilities = log_softmax(logits + offset, axis=1)
        penalty = _L2_PENALTY / 2 * np.sum((point - initial_point) ** 2)
        return -log_probabilities[rows, classes].sum() + penalty, log_probabilities

    point, (loss, log_probabilities) = initial_point, compute_loss(initial_point)
    observed = terms[rows, classes].sum(axis=0, dtype=float)
    for _ in range(_MAX_NEWTON_STEPS):
        gradient = _L2_PENALTY * (point - initial_point) - observed
        hessian = _L2_PENALTY * np.eye(term_count)
        for start in range(0, len(classes), NEWTON_BLOCK_ROWS):
            block = terms[start : start + NEWTON_BLOCK_ROWS].astype(float)
            weighted = block * np.exp(log_probabilities[start : start + NEWTON_BLOCK_ROWS, :, None])
            means = weighted.sum(axis=1)
            gradient += means.sum(axis=0)
            hessian += (
                weighted.reshape(-1, term_count).T @ block.reshape(-1, term_count) - means.T @ means
            )
        step, previous_loss = np.linalg.solve(hessian, gradient), loss
        for halving_count in range(12):
            trial = point - step / 2**halving_count
            if (trial_result := compute_loss(trial))[0] <= loss:
                point, (loss, log_probabilities) = trial, trial_result
                break
        if previous_loss - loss <= 1e-4 * len(classes):
            break
    return point, float(loss), log_probabilities
