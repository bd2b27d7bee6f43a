"""The class distribution and the example images of the overview, from training labels only."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from statistics import median_low
from uuid import UUID

import numpy as np

from irmaboard.challenge.datasets.classes import LabelClass, SchemeClasses, load_scheme_classes
from irmaboard.challenge.datasets.selectors import load_training_set

#: The overview lists this many classes per scheme. The Classes page lists all.
MAX_LISTED_CLASSES = 12
_EXAMPLE_COUNT = 3
#: The width and height of the chart's `viewBox`, and so its maximum number of steps.
_CHART_SIZE = 200


@dataclass(frozen=True)
class ClassRow:
    """A listed class, with the fraction of the scheme's images that have it."""

    label_class: LabelClass
    fraction: float
    example_ids: list[str]


@dataclass(frozen=True)
class ClassSummary:
    """The distribution of the training images over the classes of one scheme."""

    listing: SchemeClasses
    #: The largest classes, in descending order of size.
    rows: list[ClassRow]
    #: The number of classes that have a training image.
    class_count: int
    max_count: int
    median_count: int
    min_count: int
    #: For a tree, the largest top-level nodes and their image counts.
    branches: list[tuple[str, int]]
    #: The SVG path of all class sizes in descending order. Empty if `rows` has every class.
    chart_path: str


@lru_cache(maxsize=32)
def load_class_summaries(dataset_id: UUID) -> list[ClassSummary]:
    """Return a summary of each scheme of the dataset in which a training image has a class."""
    images = load_training_set(dataset_id).images
    return [
        _summarize_scheme(listing, images.names if images.has_images else [])
        for listing in load_scheme_classes(dataset_id).values()
        if any(label_class.image_count for label_class in listing.classes.values())
    ]


def _summarize_scheme(listing: SchemeClasses, image_ids: list[str]) -> ClassSummary:
    classes = [label_class for label_class in listing.classes.values() if label_class.image_count]
    classes.sort(key=lambda label_class: -label_class.image_count)
    counts = [label_class.image_count for label_class in classes]
    rows = [
        ClassRow(
            label_class,
            label_class.image_count / listing.image_count,
            _select_examples(listing, label_class.label, image_ids),
        )
        for label_class in classes[:MAX_LISTED_CLASSES]
    ]
    return ClassSummary(
        listing=listing,
        rows=rows,
        class_count=len(counts),
        max_count=counts[0],
        median_count=median_low(counts),
        min_count=counts[-1],
        branches=_count_branches(listing, classes),
        chart_path=_build_chart_path(counts) if len(counts) > len(rows) else "",
    )


def _select_examples(listing: SchemeClasses, label: str, image_ids: list[str]) -> list[str]:
    """Return evenly spaced images of the class `label`, since adjacent ids are often similar."""
    if not image_ids:
        return []
    indexes = np.flatnonzero(listing.membership.match_class(label))
    chunks = np.array_split(indexes, min(_EXAMPLE_COUNT, len(indexes)))
    return [image_ids[chunk[len(chunk) // 2]] for chunk in chunks]


def _count_branches(listing: SchemeClasses, classes: list[LabelClass]) -> list[tuple[str, int]]:
    if listing.kind != "tree":
        return []
    counts = Counter[str]()
    for label_class in classes:
        root, separator, _ = label_class.label.partition("/")
        # A label set includes the ancestors of its nodes, so a root's own count is complete.
        if not (separator and listing.scheme.is_multilabel):
            counts[root] += label_class.image_count
    return counts.most_common(MAX_LISTED_CLASSES)


def _build_chart_path(counts: list[int]) -> str:
    """Return a filled step chart of the descending `counts`, with a linear scale from 0."""
    step_count = min(len(counts), _CHART_SIZE)
    steps = (
        f"V{_CHART_SIZE * (1 - counts[step * len(counts) // step_count] / counts[0]):.1f}"
        f"H{_CHART_SIZE * (step + 1) / step_count:.1f}"
        for step in range(step_count)
    )
    return f"M0 {_CHART_SIZE}{''.join(steps)}V{_CHART_SIZE}Z"
