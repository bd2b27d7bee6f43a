"""Tasks of any shape, with a features table of noisy class centers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.baselines.pipeline.task import Task
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme


@dataclass(frozen=True)
class ImageNames:
    """The images of a task that has only a features table."""

    names: Sequence[str]
    digest: str = ""

    def read(self, index: int) -> bytes:
        raise LookupError(f"Image {self.names[index]} has features but no pixels.")


def build_task(
    class_count: int,
    train_count: int,
    test_count: int,
    *,
    width: int = 8,
    noise: float = 0.5,
    is_tree: bool = False,
) -> Task:
    """Return a task with one scheme, which is flat or a tree of depth 3.

    Half of the training images are spread evenly over the classes, and the others in proportion
    to 1 / rank. `noise` is the deviation within a class; that of the class centers is 1.
    """
    rng = np.random.default_rng(0)
    priors = 1 / np.arange(1, class_count + 1)
    classes = rng.choice(class_count, train_count + test_count, p=priors / priors.sum())
    classes[: train_count // 2] = np.arange(train_count // 2) % class_count
    table = noise * rng.standard_normal((len(classes), width), np.float32)
    table += rng.standard_normal((class_count, width), np.float32)[classes]
    names = tuple(f"a{k % 7}/b{k // 70}/c{k}" if is_tree else f"c{k}" for k in range(class_count))
    scheme = (TreeScheme if is_tree else FlatScheme)("label", names)
    ids = [f"image{i}" for i in range(len(classes))]
    train, test = ImageNames(ids[:train_count]), ImageNames(ids[train_count:])
    labels = {scheme.name: Labels(names, classes[:train_count])}
    return Task([scheme], labels, train, test, has_images=False, table=table)
