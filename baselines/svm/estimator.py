"""The multi-cue SVM as a scikit-learn classifier."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.n_jobs import resolve_n_jobs
from irmaboard.baselines.svm.chi2_kernel import build_weighted_kernels
from irmaboard.baselines.svm.distance_cache import (
    DistanceCache,
    Metric,
    select_metric_name,
    split_into_blocks,
)
from irmaboard.baselines.svm.multiclass import MULTICLASS_STRATEGIES
from irmaboard.baselines.svm.options import SvmOptions
from irmaboard.evaluation.alignment import require_same_index
from irmaboard.evaluation.array_types import FloatArray


class MultiCueSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Support vector classifier with an exponential chi-squared kernel over one or more cues.

    A cue is a group of consecutive columns of `X`, such as one histogram. The kernel of one cue is
    ``exp(-gamma * d(x, y) / mean(d))``, with ``d(x, y) = sum((x - y)^2 / (x + y))`` and the mean
    taken over pairs of training samples.

    Parameters
    ----------
    C : float, default=100.0
        Penalty for margin violations. Must be positive.
    gamma : float, default=0.5
        Kernel coefficient, in units of the inverse mean distance. Must be positive.
    cue_sizes : sequence of int, default=None
        Number of columns of each cue, in order. If None, `X` is a single cue.
    cue_weights : sequence of float, default=None
        Non-negative weight of each cue, normalized to sum to 1. If None, weights are equal.
    integration : {"low", "mid", "high"}, default="low"
        How cues are combined: by concatenation, by a weighted sum of kernels, or by a weighted
        sum of the margins of one SVM per cue. "high" requires ``multiclass="one-vs-all"``.
    multiclass : {"one-vs-all", "one-vs-one"}, default="one-vs-all"
        Whether to train one binary SVM per class or one per pair of classes.
    kernel : {"auto", "chi2", "rbf"}, default="auto"
        "rbf" uses the squared Euclidean distance as ``d``. "auto" selects "rbf" for each cue
        that has a negative training value, and "chi2" for the others.
    n_jobs : int, default=None
        Number of threads. None means 1, -1 means all CPUs, and -2 all but one. The result does
        not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Class labels.
    metrics_ : list of Metric
        For each cue, the `name` of its kernel and its `mean` training distance.
    blocks_ : list of SampleBlock
        The training features, which prediction needs.
    models_ : list of tuple
        For each kernel: the weight of its scores, the kernel, and its binary SVMs.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names seen during `fit`. Defined only if they are all strings.

    Notes
    -----
    `fit` allocates a float32 kernel matrix of shape (n_samples, n_samples).

    References
    ----------
    .. [1] B. Caputo, "Medical image annotation", sections 1.2 and 1.5.2.
    """

    def __init__(
        self,
        *,
        C: float = SvmOptions.c,
        gamma: float = SvmOptions.gamma,
        cue_sizes: Sequence[int] | None = None,
        cue_weights: Sequence[float] | None = None,
        integration: str = "low",
        multiclass: str = "one-vs-all",
        kernel: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.cue_sizes = cue_sizes
        self.cue_weights = cue_weights
        self.integration = integration
        self.multiclass = multiclass
        self.kernel = kernel
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the SVMs.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training features. They are copied and converted to float32.
        y : array-like of shape (n_samples,)
            Class labels. If `X` and `y` are pandas objects, their indexes must be equal.

        Returns
        -------
        self : MultiCueSVC
            The fitted estimator.
        """
        require_same_index(X=X, y=y)
        features, labels = validate_data(self, X, y, dtype=np.float32, order="C", copy=True)
        check_classification_targets(labels)
        self._check_parameters()
        self.classes_, class_indices = np.unique(labels, return_inverse=True)
        cues = self._split_cues(features)
        metric_names = [
            select_metric_name(cue) if self.kernel == "auto" else self.kernel for cue in cues
        ]
        _require_non_negative(cues, metric_names)
        self.metrics_ = [
            Metric.from_features(name, cue) for name, cue in zip(metric_names, cues, strict=True)
        ]
        self.blocks_ = split_into_blocks(cues)

        context = RunContext(thread_count=resolve_n_jobs(self.n_jobs))
        train_indices = np.arange(len(class_indices))
        distances, strategy = (
            DistanceCache(self.metrics_, context),
            MULTICLASS_STRATEGIES[self.multiclass],
        )
        weights = [1.0] * len(cues) if self.cue_weights is None else self.cue_weights
        self.models_ = []
        for weight, kernel in build_weighted_kernels(self.integration, self.gamma, weights):
            matrix = kernel.compute_matrix(distances, self.blocks_, self.blocks_, context)
            machines = strategy.train_machines(
                matrix, train_indices, class_indices, self.C, context
            )
            self.models_.append((weight, kernel, machines))
            del matrix  # Free it before the next one is allocated.
        return self

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Compute the class scores of `X`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input samples.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_classes) or (n_samples,)
            One-vs-all margins, or one-vs-one vote counts. With two classes the shape is
            (n_samples,), and a positive score predicts ``classes_[1]``.
        """
        scores = np.concatenate(list(self._generate_scores(X)))
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the class with the highest score.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Input samples.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Elements of `classes_`.
        """
        best_indices = np.concatenate(
            [scores.argmax(axis=1) for scores in self._generate_scores(X)]
        )
        labels: NDArray[Any] = self.classes_[best_indices]
        return labels

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the accuracy of `predict`. Pandas arguments must have equal indexes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Test samples.
        y : array-like of shape (n_samples,)
            True labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Sample weights.

        Returns
        -------
        accuracy : float
            Weighted fraction of correct predictions.
        """
        require_same_index(X=X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))

    def _generate_scores(self, X: ArrayLike) -> Iterator[FloatArray]:
        """Yield the class scores of consecutive blocks of `X`."""
        check_is_fitted(self)
        cues = self._split_cues(validate_data(self, X, dtype=np.float32, order="C", reset=False))
        _require_non_negative(cues, [metric.name for metric in self.metrics_])
        context = RunContext(thread_count=resolve_n_jobs(self.n_jobs))
        distances = DistanceCache(self.metrics_, context)
        for block in split_into_blocks(cues):
            scores = np.zeros((len(block.cues[0]), len(self.classes_)))
            for weight, kernel, machines in self.models_:
                matrix = kernel.compute_matrix(
                    distances, self.blocks_, [replace(block, start=0)], context
                )
                scores += weight * machines.compute_scores(matrix, np.arange(len(scores)))
            yield scores

    def _split_cues(self, features: FeatureArray) -> list[FeatureArray]:
        if self.cue_sizes is None:
            return [features]
        return list(np.hsplit(features, np.cumsum(self.cue_sizes)[:-1]))

    def _check_parameters(self) -> None:
        choices = {
            "integration": ("low", "mid", "high"),
            "multiclass": tuple(MULTICLASS_STRATEGIES),
            "kernel": ("auto", "chi2", "rbf"),
        }
        for name, allowed_values in choices.items():
            if (value := getattr(self, name)) not in allowed_values:
                raise ValueError(f"{name} must be one of {allowed_values}, not {value!r}.")
        if not (0 < self.C < math.inf and 0 < self.gamma < math.inf):
            raise ValueError(f"C and gamma must be positive, not {self.C} and {self.gamma}.")
        if self.integration == "high" and self.multiclass != "one-vs-all":
            raise ValueError(
                f"integration='high' requires multiclass='one-vs-all', not {self.multiclass!r}."
            )
        sizes = [self.n_features_in_] if self.cue_sizes is None else self.cue_sizes
        if sum(sizes) != self.n_features_in_ or min(sizes) < 1:
            raise ValueError(
                f"cue_sizes must be positive and sum to {self.n_features_in_}, the number of "
                f"features, not {self.cue_sizes!r}."
            )
        weights = self.cue_weights
        if weights is not None and not (
            len(weights) == len(sizes) and min(weights) >= 0 and sum(weights) > 0
        ):
            raise ValueError(
                f"cue_weights must be {len(sizes)} non-negative weights with a positive sum, "
                f"not {weights!r}."
            )


def _require_non_negative(cues: list[FeatureArray], metric_names: list[str]) -> None:
    for cue, metric_name in zip(cues, metric_names, strict=True):
        if metric_name == "chi2" and select_metric_name(cue) != metric_name:
            raise ValueError(
                "X has negative values, which the chi-squared kernel does not accept. "
                "Use kernel='rbf'."
            )
