"""Projection of each cue on its principal components, to embed images in one small space."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.core.memory import PROJECTION_SAMPLE_SIZE
from irmaboard.baselines.fusion.tiles import generate_slices
from irmaboard.evaluation.array_types import IntArray

_BATCH_SIZE = 4096


@dataclass(frozen=True, eq=False)
class Projection:
    """An affine map under which training images have a mean squared distance of 1.

    `scale_distances` changes that mean.
    """

    #: Whether to take the square root of the features first. For histograms this gives the
    #: Hellinger distance, which did about as well as chi-squared in validation and needs only a
    #: matrix product.
    use_sqrt: bool
    mean: FeatureArray
    #: Shape (n_features, n_components).
    components: FeatureArray

    @classmethod
    def fit(
        cls, train: FeatureArray, max_components: int, *, use_sqrt: bool, standardize: bool = False
    ) -> Projection:
        """Fit at most `max_components` principal components on a sample of `train`.

        `use_sqrt` takes the square root of the features first, and `standardize` scales each
        feature to unit variance.
        """
        stride = -(-len(train) // PROJECTION_SAMPLE_SIZE)
        sample = _apply_sqrt(train[::stride], use_sqrt).astype(float)
        mean, std = sample.mean(axis=0), sample.std(axis=0)
        scales = std if standardize else np.full_like(std, std.max())
        scales = np.where(scales > 0, scales, 1)
        centered = ((sample - mean) / scales).astype(np.float32)
        if train.shape[1] <= max_components:
            components = np.eye(train.shape[1])
        else:
            component_count = min(max_components, len(sample))
            components = randomized_svd(centered, component_count, n_iter=3, random_state=0)[2].T
        projection = cls(
            use_sqrt, mean.astype(np.float32), (components / scales[:, None]).astype(np.float32)
        )
        return projection._normalize_distances(centered @ components)

    def __call__(self, values: FeatureArray) -> FeatureArray:
        points = np.empty((len(values), self.components.shape[1]), np.float32)
        for rows in generate_slices(len(values), step=_BATCH_SIZE):
            points[rows] = (_apply_sqrt(values[rows], self.use_sqrt) - self.mean) @ self.components
        return points

    def scale_distances(self, weight: float) -> Projection:
        """Return a copy whose squared distances are multiplied by `weight`."""
        return replace(self, components=self.components * np.float32(np.sqrt(weight)))

    def whiten_within_class(self, train: FeatureArray, classes: IntArray) -> Projection:
        """Return a copy that is shrunk along the directions of within-class variance.

        It goes halfway to whitening them, and less far if `train` has too few rows to estimate
        them.
        """
        points = self(train)
        residuals = subtract_class_means(points, classes).astype(float)
        variances, directions = np.linalg.eigh(residuals.T @ residuals)
        if variances[-1] <= 0:
            return self
        shrinkage = 10 * points.shape[1] / len(points)
        scales = (variances / variances.mean() + shrinkage) ** -0.25
        whitening = (directions * scales).astype(np.float32)
        projection = replace(self, components=self.components @ whitening)
        return projection._normalize_distances(points @ whitening)

    def _normalize_distances(self, points: FeatureArray) -> Projection:
        """Return a copy scaled so that `points`, its output, have a mean squared distance of 1."""
        return self.scale_distances(1 / (2 * float(points.var(axis=0).sum()) or 1))


def embed_features(
    projections: Mapping[str, Projection], cues: Mapping[str, FeatureArray]
) -> FeatureArray:
    """Return the projected features of all cues in `projections`, side by side."""
    return np.hstack([project(cues[name]) for name, project in projections.items()])


def subtract_class_means(points: FeatureArray, classes: IntArray) -> FeatureArray:
    """Return each of `points` minus the mean of its class."""
    sums = np.zeros((classes.max() + 1, points.shape[1]), np.float32)
    np.add.at(sums, classes, points)
    means = (sums / np.bincount(classes)[:, None]).astype(np.float32)
    return np.asarray(points - means[classes], np.float32)


def compute_squared_distances(x: FeatureArray, y: FeatureArray) -> FeatureArray:
    """Return the squared Euclidean distances between the rows of `x` and of `y`.

    They come from a matrix product, which is accurate enough for centered points.
    """
    distances = x @ (y.T * np.float32(-2))
    distances += np.einsum("ij,ij->i", x, x)[:, None]
    distances += np.einsum("ij,ij->i", y, y)
    return np.maximum(distances, 0, out=distances)


def _apply_sqrt(values: FeatureArray, use_sqrt: bool) -> FeatureArray:
    return np.sqrt(np.maximum(values, 0)) if use_sqrt else values
