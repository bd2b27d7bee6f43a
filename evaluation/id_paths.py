"""The components of an image id, and the matching of ids that differ in few of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from irmaboard.evaluation.normalization import (
    IMAGE_EXTENSIONS,
    get_base_name,
    get_common_prefix_length,
    normalize_token,
    strip_quotes,
    unquote_cell,
)

_EXTENSION = rf"\.(?ai:{'|'.join(IMAGE_EXTENSIONS)})"
_EXTENSIONS = re.compile(rf"(?<=.)({_EXTENSION})(?:{_EXTENSION}){{0,2}}$")
_SEPARATOR = re.compile(r"[/\\]")
#: A drive, a hidden or relative directory, or one that archives ignore.
_UNSAFE_DIRECTORY = re.compile(r"\..*|.:|__macosx", re.IGNORECASE)
#: With more candidates than this, a cell is ambiguous without comparing it with each.
_MAX_CANDIDATES = 256


def normalize_image_id(cell: str) -> str:
    """Return the key of an id: its file name without extension, case or leading zeros.

    `00001877`, `1877.0`, `1877.PNG` and `C:\\images\\1877.png` all have the key `1877`.
    """
    return normalize_token(
        strip_quotes(_split_extension(get_base_name(strip_quotes(cell).rstrip("/\\")))[0])
    )


def _split_extension(name: str) -> tuple[str, str]:
    """Return the stem and the first extension: `a.JPG.png` gives `a` and `.jpg`."""
    match = _EXTENSIONS.search(name)
    return (name[: match.start()].strip(), match[1].lower()) if match else (name.strip(), "")


def to_relative_path(image_id: str) -> str:
    """Return `image_id` as a path that stays inside an archive's directory or a URL's."""
    *directories, name = [step for step in _SEPARATOR.split(image_id) if step] or ["_"]
    return "/".join([*(d for d in directories if not _UNSAFE_DIRECTORY.fullmatch(d)), name])


@dataclass(frozen=True)
class IdPath:
    """An image id, split into directories, file stem and lower-case image extension."""

    directories: tuple[str, ...]
    stem: str
    extension: str

    @classmethod
    def from_cell(cls, cell: str) -> IdPath:
        """Parse the id in `cell`. A zip in the path counts as a directory of the same stem."""
        *steps, name = to_relative_path(unquote_cell(cell)).split("/")
        return cls(tuple(step.removesuffix(".zip") for step in steps), *_split_extension(name))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The directories and the stem, without case or leading zeros."""
        return tuple(normalize_token(strip_quotes(step)) for step in (*self.directories, self.stem))

    def count_shared_keys(self, other: IdPath) -> int:
        """Return the length of the common suffix of `keys`."""
        return get_common_prefix_length([self.keys[::-1], other.keys[::-1]])

    def compute_similarity(self, other: IdPath) -> tuple[int, bool, bool, int]:
        """Return a sort key that increases with the similarity of `other` to this id."""
        extensions = self.extension, other.extension
        return (
            self.count_shared_keys(other),
            self.stem == other.stem,
            not all(extensions) or self.extension == other.extension,
            get_common_prefix_length([self.directories[::-1], other.directories[::-1]]),
        )


def find_possible_matches(ids: Iterable[str], other_ids: Iterable[str]) -> list[bool]:
    """Return, for each of `ids`, whether it could name the same image as one of `other_ids`.

    Two ids with the same key are certainly different images only if both have directories, and
    those differ.
    """
    other_paths = {IdPath.from_cell(name).keys for name in other_ids}
    other_suffixes = {suffix for keys in other_paths for suffix in _list_suffixes(keys)}
    return [
        keys in other_suffixes or not other_paths.isdisjoint(_list_suffixes(keys))
        for keys in (IdPath.from_cell(name).keys for name in ids)
    ]


def _list_suffixes(keys: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return `keys`, then each shorter suffix of it."""
    return [keys[start:] for start in range(len(keys))]


class IdPathIndex:
    """An index of the ids in `names`, some of which share a key, as `a/1.png` and `b/1.png` do."""

    def __init__(self, names: Sequence[str]) -> None:
        self._paths = list(map(IdPath.from_cell, names))
        full_keys = {path.keys for path in self._paths}
        needs_directories = len({keys[-1] for keys in full_keys}) < len(full_keys)
        root_length = get_common_prefix_length(keys[:-1] for keys in full_keys)
        self._by_full_path = defaultdict[tuple[str, ...], list[int]](list)
        #: Keyed by the path suffix that distinguishes the ids, and by each shorter suffix.
        self._by_required_path = defaultdict[tuple[str, ...], list[int]](list)
        self._by_partial_path = defaultdict[tuple[str, ...], list[int]](list)
        for index, path in enumerate(self._paths):
            required = path.keys[root_length if needs_directories else -1 :]
            self._by_full_path[path.keys].append(index)
            self._by_required_path[required].append(index)
            for suffix in _list_suffixes(required)[1:]:
                self._by_partial_path[suffix].append(index)

    def find_candidates(self, cell: str) -> list[int]:
        """Return the indexes of the ids that match `cell` best. Several indexes mean a tie."""
        path = IdPath.from_cell(cell)
        candidates = self._by_full_path.get(path.keys) or next(
            filter(None, map(self._by_required_path.get, _list_suffixes(path.keys))), None
        )
        candidates = candidates or self._by_partial_path.get(path.keys, [])
        if not 1 < len(candidates) <= _MAX_CANDIDATES:
            return candidates
        similarities = [path.compute_similarity(self._paths[index]) for index in candidates]
        best = max(similarities)
        return [i for i, value in zip(candidates, similarities, strict=True) if value == best]
