"""The output of the CSV and XLSX parsers: all cells of a table in one buffer."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.limits import MEGABYTE

#: Cannot occur inside a cell: text with a NUL is rejected as binary, and XML cannot contain one.
CELL_TERMINATOR = "\0"

#: A line number and the cells of that line.
NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class TokenizedRows:
    """The rows of a file as written, including blank lines and comments."""

    #: All cells in UTF-8, each followed by `CELL_TERMINATOR`.
    data: bytes
    #: The exclusive index of the last cell of each row. Every row has at least one cell.
    row_stops: IntArray
    #: The line on which each row starts.
    line_numbers: IntArray
    #: The offset in `data` of the terminator of each cell.
    cell_ends: IntArray

    @classmethod
    def from_rows(cls, rows: Iterable[NumberedRow]) -> TokenizedRows:
        texts, widths, line_numbers = [], array("q"), array("q")
        for line, cells in rows:
            texts.append(CELL_TERMINATOR.join(cells).encode())
            widths.append(len(cells) or 1)
            line_numbers.append(line)
        data = CELL_TERMINATOR.encode().join([*texts, b""])
        return cls(data, np.cumsum(widths), np.array(line_numbers), find_cell_ends(data))

    @cached_property
    def cell_starts(self) -> IntArray:
        """The offset in `data` of the first byte of each cell."""
        return _compute_starts(self.cell_ends, gap=1)

    @cached_property
    def cell_lengths(self) -> IntArray:
        """The length of each cell, in bytes."""
        return self.cell_ends - self.cell_starts

    @cached_property
    def row_starts(self) -> IntArray:
        """The index of the first cell of each row."""
        return _compute_starts(self.row_stops, gap=0)

    def strip_cells(self) -> TokenizedRows:
        """Return the rows with leading and trailing whitespace removed from every cell."""
        byte_values = np.frombuffer(self.data, np.int8)
        # As int8, all non-ASCII bytes are negative, so the comparison covers Unicode whitespace.
        edge_bytes = np.minimum(
            byte_values.take(self.cell_starts), byte_values.take(self.cell_ends - 1)
        )
        if not np.any((edge_bytes <= ord(" ")) & (self.cell_lengths > 0)):
            return self
        blocks, start = [], 0
        while start < len(self.data):
            stop = self.data.find(CELL_TERMINATOR.encode(), start + MEGABYTE) + 1 or len(self.data)
            cells = self.data[start:stop].decode().split(CELL_TERMINATOR)
            blocks.append(CELL_TERMINATOR.join(map(str.strip, cells)).encode())
            start = stop
        data = b"".join(blocks)
        return TokenizedRows(data, self.row_stops, self.line_numbers, find_cell_ends(data))


def find_cell_ends(data: bytes) -> IntArray:
    """Return the offset of each `CELL_TERMINATOR` in `data`."""
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(CELL_TERMINATOR))


def _compute_starts(ends: IntArray, gap: int) -> IntArray:
    """Return the starts of consecutive intervals: 0, then `gap` after each end but the last."""
    starts = np.zeros_like(ends)
    np.add(ends[:-1], gap, out=starts[1:])
    return starts
