"""64-bit keys that identify an image across the challenges of a site."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.id_paths import IdPath, normalize_image_id

type KeyArray = NDArray[np.uint64]


def compute_image_keys(
    *, fingerprints: Sequence[str], source_ids: Sequence[str], served_ids: Sequence[str]
) -> dict[str, bytes]:
    """Return the binary fields of an image set's `ImageKeys` row."""
    return {
        "pixels": _hash_strings(fingerprints),
        "source_ids": _hash_ids(source_ids),
        "served_ids": b"" if served_ids == source_ids else _hash_ids(served_ids),
    }


def unpack_keys(packed: bytes | memoryview) -> KeyArray:
    return np.frombuffer(packed, "<u8")


def find_key_indexes(keys: KeyArray, other_keys: KeyArray) -> NDArray[np.intp]:
    """Return an index into `other_keys` for each of `keys`, or -1 where it is absent."""
    if not len(other_keys):
        return np.full(len(keys), -1)
    order = np.argsort(other_keys)
    indexes = order[np.searchsorted(other_keys[order], keys) % len(order)]
    return np.where(other_keys[indexes] == keys, indexes, -1)


def _hash_ids(image_ids: Sequence[str]) -> bytes:
    """Hash the file names or, if those are not unique, the whole paths."""
    normalized_ids = list(map(normalize_image_id, image_ids))
    if len(set(normalized_ids)) < len(normalized_ids):
        normalized_ids = ["/".join(IdPath.from_cell(image_id).keys) for image_id in image_ids]
    return _hash_strings(normalized_ids)


def _hash_strings(values: Iterable[str]) -> bytes:
    return b"".join(hashlib.blake2b(value.encode(), digest_size=8).digest() for value in values)
