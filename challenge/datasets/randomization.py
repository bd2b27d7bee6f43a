"""The secret random choices of a blind challenge: the public/private split and the image ids."""

import secrets
from collections.abc import Container, Mapping, Sequence

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, FloatArray, IntArray
from irmaboard.evaluation.class_membership import ClassMembership
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import normalize_token
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.schemes.multilabel import split_label_set

_MIN_RANDOM_ID = 100_000_000


def assign_groups(
    identities: Sequence[str], patients: Sequence[str], cases: Sequence[str] = ()
) -> list[int]:
    """Return a group number per image, equal for copies, and for one patient's or case's images.

    `patients` and `cases` may be empty. `patients` has "" for an image whose patient is not known.
    """
    copies = Labels.from_strings(identities)
    parents = list(range(len(copies.vocabulary)))

    def find_root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for keys in (map(normalize_token, patients), cases):
        first_nodes: dict[str, int] = {}
        for node, key in zip(copies.index.tolist(), keys, strict=False):
            if key:
                parents[find_root(node)] = find_root(first_nodes.setdefault(key, node))
    group_numbers: dict[int, int] = {}
    return [
        group_numbers.setdefault(find_root(node), len(group_numbers))
        for node in copies.index.tolist()
    ]


def sample_public_mask(
    truth: Mapping[str, Labels],
    groups: Sequence[int],
    public_fraction: float,
    *,
    multilabel_names: Container[str] = (),
    weights: FloatArray | None = None,
) -> BoolArray:
    """Return a mask over the images that marks a random `public_fraction` of the `groups`.

    The sample is stratified by the labels of the scheme in `truth` that has the most labels. A
    group has the class of its first image or, in a scheme of `multilabel_names`, the label set with
    its rarest class. Groups whose `weights` are all 0 are a stratum of their own. Raises InputError
    if one side could be left without a scored image.
    """
    rng = np.random.default_rng(secrets.randbits(128))
    name, labels = max(truth.items(), key=lambda item: len(item[1].count_labels()))
    _, first_indexes, group_indexes = np.unique(groups, return_index=True, return_inverse=True)
    group_count = len(first_indexes)
    is_scored = np.bincount(group_indexes, weights) > 0
    scored_count = int(is_scored.sum())
    if 0 < public_fraction < 1 and min(public_fraction, 1 - public_fraction) * scored_count < 1:
        raise InputError.from_message(
            f"With {scored_count} images or patients, a public share of "
            f"{public_fraction:.0%} could leave one side empty. Add test images, or change the "
            "share.",
            code="too_few_images_for_split",
        )
    if name in multilabel_names:
        strata = np.full(group_count, len(labels.vocabulary))
        np.minimum.at(strata, group_indexes, _rank_label_sets(labels, rng)[labels.index])
    else:
        strata = rng.permutation(len(labels.vocabulary))[labels.index[first_indexes]]
    order = np.lexsort((rng.random(group_count), strata, is_scored))
    # Systematic sampling: every (1 / public_fraction)th group in `order`, from a random offset.
    cumulative_counts = np.floor(rng.random() + public_fraction * np.arange(group_count + 1))
    is_public = np.zeros(group_count, bool)
    is_public[order] = np.diff(cumulative_counts) > 0
    return is_public[group_indexes]


def _rank_label_sets(label_sets: Labels, rng: np.random.Generator) -> IntArray:
    """Return the rank of each set of the vocabulary when sorted by its classes, rarest first.

    The images of the rarest class are then consecutive, and those of the nth rarest form at most
    2 ** (n - 1) runs. Systematic sampling is off by less than one image in each run.
    """
    counts = ClassMembership(label_sets, is_multilabel=True).count_images()
    class_keys = {name: (count, rng.random()) for name, count in counts.items()}
    last_key = (len(label_sets) + 1, 0.0)
    set_keys = [
        [*sorted(class_keys.get(name, last_key) for name in split_label_set(label_set)), last_key]
        for label_set in label_sets.vocabulary
    ]
    return np.argsort(sorted(range(len(set_keys)), key=set_keys.__getitem__))


def replace_case_ids(cases: Sequence[str], image_ids: Sequence[str]) -> list[str]:
    """Return `cases` with a random id for each case, which is none of `image_ids`."""
    column, reserved_ids = Labels.from_strings(cases), set(image_ids)
    candidates = generate_random_ids(len(column.vocabulary) + len(reserved_ids)) if cases else []
    case_ids = [case_id for case_id in candidates if case_id not in reserved_ids]
    return [case_ids[index] for index in column.index.tolist()]


def generate_random_ids(count: int) -> list[str]:
    """Return `count` distinct random ids of nine digits.

    They replace source ids, because consecutive source ids often have the same class.
    """
    return list(
        map(str, secrets.SystemRandom().sample(range(_MIN_RANDOM_ID, 10 * _MIN_RANDOM_ID), count))
    )
