"""Parses delimited text into a table, detecting its encoding and separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.normalization import (
    COMMENT_PREFIXES,
    IMAGE_EXTENSIONS,
    has_image_extension,
    is_hash_id,
    is_id_like,
)
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.encoding import convert_to_utf8
from irmaboard.evaluation.readers.tables.raw_table import HEAD_ROW_COUNT, RawTable, is_comment
from irmaboard.evaluation.readers.tables.tokenized_rows import (
    CELL_TERMINATOR,
    NumberedRow,
    TokenizedRows,
    find_cell_ends,
)

_SEP_LINE = re.compile(r'"?sep=([^\w"\n])"?[^\w\n]*(?=\n)', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_PADDING = re.compile(r"(?<=[,;])\s+|(?<!\s)\s+(?=[,;])")
_DECIMAL_COMMAS = re.compile(r"[^,\s]+(?: +-?[0-9]+(?:,[0-9]+)?(?:[eE][-+]?[0-9]+)?){2,}")
#: An image path at the start of a line, which may contain spaces. The pattern does not match if an
#: id or label precedes the path.
_LEADING_PATH = re.compile(
    rb'^(?:[^"\s/\\]{0,255}|[a-z_\x80-\xff]{2}[^"\n/\\]{0,255})[/\\](?!N )'
    + rf'[^"\n]{{0,255}}?\.(?:{"|".join(IMAGE_EXTENSIONS)})(?= )'.encode(),
    re.IGNORECASE | re.MULTILINE,
)
_COMMENT = re.compile(rf"^[^\S\n]*+(?:{'|'.join(COMMENT_PREFIXES)}).*".encode(), re.MULTILINE)
_ID_BEFORE_LIST = re.compile(r"([^,;|\t]+)([,|\t])([^,;|\t]+);[^,|\t]+")
_ANY_SEPARATOR = re.compile(r"[\s,;|]")


def parse_csv(data: bytes, file: str, limits: Limits) -> RawTable:
    """Parse the delimited text `data` within `limits`. `file` names it in errors."""
    data, legacy_encoding = convert_to_utf8(data, file)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    head = data[:200_000].decode(errors="ignore")
    if separator_match := _SEP_LINE.match(head):
        data = data[len(separator_match[0].encode()) :]
    separator = separator_match[1] if separator_match else _detect_separator(head)
    if separator == " ":
        data = data.replace(b"\t", b" ").replace("\xa0".encode(), b" ")
        prefix = data[:10_000]
        if (b"/" in prefix or b"\\" in prefix) and _LEADING_PATH.search(prefix):
            data = _LEADING_PATH.sub(rb'"\g<0>"', data)
    # A spreadsheet writes every row that was ever formatted, which can be a million.
    data = data.rstrip(b"\n,;\t ")
    data += b"\n"
    rows = _tokenize_rows(data, separator, file, limits)
    del data
    return RawTable(file, rows, limits, legacy_encoding)


def _detect_separator(text: str) -> str:
    """Return the separator that gives the most lines of `text` the same cell count.

    A space means any run of whitespace.
    """
    all_lines = (line.rstrip("\n") for line in io.StringIO(text))
    data_lines = (line for line in all_lines if line.strip() and not _is_plain_comment(line))
    lines = [_QUOTED.sub("x", line) for line in islice(data_lines, 2 * HEAD_ROW_COUNT)]
    sample = [_PADDING.sub("", line.strip()) for line in lines]

    def count_consistent_lines(separator: str) -> int:
        counts = Counter(line.count(separator) for line in sample if separator in line)
        return max(counts.values(), default=0)

    # The comma is last so that it loses ties: beside another separator it is a decimal comma.
    best_separator = max(";\t|,", key=count_consistent_lines)
    if 2 * sum(best_separator in line for line in sample) < len(sample):
        return " "
    if best_separator == ";" and (id_separator := _find_separator_before_lists(sample)):
        return id_separator
    has_decimal_commas = (bool(_DECIMAL_COMMAS.fullmatch(line)) for line in sample)
    if best_separator == "," and 2 * sum(has_decimal_commas) > len(sample):
        return " "
    # Tabs that only align the columns vary in number between lines.
    is_aligned = best_separator == "\t" and len({len(line.split()) for line in sample}) == 1
    return " " if is_aligned and len({line.count("\t") for line in lines}) > 1 else best_separator


def _find_separator_before_lists(lines: list[str]) -> str | None:
    """Return the separator after the id if all `lines` are like `17,cat;dog`, with a list."""
    matches = list(map(_ID_BEFORE_LIST.fullmatch, lines))
    if all(match and match[2] + match[3] == ",0" for match in matches):
        return None  # `17,0;cat` is the id 17 with a decimal comma.
    separators = {
        match[2] if match and is_id_like(match[1]) and not has_image_extension(match[3]) else None
        for match in matches
    }
    return separators.pop() if len(separators) == 1 else None


def _is_plain_comment(line: str) -> bool:
    """Return whether `line` is a comment that does not start with an id such as `#1.png`."""
    return is_comment(line) and not is_hash_id(_ANY_SEPARATOR.split(line.lstrip(), maxsplit=1)[0])


def _strip_comment_quotes(match: re.Match[bytes]) -> bytes:
    """Remove the quotes from a comment line, where they must not open a cell."""
    is_comment_line = _is_plain_comment(match[0][:1000].decode(errors="ignore"))
    return match[0].replace(b'"', b"") if is_comment_line else match[0]


def _tokenize_rows(data: bytes, separator: str, file: str, limits: Limits) -> TokenizedRows:
    """Split `data` into cells: vectorized if no quote matters, and otherwise with `csv`."""
    separator_bytes = separator.encode()
    # Blank lines are not rows, and some writers leave one after every row.
    line_count, row_count = _count_bytes_and_runs(data, b"\n")
    limits.check_table(file, rows=max((line_count - 1) // 2, row_count - 1) - HEAD_ROW_COUNT)
    separator_count, separator_run_count = _count_bytes_and_runs(data, separator_bytes[-1:])
    limits.check_table(file, cells=separator_run_count if separator == " " else separator_count)
    if len(separator_bytes) > 1 or (
        b'"' in data and not _are_quotes_redundant(data, separator_bytes)
    ):
        return TokenizedRows.from_rows(_iterate_quoted_rows(data, separator, file))
    if b'"' in data:
        return _tokenize_rows(data.translate(None, b'"'), separator, file, limits)
    if separator == " " and (
        separator_count > separator_run_count or data.startswith(separator_bytes) or b"\n " in data
    ):
        data = _collapse_spaces(data)
    # Without quotes, every separator and every line's end closes a cell.
    terminated = data.translate(
        bytes.maketrans(separator_bytes + b"\n", 2 * CELL_TERMINATOR.encode())
    )
    cell_ends = find_cell_ends(terminated)
    row_stops = np.flatnonzero(np.frombuffer(data, np.uint8).take(cell_ends) == ord("\n")) + 1
    tokenized = TokenizedRows(terminated, row_stops, np.arange(1, line_count + 1), cell_ends)
    if len(oversized_cells := np.flatnonzero(tokenized.cell_lengths > csv.field_size_limit())):
        raise _build_unparsable_row_error(
            file, int(row_stops.searchsorted(oversized_cells[0], "right")) + 1
        )
    return tokenized


def _are_quotes_redundant(data: bytes, separator: bytes) -> bool:
    """Return whether removing all quotes from `data` leaves its cells unchanged."""
    terminated = data.translate(bytes.maketrans(separator + b"\n", 2 * CELL_TERMINATOR.encode()))
    ends, byte_values = find_cell_ends(terminated), np.frombuffer(data, np.uint8)
    sizes = np.diff(ends, prepend=-1) - 1
    is_quoted = byte_values.take(ends - sizes) == ord('"')
    is_quoted &= byte_values.take(ends - 1) == ord('"')
    # With a space as the separator, an empty cell exists only through its quotes.
    is_quoted &= sizes >= (3 if separator == b" " else 2)
    return 2 * int(np.count_nonzero(is_quoted)) == data.count(b'"')


def _collapse_spaces(data: bytes) -> bytes:
    """Return `data` without the spaces that start a line or follow a space."""
    byte_values = np.frombuffer(data, np.uint8)
    keep_mask = byte_values != ord(" ")
    keep_mask[1:] |= keep_mask[:-1] & (byte_values[:-1] != ord("\n"))
    return bytes(byte_values[keep_mask])


def _count_bytes_and_runs(data: bytes, byte: bytes) -> tuple[int, int]:
    """Return the number of occurrences of `byte` in `data`, and of consecutive runs of it.

    A run at the end of `data` is not counted. Processing in blocks bounds memory use.
    """
    byte_values, count, run_count = np.frombuffer(data, np.uint8), 0, 0
    for start in range(0, len(byte_values), MEGABYTE):
        matches = byte_values[start : start + MEGABYTE + 1] == ord(byte)
        count += int(np.count_nonzero(matches[:MEGABYTE]))
        run_count += int(np.count_nonzero(matches[:-1] > matches[1:]))
    return count, run_count


def _iterate_quoted_rows(data: bytes, separator: str, file: str) -> Iterator[NumberedRow]:
    """Yield the first line number and the cells of each row, as `csv.reader` parses them."""
    if any(prefix[:1].encode() in data for prefix in COMMENT_PREFIXES):
        data = _COMMENT.sub(_strip_comment_quotes, data)
    # The appended empty line becomes part of a cell only if a quote is unterminated.
    lines: Iterator[str] = chain(map(bytes.decode, io.BytesIO(data)), ["\n"])
    if separator == " ":
        lines = (f"{line.strip()}\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start_line, last_line = 1, data.count(b"\n") + 1
    try:
        for cells in reader:
            if cells and reader.line_num == last_line:
                raise csv.Error
            yield start_line, cells
            start_line = reader.line_num + 1
    except csv.Error:
        raise _build_unparsable_row_error(file, start_line) from None


def _build_unparsable_row_error(file: str, line: int) -> InputError:
    return InputError.from_message(
        f"a quote is unterminated, or a cell is longer than {csv.field_size_limit():,} characters. "
        "Correct this line.",
        file,
        line,
        code="unparsable_row",
    )
