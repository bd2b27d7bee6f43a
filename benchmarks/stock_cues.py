"""Reference implementations of the cues, built from OpenCV, scikit-image and scikit-learn."""

import cv2
import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.cues.base import GrayImage
from irmaboard.baselines.cues.lbp import OPERATOR_PAIRS

#: OpenCV's descriptor spans six times the keypoint size, so this matches `ModSift`'s 48 px patch.
KEYPOINT_SIZE = 8.0


def compute_uniform_patterns(image: GrayImage, point_count: int, radius: int) -> np.ndarray:
    codes = local_binary_pattern(image, point_count, radius, "uniform")  # type: ignore[no-untyped-call]
    return np.asarray(codes, int)


def extract_lbp(image: GrayImage) -> FeatureArray:
    """Return the histograms of the `Lbp` cue, computed from scikit-image's codes."""
    height, width = image.shape
    top, bottom = slice(height // 2), slice(height // 2, None)
    left, right = slice(width // 2), slice(width // 2, None)
    center = tuple(slice(side // 4, side - side // 4) for side in image.shape)
    joint_codes = []
    for first, second in OPERATOR_PAIRS:
        first_codes, second_codes = (
            compute_uniform_patterns(image, *operator) for operator in (first, second)
        )
        joint_codes.append(
            (first_codes * (second[0] + 2) + second_codes, (first[0] + 2) * (second[0] + 2))
        )
    return _normalize_histogram(
        np.concatenate(
            [
                np.bincount(codes[region].ravel(), minlength=bin_count)
                for region in ((top, left), (top, right), (bottom, left), (bottom, right), center)
                for codes, bin_count in joint_codes
            ]
        )
    )


def compute_upright_sift(
    image: GrayImage, points: np.ndarray, size: float = KEYPOINT_SIZE
) -> FeatureArray:
    """Return OpenCV's descriptors at the (row, column) `points`, of shape (n_points, 128)."""
    keypoints = [cv2.KeyPoint(x, y, size, 0) for y, x in points.tolist()]
    return np.asarray(cv2.SIFT.create().compute(image, keypoints)[1], np.float32)


def sample_modsift_descriptors(
    image: GrayImage, rng: np.random.Generator, size: float = KEYPOINT_SIZE
) -> FeatureArray:
    """Return the 30 descriptors that one training image contributes to `fit_vocabulary`."""
    return compute_upright_sift(image, rng.random((30, 2)) * image.shape, size)


def fit_vocabulary(samples: FeatureArray, word_count: int = 500, seed: int = 0) -> KMeans:
    return KMeans(word_count, n_init=1, random_state=seed).fit(samples)


def extract_modsift(
    image: GrayImage, words: KMeans, rng: np.random.Generator, size: float = KEYPOINT_SIZE
) -> FeatureArray:
    """Return word histograms of the quadrants, with 1,500 points each, and of the center."""
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    relative_points = ((corners[:, None] + rng.random((4, 1500, 2))) / 2).reshape(-1, 2)
    word_indices = words.predict(compute_upright_sift(image, relative_points * image.shape, size))
    regions = [
        *np.split(word_indices, 4),
        word_indices[(abs(relative_points - 0.5) < 0.25).all(axis=1)],
    ]
    return _normalize_histogram(
        np.concatenate([np.bincount(region, minlength=words.n_clusters) for region in regions])
    )


def compute_sift_descriptors(image: GrayImage) -> FeatureArray:
    """Return OpenCV's descriptors at the keypoints that it detects with its default settings."""
    descriptors = cv2.SIFT.create().detectAndCompute(image, None)[1]
    return (
        np.zeros((0, 128), np.float32)
        if descriptors is None
        else np.asarray(descriptors, np.float32)
    )


def extract_sift(image: GrayImage, words: KMeans) -> FeatureArray:
    """Return the word histogram of the detected keypoints."""
    descriptors = compute_sift_descriptors(image)
    word_indices = words.predict(descriptors) if len(descriptors) else np.zeros(0, int)
    return _normalize_histogram(np.bincount(word_indices, minlength=words.n_clusters))


def _normalize_histogram(counts: np.ndarray) -> FeatureArray:
    return np.asarray(counts / max(counts.sum(), 1), np.float32)
