"""Matching of table cells to image ids. The ids keep the organizer's spelling."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, IntArray
from irmaboard.evaluation.id_paths import IdPath, IdPathIndex, normalize_image_id
from irmaboard.evaluation.normalization import IMAGE_EXTENSIONS, unquote_cell
from irmaboard.evaluation.readers.tables.string_column import MAX_FIXED_WIDTH_BYTES, StringColumn

UNKNOWN_INDEX = -1
#: The directory and the suffix that `normalize_id` removes from a numeric id. All ids of a file
#: usually share them, so they can be removed in one vectorized step.
_NUMBER_AFFIXES = re.compile(rf"(.*[/\\]|)[0-9]+(\.0+|\.(?ai:{'|'.join(IMAGE_EXTENSIONS)})|)")


class ImageIds:
    """An ordered set of image ids, with tolerant lookup.

    A cell matches the id that it equals, or else the id with the same key (see `normalize_id`). If
    several ids share a key, the cell must also have the directories, case or extension that
    distinguish them.
    """

    def __init__(self, names: Sequence[str], unit: Literal["image", "case"] = "image") -> None:
        #: What an id stands for, as messages call it.
        self.unit = unit
        self._cells = StringColumn.from_strings(names)
        #: The argument of `from_column`, and the image index of each of its cells.
        self._source_column: tuple[StringColumn, IntArray] | None = None

    @classmethod
    def from_column(cls, column: StringColumn) -> ImageIds:
        """Return the distinct images of `column`, in order of first occurrence."""
        ids = _strip_cell_quotes(column)
        keys, rows = _normalize_ids(ids), np.arange(len(ids))
        first_rows = keys.find_first_occurrences()
        has_unique_keys = np.array_equal(first_rows, rows)
        if not has_unique_keys:
            first_rows = _find_first_rows_of_images(ids)
        is_new = ids.non_empty_mask & (first_rows == rows)
        images = cls(ids if is_new.all() else ids[is_new])
        if has_unique_keys and is_new.all():
            images._keys, images._path_index = keys, None
        images._source_column = (
            column,
            np.where(ids.non_empty_mask, is_new.cumsum().take(first_rows) - 1, UNKNOWN_INDEX),
        )
        return images

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, rows: IntArray | BoolArray) -> ImageIds:
        return ImageIds(self._cells[rows], self.unit)

    @cached_property
    def names(self) -> list[str]:
        return list(self._cells)

    @cached_property
    def max_length(self) -> int:
        """An upper bound on the length of an id, in bytes."""
        encoded = self._cells.encoded
        return max(map(len, encoded), default=0) if encoded.dtype == object else encoded.itemsize

    def find_indexes(self, cells: Sequence[str]) -> IntArray:
        """Return the index of the id that each cell matches: `UNKNOWN_INDEX` if none or several."""
        if self._source_column and cells is self._source_column[0]:
            return self._source_column[1]
        cells = StringColumn.from_strings(cells)
        if self._keys is self._cells:
            return _find_exact_matches(self._keys, _normalize_ids(cells))
        indexes = _find_exact_matches(self._cells, _strip_cell_quotes(cells))
        rows = np.flatnonzero((indexes == UNKNOWN_INDEX) & cells.non_empty_mask)
        if len(rows) and self._path_index:
            matches = map(self._path_index.find_candidates, cells[rows])
            indexes[rows] = [match[0] if len(match) == 1 else UNKNOWN_INDEX for match in matches]
        elif len(rows):
            indexes[rows] = _find_exact_matches(self._keys, _normalize_ids(cells[rows]))
        return indexes

    def find_closest_indexes(self, cells: Sequence[str]) -> IntArray:
        """Like `find_indexes`, for `cells` that include other images, such as a directory listing.

        If several cells match one id, all but the most similar ones get `UNKNOWN_INDEX`.
        """
        indexes = self.find_indexes(cells).copy()
        match_counts = np.bincount(indexes + 1)[indexes + 1]
        rows_by_index = defaultdict(list)
        for row in np.flatnonzero((indexes != UNKNOWN_INDEX) & (match_counts > 1)).tolist():
            rows_by_index[int(indexes[row])].append(row)
        for index, rows in rows_by_index.items():
            path = IdPath.from_cell(self._cells[index])
            similarities = [path.compute_similarity(IdPath.from_cell(cells[row])) for row in rows]
            max_similarity = max(similarities)
            indexes[rows] = [
                index if similarity == max_similarity else UNKNOWN_INDEX
                for similarity in similarities
            ]
        return indexes

    def list_candidates(self, cell: str, max_count: int) -> list[str]:
        """Return up to `max_count` of the ids that `cell` matches equally well."""
        indexes = self._path_index.find_candidates(cell) if self._path_index else []
        return [self._cells[index] for index in indexes[:max_count]]

    @cached_property
    def _keys(self) -> StringColumn:
        return _normalize_ids(self._cells)

    @cached_property
    def _path_index(self) -> IdPathIndex | None:
        """The index for ids that share a key, or None if all keys are unique."""
        is_unique = np.array_equal(self._keys.find_first_occurrences(), np.arange(len(self)))
        return None if is_unique else IdPathIndex(self.names)


def _find_exact_matches(ids: StringColumn, cells: StringColumn) -> IntArray:
    """Return the index in `ids` of each of `cells`, or `UNKNOWN_INDEX`."""
    first_rows = (ids + cells).find_first_occurrences()[len(ids) :]
    return np.where(first_rows < len(ids), first_rows, np.intp(UNKNOWN_INDEX))


def _find_first_rows_of_images(ids: StringColumn) -> IntArray:
    """Return, for each row, the first row that identifies the same image.

    Different ids are different images, except for an id with and without its extension, such as
    `1877` and `01877.png`.
    """
    first_rows = ids.find_first_occurrences()
    first_row_by_path: dict[tuple[tuple[str, ...], bool], int] = {}
    for row, cell in enumerate(ids):
        path = IdPath.from_cell(cell)
        counterpart_row = first_row_by_path.get((path.keys, not path.extension))
        if counterpart_row is None:
            first_row_by_path.setdefault((path.keys, bool(path.extension)), row)
        else:
            first_rows[row] = counterpart_row
    return first_rows


def _strip_cell_quotes(cells: StringColumn) -> StringColumn:
    rows = np.flatnonzero(cells.match_first_character("'\""))
    return (
        cells.replace_rows(rows, StringColumn.from_strings(map(unquote_cell, cells[rows])))
        if len(rows)
        else cells
    )


def _normalize_ids(cells: StringColumn) -> StringColumn:
    """Return `normalize_id` of every cell, or `cells` itself if all are plain numbers."""
    is_plain = cells.plain_number_mask
    if is_plain.all():
        return cells
    if cells.is_all_identifiers:
        return StringColumn(np.frombuffer(cells.encoded.tobytes().lower(), cells.encoded.dtype))
    if affixes := _NUMBER_AFFIXES.fullmatch(cells[int(is_plain.argmin())][:MAX_FIXED_WIDTH_BYTES]):
        cells = cells.extract_numbers(*affixes.groups())
        is_plain = cells.plain_number_mask
    rows = np.flatnonzero(~is_plain)
    keys = StringColumn.from_strings(map(normalize_image_id, cells[rows]))
    return keys if len(rows) == len(cells) else cells.replace_rows(rows, keys)
