"""Detection of ids and labels inside other text, such as `masks/IMG_0012-left.png`."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from irmaboard.evaluation.id_paths import IdPath

#: Lowercase runs of letters and digits, without leading zeros.
type Words = tuple[str, ...]

#: A decimal fraction is one word, so that 0.25 does not contain the id 25.
_WORD = re.compile(r"(?<![\w.])[0-9]+\.[0-9]*[1-9][0-9]*(?![\w.])|[^\W_]+")
_ZERO_FRACTION = re.compile(r"(?<=[0-9])\.0+(?![\w.])")


def split_words(text: str) -> Words:
    words = _WORD.findall(_ZERO_FRACTION.sub("", text.lower()))
    return tuple(word.lstrip("0") for word in words)


def build_id_keys(image_ids: Sequence[str]) -> list[Words]:
    """Return the words of each id's file stem, with its directories if the stems are not unique."""
    paths = list(map(IdPath.from_cell, image_ids))
    keys = [split_words(path.stem) for path in paths]
    if len(set(keys)) == len(keys):
        return keys
    return [split_words("/".join((*path.directories, path.stem))) for path in paths]


def find_keys(text: str, keys: Collection[Words]) -> set[Words]:
    """Return those of `keys` that occur in `text` as consecutive words."""
    words, key_set = split_words(text), set(keys)
    matches: set[Words] = set()
    for length in set(map(len, key_set)):
        shifted_words = (islice(words, offset, None) for offset in range(length))
        matches |= key_set.intersection(zip(*shifted_words, strict=False))
    return matches
