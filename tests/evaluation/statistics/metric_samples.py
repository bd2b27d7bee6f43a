"""Synthetic truth and runs for the statistics of any metric."""

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import RankingConfig, ScoringConfig, ScoringRules
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.resampling import resample_columns

CLASSES = ("a", "b", "c")
SCHEME = FlatScheme("class", CLASSES)


def build_rules(*metrics, **ranking):
    config = ScoringConfig(metrics={"class": list(metrics)}, ranking=RankingConfig(**ranking))
    return ScoringRules([SCHEME], config)


def sample_truth(row_count=300):
    return Labels(CLASSES, np.random.default_rng(0).integers(len(CLASSES), size=row_count))


def sample_scores(truth, quality, seed):
    """Return probabilities whose logit for the true class is higher by `quality`."""
    logits = np.random.default_rng([1, seed]).normal(size=(len(truth), len(CLASSES)))
    odds = np.exp(logits + quality * np.eye(len(CLASSES))[truth.index])
    return ClassScores(CLASSES, odds / odds.sum(axis=1, keepdims=True))


def sample_labels(truth, quality, seed):
    return Labels(CLASSES, sample_scores(truth, quality, seed).values.argmax(axis=1))


def estimate_columns(rules, truth, predictions, *, weights=None, groups=None):
    return resample_columns(rules, {"class": truth}, {"class": predictions}, weights, groups, 0)
