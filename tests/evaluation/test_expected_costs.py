"""The expected costs along the tree, compared with the full matrix of classes x candidates."""

import numpy as np
import pytest

from irmaboard.evaluation.decision import format_label, predict_from_probabilities
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.error_count import compute_axis_errors
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.descriptions import split_label
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme


def predict_by_cost_matrix(scheme: Scheme, labels: list[str], probabilities) -> list[str]:
    classes = tuple(sorted(set(labels) - {scheme.clutter}))
    merged = probabilities @ np.equal.outer(labels, classes) + np.finfo(float).tiny
    merged /= merged.sum(axis=1, keepdims=True)
    axes, choices = range(len(scheme.axes)), []
    for axis in axes:
        paths = [tuple(split_label(scheme, label)[axis]) for label in classes]
        candidates = sorted(
            {path[:depth] for path in paths for depth in range(len(path) + 1)},
            key=lambda prefix: (len(prefix), prefix),
            reverse=scheme.flat or isinstance(scheme, CodeScheme),
        )
        candidate_labels = [
            format_label(scheme, [path if i == axis else () for i in axes]) for path in candidates
        ]
        true_indices, predicted_indices = np.indices((len(classes), len(candidate_labels))).reshape(
            2, -1
        )
        errors = compute_axis_errors(
            scheme,
            Labels(classes, true_indices),
            Labels(tuple(candidate_labels), predicted_indices),
        )
        costs = merged @ errors[:, axis].reshape(len(classes), -1)
        is_best = costs <= costs.min(axis=1, keepdims=True) + 1e-9
        choices.append([candidates[i] for i in is_best.argmax(axis=1)])
    return [format_label(scheme, paths) for paths in zip(*choices, strict=True)]


def draw_flat_classes(rng: np.random.Generator) -> tuple[Scheme, list[str]]:
    names = [f"c{i}" for i in range(rng.integers(1, 12))]
    return FlatScheme("flat", names, clutter="-"), names


def draw_tree_classes(rng: np.random.Generator) -> tuple[Scheme, list[str]]:
    """Return a tree of uneven depth whose inner nodes are classes too."""
    paths = ["/".join(rng.choice(list("ab0"), rng.integers(1, 6))) for _ in range(12)]
    scheme = TreeScheme("tree", paths, clutter="-")
    return scheme, list(scheme.classes)


def draw_code_classes(rng: np.random.Generator) -> tuple[Scheme, list[str]]:
    scheme = build_irma_schemes()[3]

    def draw_part(axis) -> str:
        part = ""
        for _ in range(axis.length):
            part += rng.choice(list(axis.children.get(part, "0")[:3]))
        return part

    return scheme, ["-".join(map(draw_part, scheme.table.axes)) for _ in range(20)]


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("draw_classes", [draw_flat_classes, draw_tree_classes, draw_code_classes])
def test_labels_and_tie_breaks_match_the_cost_matrix(draw_classes, seed):
    rng = np.random.default_rng(seed)
    scheme, classes = draw_classes(rng)
    labels = [*rng.choice(classes, len(classes) + 2).tolist(), scheme.clutter]
    uniform = np.full(len(labels), 1 / len(labels))
    probabilities = np.vstack(
        [
            *(rng.dirichlet([alpha] * len(labels), 60) for alpha in (0.05, 0.5, 5)),
            # Exact halves, thirds and quarters give ties.
            *(rng.multinomial(n, uniform, 60) / n for n in (2, 3, 4)),
            np.eye(len(labels)),
            uniform,
        ]
    )
    expected = predict_by_cost_matrix(scheme, labels, probabilities)
    assert predict_from_probabilities(scheme, labels, probabilities).labels.tolist() == expected


def test_blocks_are_concatenated_in_order():
    names = [f"c{i}" for i in range(700)]
    probabilities = np.random.default_rng(0).dirichlet([0.002] * 700, 1000)
    predictions = predict_from_probabilities(FlatScheme("flat", names), names, probabilities)
    top_classes, confidence = np.array(names)[probabilities.argmax(1)], probabilities.max(1)
    assert predictions.top_class.tolist() == top_classes.tolist()
    assert predictions.labels.tolist() == np.where(confidence >= 0.5, top_classes, "*").tolist()
    np.testing.assert_allclose(predictions.confidence, confidence)
