"""Computes the runs of the demo's teams, by training stock classifiers on thumbnails."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

#: The scikit-learn classifier of each team, by the name of its method.
CLASSIFIERS: dict[str, Any] = {
    "k-NN": KNeighborsClassifier(5, weights="distance"),
    "extra trees": ExtraTreesClassifier(30, random_state=0),
    "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1),
    "naive Bayes": GaussianNB(var_smoothing=0.1),
    "decision tree": DecisionTreeClassifier(max_features=0.2, min_samples_leaf=3, random_state=0),
    "small forest": ExtraTreesClassifier(6, random_state=1),
}
#: The side of the thumbnails, in pixels, in a team's successive runs.
THUMBNAIL_SIZES = (6, 16)

type Thumbnails = dict[int, NDArray[np.float32]]


def load_thumbnails(image_directory: Path, image_ids: Sequence[str]) -> Thumbnails:
    """Return the standardized pixels by thumbnail size, each of shape (images, size ** 2)."""
    rows: dict[int, list[NDArray[Any]]] = {size: [] for size in THUMBNAIL_SIZES}
    for image_id in image_ids:
        data = np.fromfile(image_directory / f"{image_id}.png", np.uint8)
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE), np.float32)
        for size, thumbnails in rows.items():
            pixels = cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA).ravel()
            thumbnails.append((pixels - pixels.mean()) / pixels.std())
    return {size: np.array(thumbnails) for size, thumbnails in rows.items()}


class TrainingData:
    """The training table `labels_path` and the thumbnails of its images in `image_directory`."""

    def __init__(self, labels_path: Path, image_directory: Path, *, is_multilabel: bool) -> None:
        lines = labels_path.read_text("ascii").splitlines()
        self._header, *rows = csv.reader(lines, delimiter="," if is_multilabel else ";")
        self._labels = np.array([row[1:] for row in rows])
        self._thumbnails = load_thumbnails(image_directory, [row[0] for row in rows])
        self._is_multilabel = is_multilabel

    def compute_run(
        self, method: str, size: int, test_ids: Sequence[str], test_thumbnails: Thumbnails
    ) -> bytes:
        """Train `CLASSIFIERS[method]` on thumbnails of `size`, and return its run file."""
        predict = self._predict_probabilities if self._is_multilabel else self._predict_codes
        cells = predict(clone(CLASSIFIERS[method]), self._thumbnails[size], test_thumbnails[size])
        rows = [self._header, *([name, *row] for name, row in zip(test_ids, cells, strict=True))]
        return "".join(",".join(row) + "\n" for row in rows).encode()

    def _predict_probabilities(
        self, classifier: Any, train: NDArray[np.float32], test: NDArray[np.float32]
    ) -> NDArray[np.str_]:
        """Return the probability of each finding, from one binary classifier per finding."""
        columns = [
            classifier.fit(train, flags == "1").predict_proba(test)[:, 1]
            for flags in self._labels.T
        ]
        return np.strings.mod("%.5f", np.column_stack(columns))

    def _predict_codes(
        self, classifier: Any, train: NDArray[np.float32], test: NDArray[np.float32]
    ) -> NDArray[np.str_]:
        """Predict one row of labels per image. A label that is clutter becomes the wildcard."""
        label_rows, classes = np.unique(self._labels, axis=0, return_inverse=True)
        predictions = label_rows[classifier.fit(train, classes).predict(test)]
        return np.where(predictions == r"\N", "*", predictions)
