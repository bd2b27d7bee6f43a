"""A column of strings stored in one NumPy array, without a Python object per cell."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from string import ascii_letters, digits
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from irmaboard.evaluation.array_types import BoolArray, IntArray
from irmaboard.evaluation.labels import Labels

#: A column with a longer cell is an object array, since that cell would widen all the others.
MAX_FIXED_WIDTH_BYTES = 64
_WORD_BYTES = 8
#: Row n is a mask that selects the first n bytes of a cell.
_PREFIX_MASKS = (
    np.tri(MAX_FIXED_WIDTH_BYTES + 1, MAX_FIXED_WIDTH_BYTES, -1, np.uint8) * np.uint8(255)
).view(np.uint64)
_HIGH_BITS = np.uint64(0x8080_8080_8080_8080)
_DECODE_BATCH_SIZE = 4096


class StringColumn(Sequence[str]):
    """A sequence of strings with vectorized operations.

    `encoded` holds each cell in UTF-8, zero-padded to a whole number of 64-bit words. If a cell is
    longer than `MAX_FIXED_WIDTH_BYTES`, it is an object array of `bytes`.
    """

    def __init__(self, encoded: NDArray[Any]) -> None:
        self.encoded = encoded

    @classmethod
    def from_strings(cls, cells: Iterable[str]) -> StringColumn:
        if isinstance(cells, StringColumn):
            return cells
        encoded = list(map(str.encode, cells))
        width = _pad_to_word_size(max(map(len, encoded), default=0))
        return cls(np.array(encoded, f"S{width}" if width <= MAX_FIXED_WIDTH_BYTES else object))

    @classmethod
    def from_buffer(cls, data: bytes, starts: IntArray, lengths: IntArray) -> StringColumn:
        """Return the cells `data[start : start + length]` for each of `starts` and `lengths`.

        `data` must extend at least `MAX_FIXED_WIDTH_BYTES` bytes beyond the last start.
        """
        width = _pad_to_word_size(int(lengths.max(initial=0)))
        if width > MAX_FIXED_WIDTH_BYTES:
            byte_ranges = map(slice, starts.tolist(), (starts + lengths).tolist())
            return cls(np.fromiter(map(data.__getitem__, byte_ranges), object, len(starts)))
        cells = cls(np.ndarray(len(data) - width + 1, f"S{width}", data, strides=1)[starts])
        cells._words[:] &= _PREFIX_MASKS[:, : width // _WORD_BYTES].take(lengths, axis=0)
        return cells

    def __len__(self) -> int:
        return len(self.encoded)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | IntArray | BoolArray) -> StringColumn: ...
    def __getitem__(self, rows: int | slice | IntArray | BoolArray) -> str | StringColumn:
        selected = self.encoded[rows]
        return (
            selected.decode()
            if isinstance(selected, bytes)
            else StringColumn(np.ascontiguousarray(selected))
        )

    def __iter__(self) -> Iterator[str]:
        batches = (
            self.encoded[i : i + _DECODE_BATCH_SIZE].tolist()
            for i in range(0, len(self), _DECODE_BATCH_SIZE)
        )
        return map(bytes.decode, chain.from_iterable(batches))

    def __add__(self, other: StringColumn) -> StringColumn:
        return StringColumn(np.concatenate([self.encoded, other.encoded]))

    @property
    def non_empty_mask(self) -> BoolArray:
        return self._first_bytes.astype(bool)

    def match_first_character(self, characters: str) -> BoolArray:
        """Return whether each cell starts with one of the ASCII `characters`."""
        is_match = np.zeros(256, bool)
        is_match[list(characters.encode())] = True
        return is_match.take(self._first_bytes)

    @property
    def non_ascii_mask(self) -> BoolArray:
        if self.encoded.dtype == object:
            return ~np.fromiter(map(bytes.isascii, self.encoded), bool, len(self))
        return np.asarray((self._words & _HIGH_BITS).any(axis=1))

    @property
    def plain_number_mask(self) -> BoolArray:
        """Whether each cell consists of digits without a leading zero.

        All values are False for an object array.
        """
        if self.encoded.dtype == object:
            return np.zeros(len(self), bool)
        is_plain: BoolArray = np.strings.isdigit(self.encoded) & (self._first_bytes != ord("0"))
        return is_plain

    @property
    def is_all_identifiers(self) -> bool:
        """Whether every cell is an ASCII letter followed by letters, digits, `_` and `-`.

        It is False for an object array.
        """
        return bool(
            self.encoded.dtype != object
            and self.match_first_character(ascii_letters).all()
            and not self.encoded.tobytes().translate(None, f"{ascii_letters}{digits}_-\0".encode())
        )

    def extract_numbers(self, prefix: str, suffix: str) -> StringColumn:
        """Replace each cell that is `prefix`, a positive integer and `suffix` by that integer.

        Leading zeros are removed. An object array is returned unchanged.
        """
        if self.encoded.dtype == object:
            return self
        prefix_bytes, suffix_bytes = prefix.encode(), suffix.encode()
        has_affixes = np.strings.startswith(self.encoded, prefix_bytes) & np.strings.endswith(
            self.encoded, suffix_bytes
        )
        data, lengths = (
            self.encoded.tobytes() + bytes(2 * MAX_FIXED_WIDTH_BYTES),
            np.strings.str_len(self.encoded),
        )
        starts = np.arange(len(self)) * self.encoded.itemsize
        infixes = StringColumn.from_buffer(
            data,
            starts + len(prefix_bytes),
            (lengths - len(prefix_bytes + suffix_bytes)).clip(0) * has_affixes,
        )
        numbers = StringColumn(np.strings.lstrip(infixes.encoded, b"0"))
        rows = np.flatnonzero(~numbers.plain_number_mask)
        return numbers.replace_rows(rows, self[rows]) if len(rows) else numbers

    def replace_rows(self, rows: IntArray, replacements: StringColumn) -> StringColumn:
        """Return a copy in which the cells at `rows` are replaced by `replacements`."""
        encoded = self.encoded.astype(np.result_type(self.encoded, replacements.encoded))
        encoded[rows] = replacements.encoded
        return StringColumn(encoded)

    @cached_property
    def labels(self) -> Labels:
        """The column as `Labels`, with the vocabulary in order of first occurrence."""
        first_rows = self.find_first_occurrences()
        rows = np.flatnonzero(first_rows == np.arange(len(first_rows)))
        vocabulary_indexes = np.empty(len(first_rows), np.int32)
        vocabulary_indexes[rows] = np.arange(len(rows))
        return Labels(tuple(self[rows]), vocabulary_indexes.take(first_rows))

    def find_first_occurrences(self) -> IntArray:
        """Return, for each cell, the index of the first cell with the same text.

        Equivalent to `[first_rows.setdefault(cell, row) for row, cell in enumerate(cells)]`. All
        cells are hashed at once, and those that collide with a different cell are hashed again. The
        hash function is random, so that an input cannot be crafted to collide.
        """
        rows = np.arange(len(self), dtype=np.int32)
        if self.encoded.dtype == object:
            first_row_by_cell: dict[bytes, int] = {}
            return np.fromiter(
                map(first_row_by_cell.setdefault, self.encoded, rows.tolist()), np.int32
            )
        first_rows, words = np.empty_like(rows), self._words
        while len(rows):
            bit_count = len(rows).bit_length() + 1
            slots = _compute_random_hashes(words, bit_count)
            hash_table = np.full(1 << bit_count, len(rows), np.int32)
            np.minimum.at(hash_table, slots, np.arange(len(rows), dtype=np.int32))
            occupants = hash_table.take(slots)
            first_rows[rows] = rows.take(occupants)
            collisions = np.flatnonzero(
                np.any([*(words.take(occupants, axis=0) != words).T], axis=0)
            )
            rows, words = rows[collisions], words[collisions]
        return first_rows

    @property
    def _first_bytes(self) -> NDArray[np.uint8]:
        return self.encoded.astype("S1").view(np.uint8)

    @property
    def _words(self) -> NDArray[np.uint64]:
        return self.encoded.view(np.uint64).reshape(len(self), self.encoded.itemsize // _WORD_BYTES)


def _compute_random_hashes(words: NDArray[np.uint64], bit_count: int) -> IntArray:
    """Hash each row of `words` to `bit_count` bits with a random multiply-shift function.

    The family is universal because the 64-bit factors are wider than the 32-bit inputs.
    """
    halves = words.view(np.uint32)
    factors = np.frombuffer(os.urandom(_WORD_BYTES * halves.shape[1]), np.uint64)
    sums: NDArray[np.uint64] = np.einsum("ij,j->i", halves, factors)
    sums >>= np.uint64(64 - bit_count)
    return sums.view(np.int64)


def _pad_to_word_size(length: int) -> int:
    return max(length + -length % _WORD_BYTES, _WORD_BYTES)
