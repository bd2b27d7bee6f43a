"""The rows of a text file or a worksheet, before the header and the columns are identified."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, IntArray
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.normalization import COMMENT_PREFIXES, is_hash_id
from irmaboard.evaluation.readers.tables.string_column import MAX_FIXED_WIDTH_BYTES, StringColumn
from irmaboard.evaluation.readers.tables.tokenized_rows import (
    CELL_TERMINATOR,
    NumberedRow,
    TokenizedRows,
)

#: The number of leading rows that are searched for a header.
HEAD_ROW_COUNT = 30
_ANY_SEPARATOR = re.compile(r"[\s,;]+")


class RawTable:
    """A table without blank lines, comments, whitespace around cells, or trailing empty cells.

    The constructor raises `InputError` if the table exceeds `limits`.
    """

    def __init__(
        self, file: str, tokens: TokenizedRows, limits: Limits, legacy_encoding: str = ""
    ) -> None:
        self.file, self._limits = file, limits
        #: The name of the encoding that was assumed, or "" if the file is Unicode.
        self.legacy_encoding = legacy_encoding
        #: The last comment before the first row. numpy.savetxt writes its header as a comment.
        self.header_comment: NumberedRow | None = None
        #: The original text of each single-cell row that was split, by line number.
        self.single_cell_lines: dict[int, str] = {}
        tokens = tokens.strip_cells()
        self._data = tokens.data + bytes(MAX_FIXED_WIDTH_BYTES)
        self._line_numbers = tokens.line_numbers
        self._cell_starts, self._cell_lengths = tokens.cell_starts, tokens.cell_lengths
        #: Row i consists of `_widths[i]` cells, starting at cell index `_row_starts[i]`.
        self._row_starts, self._widths = tokens.row_starts, _compute_trimmed_widths(tokens)
        self._has_comment_mark = self._match_row_prefixes(COMMENT_PREFIXES)
        #: The lines with a comment mark that can also be data rows, such as `#1.png,cat`.
        self._is_ambiguous = self._has_comment_mark.copy()
        if self._has_comment_mark.any():
            self._is_ambiguous &= ~self._match_row_prefixes(
                ("# ", "#\t", "##", f"#{CELL_TERMINATOR}", "```")
            )
        is_splittable = ~self._has_comment_mark | self._is_ambiguous
        self._unsplit_row_starts = self._row_starts
        self._split_single_cell_rows(np.flatnonzero((self._widths == 1) & is_splittable), limits)
        #: Includes the blank lines and comments, so that the selection can be repeated.
        self._all_rows = self._row_starts, self._widths, self._line_numbers
        self._select_rows(self._has_row_content)

    def resolve_comments(self, is_row: Callable[[StringColumn], BoolArray]) -> None:
        """Reclassify lines such as `#1.png,cat`, which can be data rows or comments.

        `is_row` receives the first cell of each such line and returns a mask of the data rows.
        """
        if self._is_ambiguous.any():
            self._select_rows(lambda rows: is_row(self._extract_column(rows, 0)))

    def join_single_cell_rows(self) -> None:
        """Undo the splitting of single-cell rows, for a table that has only one column."""
        if self.single_cell_lines:
            rows = np.isin(self._all_rows[2], list(self.single_cell_lines))
            self._all_rows[0][rows], self._all_rows[1][rows] = self._unsplit_row_starts[rows], 1
            self.single_cell_lines = {}
            self._select_rows(self._has_row_content)

    def join_rows_with_empty_cells(self) -> None:
        """Undo the splitting of single-cell rows if other rows have several cells.

        In a table of label sets, such a row is an id with the empty set, such as `my scan.png,`.
        """
        if not self.single_cell_lines:
            return
        was_split = np.isin(self._line_numbers, list(self.single_cell_lines))
        if (self._widths[~was_split] > 1).any():
            self.join_single_cell_rows()

    def _select_rows(self, is_row: Callable[[IntArray], BoolArray]) -> None:
        """Drop blank lines and comments. `is_row` receives the indexes of the ambiguous lines."""
        self._row_starts, self._widths, self._line_numbers = self._all_rows
        keep_mask = (self._widths > 0) & ~self._has_comment_mark
        if len(ambiguous_rows := np.flatnonzero(self._is_ambiguous)):
            keep_mask[ambiguous_rows] = is_row(ambiguous_rows)
        preamble = slice(keep_mask.argmax() if keep_mask.any() else None)
        self.header_comment = None
        if len(comment_rows := np.flatnonzero(self._has_comment_mark[preamble])):
            line, cells = self._decode_row(comment_rows[-1], self._limits.columns)
            self.header_comment = line, _parse_header_comment(cells)
        if not keep_mask.all():
            self._row_starts, self._widths, self._line_numbers = (
                array[keep_mask] for array in self._all_rows
            )
        width = int(self._widths.max(initial=0))
        cell_count = len(self) * width
        self._limits.check_table(
            self.file, rows=len(self) - HEAD_ROW_COUNT, columns=width, cells=cell_count
        )
        #: The first `HEAD_ROW_COUNT` rows, which may include titles of any width.
        self.head_rows = [
            self._decode_row(row, width) for row in range(min(len(self), HEAD_ROW_COUNT))
        ]

    def _has_row_content(self, rows: IntArray) -> BoolArray:
        """Return a mask of the `rows` that look like data despite their comment mark.

        Such a row has the width of an unmarked row, and either starts with an id or has the same
        second cell as an unmarked row.
        """
        unmarked_rows = np.flatnonzero((self._widths > 0) & ~self._has_comment_mark)
        is_row = np.fromiter(map(is_hash_id, self._extract_column(rows, 0)), bool, len(rows))
        if not len(unmarked_rows):
            return is_row
        second_cells = self._extract_column(np.concatenate([unmarked_rows[1:], rows]), 1)
        is_repeat = second_cells.non_empty_mask & (
            second_cells.find_first_occurrences() < len(unmarked_rows) - 1
        )
        is_row |= is_repeat[-len(rows) :]
        return is_row & np.isin(self._widths[rows], self._widths[unmarked_rows])

    def __len__(self) -> int:
        return len(self._line_numbers)

    @property
    def cell_count(self) -> int:
        """The number of cells in memory, including those of comments."""
        return len(self._cell_starts)

    @property
    def modal_width(self) -> int:
        """The most frequent cell count in `head_rows`. On a tie, the later row wins."""
        counts = Counter(len(cells) for _, cells in reversed(self.head_rows))
        return max(counts, key=counts.__getitem__, default=0)

    def extract_body(self, start: int) -> tuple[list[StringColumn], IntArray]:
        """Return the columns from row index `start` onwards, and the line number of each row."""
        rows = slice(start, None)
        width = self._widths[rows].max(initial=0)
        columns = [self._extract_column(rows, column) for column in range(width)]
        return columns, self._line_numbers[rows]

    def _extract_column(self, rows: slice | IntArray, column: int) -> StringColumn:
        cell_indexes = self._row_starts[rows] + column
        lengths = self._cell_lengths.take(cell_indexes, mode="clip") * (self._widths[rows] > column)
        return StringColumn.from_buffer(
            self._data, self._cell_starts.take(cell_indexes, mode="clip"), lengths
        )

    def _decode_row(self, row: int, max_cell_count: int) -> NumberedRow:
        first_cell = self._row_starts[row]
        last_cell = first_cell + min(self._widths[row], max_cell_count) - 1
        stop = self._cell_starts[last_cell] + self._cell_lengths[last_cell]
        text = self._data[self._cell_starts[first_cell] : stop]
        return int(self._line_numbers[row]), text.decode().split(CELL_TERMINATOR)

    def _match_row_prefixes(self, prefixes: tuple[str, ...]) -> BoolArray:
        """Return whether each row starts with one of `prefixes`, each of at most four bytes."""
        windows = np.ndarray(len(self._data) - 3, "S4", self._data, strides=1)
        first_words = windows[self._cell_starts[self._row_starts]].view("<u4")
        is_match = np.zeros(len(first_words), bool)
        for prefix in map(str.encode, prefixes):
            is_match |= first_words & (256 ** len(prefix) - 1) == int.from_bytes(prefix, "little")
        return is_match

    def _split_single_cell_rows(self, rows: IntArray, limits: Limits) -> None:
        """Split each of `rows` at whitespace, commas and semicolons.

        A row has a single cell if it uses a different separator from the rest of the file, or if a
        spreadsheet imported the whole line into column A.
        """
        if not len(rows):
            return
        cell_indexes = self._row_starts[rows]
        texts = StringColumn.from_buffer(
            self._data, self._cell_starts[cell_indexes], self._cell_lengths[cell_indexes]
        )

        def iterate_split_rows() -> Iterator[NumberedRow]:
            cell_count = 0
            for line, text in zip(self._line_numbers[rows].tolist(), texts, strict=True):
                cells = _split_at_any_separator(text, limits.columns)
                if len(cells) > 1:
                    self.single_cell_lines[line], cell_count = text, cell_count + len(cells)
                    limits.check_table(self.file, columns=len(cells), cells=cell_count)
                yield line, cells

        tokens = TokenizedRows.from_rows(iterate_split_rows())
        widths = tokens.row_stops - tokens.row_starts
        self._row_starts = self._row_starts.copy()
        self._row_starts[rows] = len(self._cell_starts) + tokens.row_starts
        self._widths[rows] = widths * ((widths > 1) | (tokens.cell_lengths[tokens.row_starts] > 0))
        self._cell_starts = np.concatenate(
            [self._cell_starts, len(self._data) + tokens.cell_starts]
        )
        self._cell_lengths = np.concatenate([self._cell_lengths, tokens.cell_lengths])
        self._data += tokens.data + bytes(MAX_FIXED_WIDTH_BYTES)


def is_comment(text: str) -> bool:
    """Return whether the line `text` starts with a comment mark."""
    return text.lstrip().startswith(COMMENT_PREFIXES)


def _split_at_any_separator(text: str, max_split_count: int = 0) -> list[str]:
    return _ANY_SEPARATOR.split(text, max_split_count) if text.strip(",;") else []


def _parse_header_comment(cells: list[str]) -> list[str]:
    names = [first, *cells[1:]] if (first := cells[0].lstrip("# ").strip()) else cells[1:]
    return (
        _split_at_any_separator(names[0]) if len(names) == 1 and not is_comment(names[0]) else names
    )


def _compute_trimmed_widths(tokens: TokenizedRows) -> IntArray:
    """Return the cell count of each row, excluding trailing empty cells."""
    widths = tokens.row_stops - tokens.row_starts
    if len(rows := np.flatnonzero(tokens.cell_lengths.take(tokens.row_stops - 1) == 0)):
        non_empty_stops = np.concatenate([[0], np.flatnonzero(tokens.cell_lengths) + 1])
        stops = non_empty_stops[non_empty_stops.searchsorted(tokens.row_stops[rows], "right") - 1]
        widths[rows] = np.maximum(stops - tokens.row_starts[rows], 0)
    return widths
