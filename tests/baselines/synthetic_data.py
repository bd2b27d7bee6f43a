"""Small synthetic datasets, and a context that records what an algorithm does."""

import hashlib
from collections import Counter
from dataclasses import replace

import numpy as np

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import FeatureDataset
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.irma import build_irma_schemes

CODES = (
    "1121-127-700-500",
    "1121-127-700-400",
    "1123-211-500-000",
    "1121-230-961-700",
    "1121-120-942-700",
)


def generate_histograms(classes, width=24, seed=0, noise=0.25):
    """Return one row per element of `classes`: its class's pattern with noise, summing to 1."""
    patterns = np.random.default_rng(width).gamma(1, size=(16, width))
    values = patterns[classes] * np.random.default_rng(seed).lognormal(
        0, noise, (len(classes), width)
    )
    return (values / values.sum(axis=1, keepdims=True)).astype(np.float32)


def build_irma_labels(classes):
    """Return labels by scheme. 2005 merges classes 0 and 1; class 4 is clutter except in 2008."""
    columns = {
        "2005": ("1", "1", "2", "3", "C"),
        "2006": ("9", "4", "7", "2", "C"),
        "2007": (*CODES[:4], "C"),
        "2008": CODES,
    }
    return {
        year: Labels.from_strings([names[k] for k in classes]) for year, names in columns.items()
    }


def build_irma_dataset(sizes=(14, 12, 12, 11, 3), noise=0.25):
    """Return a dataset with two cues and the class `sizes`, and the labels of its 20 test images.

    Each training image of class 4 has two virtual examples.
    """
    train = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    test = np.arange(20) % len(sizes)
    virtual_origin = np.repeat(np.flatnonzero(train == 4), 2)

    def generate_cues(classes, seed):
        widths = {"modsift": 24, "lbp": 37}
        return {
            cue: generate_histograms(classes, width, seed, noise) for cue, width in widths.items()
        }

    dataset = FeatureDataset(
        build_irma_schemes(),
        build_irma_labels(train),
        generate_cues(train, 1),
        generate_cues(test, 2),
        len(test),
        generate_cues(train[virtual_origin], 3),
        virtual_origin,
    )
    return dataset, build_irma_labels(test)


def select_scheme(dataset, name):
    return replace(dataset, schemes=[scheme for scheme in dataset.schemes if scheme.name == name])


def to_label_lists(run):
    return {name: labels.tolist() for name, labels in run.items()}


class CancelledError(Exception):
    pass


class RecordingContext(RunContext):
    """Records stages and progress, and caches arrays in the dictionary `store`.

    `stages` has a (name, step count, reported steps) tuple per stage, and `computed` counts cache
    misses by the first element of their key. Reporting progress in the stage named `cancel_in`
    raises CancelledError.
    """

    def __init__(self, store=None, *, cancel_in=None, **settings):
        super().__init__(**settings)
        self.store, self.cancel_in = {} if store is None else store, cancel_in
        self.stages, self.computed = [], Counter()

    def start_stage(self, name, step_count):
        self.stages.append((name, step_count, []))

    def report_progress(self, step_count=1):
        name, _, reported_steps = self.stages[-1]
        if name == self.cancel_in:
            raise CancelledError
        reported_steps.append(step_count)

    def get_or_compute(self, key, compute):
        assert all(isinstance(part, str | int | float | np.ndarray) for part in key)
        parts = [part.tolist() if isinstance(part, np.ndarray) else part for part in key]
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()
        if digest not in self.store:
            array = compute().copy()
            array.flags.writeable = False
            self.store[digest] = array
            self.computed[key[0]] += 1
        return self.store[digest]
