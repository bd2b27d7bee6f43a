"""Detection of the images that a challenge shares with the site's other challenges.

Hosted images are the same if their pixels are. Otherwise their ids must match, and the labels must
show that the two datasets are related, because unrelated ones often both number images from 1.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import numpy as np
from django.db.models import F

from irmaboard.challenge.datasets.image_keys import KeyArray, find_key_indexes, unpack_keys
from irmaboard.challenge.datasets.label_agreement import (
    has_agreeing_class,
    has_equal_labels,
    list_agreeing_schemes,
)
from irmaboard.challenge.datasets.models import Dataset, ImageKeys, Truth
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.evaluation.array_types import BoolArray, IntArray
from irmaboard.evaluation.labels import Labels, unpack_labels


@dataclass(frozen=True, eq=False)
class KeyedSet:
    """The test set of `phase` or, if `phase` is None, the training set of `challenge`."""

    challenge: Challenge
    phase: Phase | None
    organizer_ids: frozenset[int]
    pixel_keys: KeyArray
    source_keys: KeyArray
    served_keys: KeyArray

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """The labels by scheme. Empty if the set was deleted concurrently."""
        if self.phase:
            truths = Truth.objects.filter(pk=str(self.phase.truth_id))
            packed = truths.values_list("labels", flat=True).first()
        else:
            datasets = Dataset.objects.filter(pk=str(self.challenge.dataset_id))
            packed = datasets.values_list("training_labels", flat=True).first()
        return unpack_labels(packed) if packed else {}

    @property
    def has_published_labels(self) -> bool:
        """Whether participants can download the labels."""
        return self.challenge.is_published and (
            self.phase is None or self.phase.labels_released_at is not None
        )

    @property
    def is_secret(self) -> bool:
        """Whether it is the test set of a blind phase that is not revealed."""
        return self.phase is not None and self.phase.is_blind and self.phase.revealed_at is None

    def match_images(self, other: KeyedSet) -> IntArray:
        """Return the index in `other` of each image, or -1."""
        if self.is_comparable_by_pixels(other):
            return find_key_indexes(self.pixel_keys, other.pixel_keys)
        # The source ids of an exported challenge are the served ids of the original.
        indexes = find_key_indexes(self.source_keys, other.source_keys)
        if len(other.served_keys):
            indexes = np.maximum(indexes, find_key_indexes(self.source_keys, other.served_keys))
        if len(self.served_keys):
            indexes = np.maximum(indexes, find_key_indexes(self.served_keys, other.source_keys))
        return indexes

    def is_comparable_by_pixels(self, other: KeyedSet) -> bool:
        return bool(len(self.pixel_keys) and len(other.pixel_keys))


@dataclass(frozen=True, eq=False)
class Overlap:
    """The images that `local` shares with `other`, a set of another challenge."""

    local: KeyedSet
    other: KeyedSet
    #: For each image of `local`, its index in `other`, or -1.
    other_indexes: IntArray

    @property
    def mask(self) -> BoolArray:
        """Which images of `local` are also in `other`."""
        return self.other_indexes >= 0

    @property
    def has_same_organizers(self) -> bool:
        return self.local.organizer_ids == self.other.organizer_ids

    @property
    def is_accessible(self) -> bool:
        """Whether every organizer of `local` organizes `other` too, and so may know about it."""
        return self.local.organizer_ids <= self.other.organizer_ids

    @cached_property
    def agreeing_schemes(self) -> list[str]:
        """The schemes of `local` that agree with a scheme of `other` on the shared images."""
        return list_agreeing_schemes(self.local.labels, self.other.labels, self.other_indexes)

    @property
    def has_related_labels(self) -> bool:
        """Whether the labels show that the two sets come from one dataset.

        Partial agreement with a test set counts only if its labels are no secret from `local`.
        """
        other = self.other
        is_readable = other.phase is None or other.has_published_labels or self.is_accessible
        if is_readable and has_agreeing_class(self.local.labels, other.labels, self.other_indexes):
            return True
        return self.contains_other_truth

    @cached_property
    def contains_other_truth(self) -> bool:
        """Whether `local` has every image of the test set `other`, with exactly its labels.

        A partial or approximate match would let an organizer probe another's secret labels.
        """
        matched_count = len(np.unique(self.other_indexes[self.mask]))
        keys = self.other.pixel_keys
        if not self.local.is_comparable_by_pixels(self.other):
            keys = self.other.source_keys
        if self.other.phase is None or matched_count < len(np.unique(keys)):
            return False
        truths = Truth.objects.filter(test_set=self.other.phase.test_set_id)
        return any(
            has_equal_labels(self.local.labels, unpack_labels(packed), self.other_indexes)
            for packed in truths.values_list("labels", flat=True)
        )


def find_overlaps(challenge: Challenge) -> list[Overlap]:
    """Return the overlaps of `challenge` with all other challenges, including drafts.

    Overlaps between two training sets are omitted.
    """
    sets_by_challenge = _load_keyed_sets()
    local_sets = sets_by_challenge.pop(challenge.pk, [])
    overlaps = []
    for other_sets in sets_by_challenge.values():
        if candidates := list(_match_sets(local_sets, other_sets)):
            overlaps += _drop_coincidental_matches(candidates, local_sets[0], other_sets[0])
    return overlaps


def _match_sets(local_sets: list[KeyedSet], other_sets: list[KeyedSet]) -> Iterator[Overlap]:
    for local in local_sets:
        for other in other_sets:
            if local.phase or other.phase:
                overlap = Overlap(local, other, local.match_images(other))
                if overlap.mask.any():
                    yield overlap


def _drop_coincidental_matches(
    candidates: list[Overlap], local_training: KeyedSet, other_training: KeyedSet
) -> list[Overlap]:
    """Return the `candidates` of one challenge, without the id matches if it is unrelated."""
    pixel_matches = [
        overlap for overlap in candidates if overlap.local.is_comparable_by_pixels(overlap.other)
    ]
    if len(pixel_matches) == len(candidates):
        return candidates
    training = Overlap(local_training, other_training, local_training.match_images(other_training))
    is_related = any(overlap.has_related_labels for overlap in (training, *candidates))
    return candidates if is_related else pixel_matches


def _load_keyed_sets() -> dict[int, list[KeyedSet]]:
    """Return the sets of each challenge by its primary key, with the training set first.

    The result is empty if there are no two challenges to compare.
    """
    phases = (
        Phase.objects.exclude(challenge__dataset=None)
        .select_related("challenge")
        .defer("challenge__description", "challenge__terms")
        .annotate(training_set_id=F("challenge__dataset__training_set"))
    )
    owners: dict[UUID, tuple[Challenge, Phase | None]] = {}
    for phase in phases.order_by("pk"):
        owners.setdefault(phase.training_set_id, (phase.challenge, None))
        if phase.test_set_id:
            owners[phase.test_set_id] = (phase.challenge, phase)
    if len({challenge for challenge, _ in owners.values()}) < 2:
        return {}
    organizer_ids = defaultdict(set)
    for challenge_id, user_id in Challenge.objects.values_list("pk", "organizers"):
        if user_id is not None:
            organizer_ids[challenge_id].add(user_id)
    keys_by_set = {keys.pk: keys for keys in ImageKeys.objects.all()}
    sets_by_challenge = defaultdict(list)
    for image_set_id, (owner, owner_phase) in owners.items():
        # Another challenge's set may have been replaced since the previous query.
        if keys := keys_by_set.get(image_set_id):
            arrays = map(unpack_keys, (keys.pixels, keys.source_ids, keys.served_ids))
            keyed_set = KeyedSet(owner, owner_phase, frozenset(organizer_ids[owner.pk]), *arrays)
            sets_by_challenge[owner.pk].append(keyed_set)
    return sets_by_challenge
