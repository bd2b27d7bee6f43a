"""Checks that a challenge does not disclose the test labels of another challenge on the site.

The `require_*` functions must run under the challenge's lock, in the transaction that makes the
change. Their outcome does not depend on which images are private in a challenge whose labels the
requesting organizer does not have, so it cannot disclose that.
"""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from irmaboard.challenge.datasets.ground_truth import load_origins, load_public_mask
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.overlaps import KeyedSet, Overlap, find_overlaps
from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.problems import InputError

#: The name of the site-wide lock. It is not a valid slug, so no challenge has it.
_SITE_LOCK = "*secrecy"


def require_revealable_on_site(phase: Phase, now: datetime) -> None:
    """Raise InputError while another challenge can still accept runs on private images of `phase`.

    Closed phases are ignored, so that two challenges with the same images can both be revealed.
    """
    is_private = ~load_public_mask(phase.split_id)
    for overlap, other_phase, is_secret in _iterate_secret_images(_lock_and_find_overlaps(phase)):
        is_pending = other_phase.challenge.is_published and not other_phase.has_closed_for_all(now)
        if is_pending and (is_secret & is_private).any():
            raise InputError.from_message(
                f"The phase {phase.slug} would reveal scores on images that are private in "
                f"{_describe_other(overlap)}. Wait until it has closed.",
                code="private_in_other_challenge",
            )


def require_releasable_on_site(phase: Phase) -> None:
    """Raise InputError while another challenge with images of `phase` is not revealed.

    A draft counts only if the organizers of `phase` can see and delete it.
    """
    for overlap, other_phase, _ in _iterate_secret_images(_lock_and_find_overlaps(phase)):
        is_published = other_phase.challenge.is_published
        if is_published or overlap.is_accessible:
            raise InputError.from_message(
                f"The phase {phase.slug} would release the labels of images that are private in "
                f"{_describe_other(overlap)}. Wait until it is revealed"
                f"{'' if is_published else ', or delete that draft'}.",
                code="private_in_other_challenge",
            )


def is_secret_on_site(phase: Phase, mask: BoolArray) -> bool:
    """Return whether an unrevealed challenge has an image of `phase` in `mask`. It takes no lock.

    A draft counts as in `require_releasable_on_site`.
    """
    return any(
        (other_phase.challenge.is_published or overlap.is_accessible) and (is_secret & mask).any()
        for overlap, other_phase, is_secret in _iterate_secret_images(_find_phase_overlaps(phase))
    )


def require_scorable_on_site(phase: Phase, *, is_extension: bool = False) -> None:
    """Raise InputError if `phase` cannot accept runs because it shares images with another
    challenge.

    The stored row of `phase` must still have its previous closing time if it is being reopened.
    With `is_extension`, it is being reopened for one team, and its closing time stays.
    """
    overlaps = _lock_and_find_overlaps(phase)
    _require_no_disclosure(overlaps)
    closed_at = Phase.objects.values_list("closes_at", flat=True).get(pk=phase.pk)
    is_reopened = is_extension or closed_at != phase.closes_at
    if closed_at is None or not is_reopened or not phase.is_blind:
        return
    for overlap in overlaps:
        revealed_at = overlap.other.phase and overlap.other.phase.revealed_at
        if revealed_at and revealed_at >= closed_at and _get_secret_mask(overlap, overlaps).any():
            raise InputError.from_message(
                f"The phase {phase.slug} cannot reopen: {_describe_other(overlap)} has since "
                "revealed its final scores on the same images.",
                code="revealed_in_other_challenge",
            )


def require_publishable(challenge: Challenge) -> None:
    """Raise InputError if publishing `challenge` would disclose secret labels of another one."""
    _lock_site()
    _require_no_disclosure(find_overlaps(challenge))


def align_split(phase: Phase, public_mask: BoolArray) -> BoolArray:
    """Return `public_mask` with each shared image public or private, as in another challenge.

    Two independent splits of one test set would each score the other's private images. The saved
    row of `phase` is updated first, because the overlaps are read from the database.
    """
    if not 0 < phase.public_share < 1:
        return public_mask
    phase.save()
    aligned_mask = public_mask.copy()
    overlaps = _lock_and_find_overlaps(phase)
    for overlap in sorted(overlaps, key=lambda overlap: overlap.other.challenge.is_published):
        other_phase = overlap.other.phase
        has_same_share = other_phase is not None and other_phase.public_share == phase.public_share
        if has_same_share and overlap.other.is_secret and _can_read_split(overlap):
            aligned_mask[overlap.mask] = _get_other_public_mask(overlap)[overlap.mask]
    groups = np.array(load_origins(phase.test_set_id).groups)
    aligned_mask &= ~np.isin(groups, groups[~aligned_mask])
    return aligned_mask if aligned_mask.any() and not aligned_mask.all() else public_mask


def list_reuse_warnings(challenge: Challenge) -> list[str]:
    """Return warnings about the images that `challenge` shares with published challenges."""
    overlaps = [
        overlap for overlap in find_overlaps(challenge) if overlap.other.challenge.is_published
    ]
    warnings = [message for _, message in _iterate_disclosures(overlaps)]
    for overlap in overlaps:
        phase, other = overlap.local.phase, overlap.other
        if phase is None or not overlap.local.is_secret:
            continue
        other_name = _describe_other(overlap)
        if other.has_published_labels or other.challenge.benchmark:
            warnings.append(
                f"{phase.slug}: the labels of {int(overlap.mask.sum()):,} of its images are "
                f"already available from {other_name}, so its scores are not blind."
            )
        else:
            warnings.append(
                f"{phase.slug}: {other_name} has test images in common with it. Participants can "
                "see scores on them there too, and each reveal or release waits for the other."
            )
    return list(dict.fromkeys(warnings))


def _lock_site() -> None:
    """Serialize the checks of all challenges until the enclosing transaction ends.

    It is always taken after a challenge's lock, and no other challenge's lock is taken after it.
    """
    with lock_challenge(Challenge(slug=_SITE_LOCK)):
        pass


def _lock_and_find_overlaps(phase: Phase) -> list[Overlap]:
    _lock_site()
    return _find_phase_overlaps(phase)


def _find_phase_overlaps(phase: Phase) -> list[Overlap]:
    return [overlap for overlap in find_overlaps(phase.challenge) if overlap.local.phase == phase]


def _require_no_disclosure(overlaps: list[Overlap]) -> None:
    for overlap, message in _iterate_disclosures(overlaps):
        # The same organizers could reach this state by publishing in the opposite order.
        if not overlap.has_same_organizers or overlap.other.challenge.acceptances.exists():
            if overlap.local.phase is None:
                raise InputError.from_message(message, code="private_image_in_training_set")
            raise InputError.from_message(message, code="private_in_other_challenge")


def _iterate_disclosures(overlaps: list[Overlap]) -> Iterator[tuple[Overlap, str]]:
    """Yield each overlap in which training labels or public scores disclose private images."""
    for overlap, other_phase, is_secret in _iterate_secret_images(overlaps):
        if not other_phase.challenge.is_published:
            continue
        phase, suffix = overlap.local.phase, f"that are private in {_describe_other(overlap)}"
        if phase is None:
            remedy = "Remove them, or wait until it is revealed."
            yield overlap, f"The training set discloses the labels of images {suffix}. {remedy}"
            continue
        is_disclosed = is_secret & _get_public_mask(overlap.local)
        if is_disclosed.any() and phase.is_blind and _can_read_split(overlap):
            is_disclosed &= ~_get_other_public_mask(overlap)
        if is_disclosed.any():
            remedy = "Use other images, or wait until it is revealed."
            if phase.is_blind:
                remedy = f"Choose the same public share, or 0. Otherwise {remedy.lower()}"
            yield overlap, f"The phase {phase.slug} publicly scores images {suffix}. {remedy}"


def _iterate_secret_images(overlaps: list[Overlap]) -> Iterator[tuple[Overlap, Phase, BoolArray]]:
    """Yield each overlap with a secret test set, its phase, and the mask of secret local images."""
    for overlap in overlaps:
        if overlap.other.phase and overlap.other.is_secret:
            is_secret = _get_secret_mask(overlap, overlaps)
            if is_secret.any():
                yield overlap, overlap.other.phase, is_secret


def _get_secret_mask(overlap: Overlap, overlaps: list[Overlap]) -> BoolArray:
    """Return the shared images of `overlap` whose labels no challenge has published."""
    is_secret = overlap.mask
    for source in overlaps:
        is_candidate = source.local is overlap.local and source.other.has_published_labels
        if is_candidate and len(source.agreeing_schemes) == len(source.local.labels):
            is_secret &= ~source.mask
    return is_secret


def _can_read_split(overlap: Overlap) -> bool:
    return overlap.is_accessible or overlap.contains_other_truth


def _get_public_mask(keyed_set: KeyedSet) -> BoolArray:
    assert keyed_set.phase is not None
    return load_public_mask(keyed_set.phase.split_id)


def _get_other_public_mask(overlap: Overlap) -> BoolArray:
    """Return which local images are public in the other phase."""
    return overlap.mask & _get_public_mask(overlap.other)[overlap.other_indexes]


def _describe_other(overlap: Overlap) -> str:
    if not overlap.is_accessible:
        return "another challenge on this site"
    phase, slug = overlap.other.phase, overlap.other.challenge.slug
    return f"the phase {phase.slug} of {slug}" if phase else f"the training set of {slug}"
