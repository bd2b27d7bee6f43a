"""Splits a cell that lists several classes: `a;b`, `a b`, `[a, b]`, or a Python or JSON list."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile

from irmaboard.evaluation.normalization import unquote_cell
from irmaboard.evaluation.problems import quote_value
from irmaboard.evaluation.schemes.base import LabelError

#: In order of precedence. A cell with none of them is split at whitespace.
_SEPARATORS = ";|,"
_BRACKETED = re.compile(r"\[(.*)\]|\{(.*)\}|(?:set|c)?\((.*)\)", re.DOTALL)
#: How NumPy 2 prints the items of a list: `np.int64(3)`, `np.str_('cat')`.
_NUMPY_SCALAR = re.compile(r"np\.\w{1,10}\(([^()]{1,500})\)")
_QUOTED_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_WORD_BOUNDARY = re.compile(r"[\s,|]+")
#: A list can have this many items even in a small scheme, since a class may be repeated.
_MIN_ITEM_LIMIT = 1000
#: A spelling of a class can be this much longer than its name, through quotes or decimals.
_NAME_LENGTH_MARGIN = 64


class LabelListParser:
    """Parses lists of classes whose names may contain spaces and separators.

    `parse_class` returns the canonical spelling of one class, or raises `LabelError`.
    `class_names` are the names that may contain spaces or separators.
    """

    def __init__(self, parse_class: Callable[[str], str], class_names: Sequence[str]) -> None:
        self._parse_class = parse_class
        word_counts = [len(_WORD_BOUNDARY.split(name)) for name in class_names]
        self._max_word_count = max(word_counts, default=1)
        self._max_item_count = max(sum(word_counts), _MIN_ITEM_LIMIT)
        self._max_name_length = max(map(len, class_names), default=0) + _NAME_LENGTH_MARGIN

    def parse_list(self, cell: str) -> list[str]:
        """Return the canonical classes of `cell` in order. Raises `LabelError` for any other item.

        A cell that is the name of one class is that class, even if its words are classes too.
        """
        text = unquote_cell(cell)
        names = self._limit_items(_split_items(text, ";"))
        if len(labels := list(takewhile(bool, map(self._find_class, names)))) == len(names):
            return labels
        text = _strip_brackets(text)
        if quoted_items := self._limit_items(_split_quoted_items(text)):
            return list(map(self._parse_class, quoted_items))
        separator = _find_separator(text)
        items = self._limit_items(_split_items(text, separator))
        if self._max_word_count > 1 and separator != ";":
            return self._join_items(items, separator, cell)
        return list(map(self._parse_class, items))

    def _limit_items(self, items: list[str]) -> list[str]:
        if len(items) > self._max_item_count:
            raise LabelError(
                f"the list has {len(items):,} items, more than there are classes. Name each class "
                "at most once.",
                code="label_list_too_long",
            )
        return items

    def _find_class(self, name: str) -> str:
        """Return the one class that `name` stands for, or ""."""
        if len(name) > self._max_name_length:
            return ""
        try:
            label = self._parse_class(name)
        except LabelError:
            return ""
        # In a list, `1,0` and `1,234` are two classes, and not a number.
        return "" if "," in name and "," not in label else label

    def _join_items(self, items: list[str], separator: str | None, cell: str) -> list[str]:
        """Return the only division of `items` into class names, or raise `LabelError`."""
        joiners = [" "] if separator is None else [separator, f"{separator} "]
        #: By item count: the number of divisions of that prefix (capped at 2), and the last step.
        counts, steps = [1] + [0] * len(items), [(0, "")] * (len(items) + 1)
        for start in range(len(items)):
            if not counts[start]:
                continue
            for stop in range(start + 1, min(start + self._max_word_count, len(items)) + 1):
                names = {joiner.join(items[start:stop]) for joiner in joiners}
                for label in filter(None, map(self._find_class, names)):
                    steps[stop], counts[stop] = (start, label), min(counts[stop] + counts[start], 2)
        if counts[-1] > 1:
            raise LabelError(
                f"{quote_value(cell)} can be divided into classes in several ways. Separate the "
                "classes with semicolons.",
                code="ambiguous_label_list",
            )
        if not counts[-1]:
            # The error names the first item that starts no class, not a word of a valid name.
            valid_count = max(index for index, count in enumerate(counts) if count)
            self._parse_class(items[valid_count])
            raise LabelError(f"{quote_value(cell)} is not a list of classes.", code="unknown_class")
        labels, stop = [], len(items)
        while stop:
            stop, label = steps[stop]
            labels.append(label)
        return labels[::-1]


def split_label_cells(cells: Sequence[str]) -> list[list[str]]:
    """Return the items of each of `cells`, a column of lists whose classes are not known.

    Spaces separate items only if no cell has another separator.
    """
    texts = [_strip_brackets(unquote_cell(cell)) for cell in cells]
    quoted_items = list(map(_split_quoted_items, texts))
    unquoted_texts = (text for text, items in zip(texts, quoted_items, strict=True) if not items)
    separator = _find_separator("".join(unquoted_texts))
    return [
        items or _split_items(text, separator)
        for text, items in zip(texts, quoted_items, strict=True)
    ]


def _find_separator(text: str) -> str | None:
    return next((separator for separator in _SEPARATORS if separator in text), None)


def _split_items(text: str, separator: str | None) -> list[str]:
    return list(filter(None, map(str.strip, text.split(separator))))


def _strip_brackets(text: str) -> str:
    match = _BRACKETED.fullmatch(text)
    return _NUMPY_SCALAR.sub(r"\1", match[match.lastindex or 0]).strip() if match else text


def _split_quoted_items(text: str) -> list[str]:
    """Return the strings of `text` if it consists of string literals, and otherwise []."""
    items, position = [], 0
    while match := _QUOTED_ITEM.match(text, position):
        items.append(_decode_literal(match[0]))
        gap = _WORD_BOUNDARY.match(text, match.end())
        position = (gap or match).end()
    return items if position == len(text) else []


def _decode_literal(literal: str) -> str:
    if "\\" in literal:
        with suppress(ValueError, SyntaxError):
            return str((json.loads if literal[0] == '"' else ast.literal_eval)(literal))
    return literal[1:-1]
