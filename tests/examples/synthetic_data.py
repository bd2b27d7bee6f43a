"""Random truth and predictions for the challenges in examples/challenges."""

from dataclasses import dataclass, field

import numpy as np

from tests.helpers.findings import format_table

ROW_COUNT = 120


@dataclass(frozen=True)
class Example:
    """The data of one challenge, and a run in that challenge's own format."""

    truth: bytes
    #: One file's content, or {name: content}.
    run: bytes | dict[str, bytes]
    #: The run's values, as {scheme: {metric: value}}, computed without irmaboard.
    metrics: dict[str, dict[str, float]]
    #: None if it is the sum of each scheme's first metric.
    total: float | None = None
    #: The other files that the manifest names.
    files: dict[str, bytes] = field(default_factory=dict)


class DataGenerator:
    """Draws `ROW_COUNT` rows for `manifest`. Generators with different seeds share no id."""

    def __init__(self, manifest, seed):
        self.rng = np.random.default_rng(seed)
        self.numbers = np.arange(ROW_COUNT) + 1000 * seed
        self.classes = {scheme["name"]: scheme.get("classes") for scheme in manifest["schemes"]}

    def format_ids(self, pattern="{}", repeat=1):
        """Return an id per row. Each is repeated for `repeat` consecutive rows."""
        return np.array([pattern.format(number // repeat) for number in self.numbers])

    def draw_labels(self, class_count, size=ROW_COUNT):
        """Return class indexes, among which every class occurs."""
        others = self.rng.integers(class_count, size=size - class_count)
        return self.rng.permutation(np.r_[np.arange(class_count), others])

    def corrupt_labels(self, labels, class_count):
        replacements = self.rng.integers(class_count, size=len(labels))
        return np.where(self.rng.random(len(labels)) < 0.4, replacements, labels)

    def draw_label_sets(self, class_count):
        """Return an indicator matrix with a class in every row, and every class in some row."""
        return build_one_hot(self.draw_labels(class_count)) | self.draw_mask(class_count)

    def corrupt_label_sets(self, truth):
        retained = truth & (self.rng.random(truth.shape) < 0.7)
        return retained | build_one_hot(self.draw_labels(truth.shape[1]))

    def draw_mask(self, class_count):
        return self.rng.random((ROW_COUNT, class_count)) < 0.08

    def draw_scores(self, truth):
        """Return probabilities that correlate with the indicators `truth`, and that have ties."""
        logits = self.rng.standard_normal(truth.shape) + 2 * truth - 1.5
        return (1 / (1 + np.exp(-logits))).round(2)

    def draw_rankings(self, labels, class_count, length):
        """Return `length` class indexes per row, best first."""
        scores = self.rng.standard_normal((len(labels), class_count)) + 2 * build_one_hot(labels)
        return np.argsort(-scores)[:, :length]


def build_one_hot(labels):
    return np.eye(labels.max() + 1, dtype=int)[labels]


def format_columns(columns, *, header=True):
    """Return a CSV file with `columns`, as {name: a value per row}."""
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return format_table([list(columns), *rows] if header else rows)


def format_lines(*columns):
    """Return a file without a header, whose columns are separated by spaces."""
    return "".join(" ".join(map(str, row)) + "\n" for row in zip(*columns, strict=True)).encode()


def name_columns(names, matrix):
    return dict(zip(names, matrix.T, strict=True))


def join_label_sets(matrix, names, separator):
    return [separator.join(np.array(names, str)[row.astype(bool)]) for row in matrix]


def format_class_list(names):
    """Return the parent-child table of a flat scheme."""
    return format_table([["parent", "child"], *(["", name] for name in names)])
