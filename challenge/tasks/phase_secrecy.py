"""Checks that a phase does not disclose images that are private in another phase.

Each `require_*` function checks the other phases of the same challenge, and then calls
`site_secrecy` for the other challenges. All must run under the challenge's lock.
"""

from datetime import datetime
from functools import lru_cache
from itertools import compress

import numpy as np

from irmaboard.challenge.datasets.ground_truth import load_origins, load_public_mask
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.site_secrecy import (
    is_secret_on_site,
    require_releasable_on_site,
    require_revealable_on_site,
    require_scorable_on_site,
)
from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.id_paths import find_possible_matches
from irmaboard.evaluation.problems import InputError, join_words, quote_value

_MAX_EXAMPLE_IDS = 5


def require_scorable(phase: Phase, *, is_extension: bool = False) -> None:
    """Raise InputError if `phase` and another phase disclose each other's private images.

    `is_extension` means that the closed `phase` is about to reopen for one team.
    """
    for other_phase in _list_other_phases(phase):
        _reject_disclosure(phase, load_public_mask(phase.split_id), other_phase, "score publicly")
        is_disclosed = other_phase.revealed_at or other_phase.labels_released_at
        disclosed_mask = (
            _build_full_mask(other_phase)
            if is_disclosed
            else load_public_mask(other_phase.split_id)
        )
        # Labels that were released after the deadline would make an extended team's run perfect.
        released_at, closes_at = other_phase.labels_released_at, phase.closes_at
        include_public = bool(
            is_extension and released_at and closes_at and released_at >= closes_at
        )
        _reject_disclosure(
            other_phase, disclosed_mask, phase, "disclose", include_public=include_public
        )
    if phase.challenge.is_published:
        require_scorable_on_site(phase, is_extension=is_extension)


def require_releasable(phase: Phase, now: datetime) -> None:
    """Raise InputError if the labels of `phase` include images that are secret in another phase.

    In a phase that has not closed at `now`, the labels of the public images are secret too.
    """
    for other_phase in _list_other_phases(phase):
        _reject_disclosure(
            phase,
            _build_full_mask(phase),
            other_phase,
            "release the labels of",
            include_public=not other_phase.has_closed_for_all(now),
        )
    require_releasable_on_site(phase)


def require_revealable(phase: Phase, now: datetime) -> None:
    """Raise InputError if private images of `phase` are private in a phase that has not closed.

    Closed phases are ignored. Otherwise two phases with one test set would block each other.
    """
    for other_phase in _list_other_phases(phase):
        if not other_phase.has_closed_for_all(now):
            _reject_disclosure(
                phase, ~load_public_mask(phase.split_id), other_phase, "reveal scores on"
            )
    require_revealable_on_site(phase, now)


def is_private_elsewhere(phase: Phase) -> bool:
    """Return whether an unrevealed phase of any challenge holds private images of `phase` private.

    It needs no lock. Comparing the images is slow, so the result is cached until a phase changes.
    """
    site_state = Phase.objects.order_by("pk").values_list(
        "split", "revealed_at", "labels_released_at", "challenge__is_published"
    )
    return _is_private_elsewhere(phase, hash(tuple(site_state)))


@lru_cache(maxsize=64)
def _is_private_elsewhere(phase: Phase, site_state_hash: int) -> bool:
    private_mask = ~load_public_mask(phase.split_id)
    return is_secret_on_site(phase, private_mask) or any(
        _find_secret_ids(phase, private_mask, other_phase)
        for other_phase in _list_other_phases(phase)
    )


def _list_other_phases(phase: Phase) -> list[Phase]:
    return list(phase.challenge.phases.exclude(pk=phase.pk).exclude(split=None))


def _build_full_mask(phase: Phase) -> BoolArray:
    return np.ones_like(load_public_mask(phase.split_id))


def _find_secret_ids(
    phase: Phase, mask: BoolArray, protected_phase: Phase, *, include_public: bool = False
) -> list[str]:
    """Return the source ids of the images of `phase` in `mask` that `protected_phase` keeps secret.

    Its private images are secret until it is revealed, and with `include_public` its public ones.
    """
    if protected_phase.revealed_at:
        return []
    secret_mask = include_public | ~load_public_mask(protected_phase.split_id)
    secret_keys = set(compress(load_origins(protected_phase.test_set_id).identities, secret_mask))
    origins = load_origins(phase.test_set_id)
    if origins.fingerprints:
        is_secret = [fingerprint in secret_keys for fingerprint in origins.fingerprints]
    else:
        is_secret = find_possible_matches(origins.source_names, secret_keys)
    return list(compress(origins.source_names, mask & np.array(is_secret)))


def _reject_disclosure(
    phase: Phase,
    disclosed_mask: BoolArray,
    protected_phase: Phase,
    operation: str,
    *,
    include_public: bool = False,
) -> None:
    """Raise InputError if an image of `phase` in `disclosed_mask` is secret in `protected_phase`.

    `operation` is the verb phrase of the message. `_find_secret_ids` defines `include_public`.
    """
    if shared_ids := _find_secret_ids(
        phase, disclosed_mask, protected_phase, include_public=include_public
    ):
        examples = join_words(list(map(quote_value, shared_ids[:_MAX_EXAMPLE_IDS])))
        raise InputError.from_message(
            f"The phase {phase.slug} would {operation} {len(shared_ids):,} of the images that are "
            f"private in the phase {protected_phase.slug}, such as {examples}. Give each phase "
            f"its own images, or wait until {protected_phase.slug} is revealed.",
            code="private_in_other_phase",
        )
