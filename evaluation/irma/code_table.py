"""Code tables in IRMA's format, which list the valid codes of each axis and their names."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from irmaboard.evaluation.irma.constants import (
    ALPHABET,
    AXIS_LENGTHS,
    AXIS_NAMES,
    NODES_BY_CHILD_COUNT,
    TOP_LEVEL_NAMES,
)
from irmaboard.evaluation.problems import InputError, quote_value

_ENTRY = re.compile(r"\[([0-9a-z]+)\]\s*(.*)")


@dataclass(frozen=True)
class Axis:
    """One axis of a code table: a tree whose nodes are code prefixes of up to `length`
    characters."""

    name: str
    length: int
    #: The characters that may follow each prefix. Only 0 may follow a prefix that is absent.
    children: Mapping[str, str]
    #: The name of each node that has one, by code prefix.
    names: Mapping[str, str]

    def list_choices(self, code: str) -> list[str]:
        """Return the characters that the table allows at each position of `code`."""
        return [self.children.get(code[:i], "0") for i in range(len(code))]

    def describe_code(self, code: str) -> str:
        """Return the names of the nodes on the path of `code`, or the code if none has a name."""
        prefix = code.partition("*")[0].rstrip("0")
        if not prefix:
            return "don't know" if code.startswith("*") else "unspecified"
        names = [self.names.get(prefix[: i + 1]) for i in range(len(prefix))]
        return ", ".join(filter(None, names)) or prefix


@dataclass(frozen=True)
class CodeTable:
    """The axes of a code, in the order of its hyphen-separated parts."""

    axes: tuple[Axis, ...]

    def describe_code(self, code: str) -> dict[str, str]:
        """Return the description of each part of `code` by axis name. A part may be a prefix."""
        parts = zip(self.axes, code.split("-"), strict=True)
        return {axis.name: axis.describe_code(part) for axis, part in parts}

    def to_text(self) -> str:
        """Return the table in the text format that `parse_irma_code_table` reads."""
        lines = []
        for axis in self.axes:
            codes = {prefix + step for prefix, steps in axis.children.items() for step in steps}
            # A parser infers the length of the axis from its longest entry.
            codes |= {"0" * length for length in range(1, axis.length + 1)}
            lines.append(f"* {axis.name}")
            lines += [f"[{code}] {axis.names.get(code, '')}".strip() for code in sorted(codes)]
        return "\n".join(lines) + "\n"

    def to_json(self) -> list[dict[str, Any]]:
        """Return the stored form of the table. Its keys must not change."""
        return [
            {
                "name": axis.name,
                "length": axis.length,
                "children": axis.children,
                "names": axis.names,
            }
            for axis in self.axes
        ]

    @classmethod
    def from_json(cls, axes: list[dict[str, Any]]) -> CodeTable:
        """Return the table whose `to_json` gave `axes`."""
        return cls(
            tuple(
                Axis(axis["name"], axis["length"], axis["children"], axis["names"]) for axis in axes
            )
        )


@cache
def get_builtin_code_table() -> CodeTable:
    """Return the IRMA table of 2008-04-14, with names for only the top level of each axis."""
    axes = []
    for name, length in zip(AXIS_NAMES, AXIS_LENGTHS, strict=True):
        children = {
            prefix.strip("."): ALPHABET[:count]
            for count, prefixes in NODES_BY_CHILD_COUNT[name].items()
            for prefix in prefixes.split()
        }
        names = dict(zip(children[""][1:], TOP_LEVEL_NAMES[name], strict=True))
        axes.append(Axis(name, length, children, names))
    return CodeTable(tuple(axes))


def parse_irma_code_table(text: str, file: str) -> CodeTable:
    """Parse a table of IRMA's four axes. `file` names the source of `text` in errors.

    A line that starts with an asterisk opens an axis, and `[code] name` lines follow it.
    """
    sections = _parse_sections(text, file)
    for position, section in enumerate(sections):
        if section.heading in AXIS_NAMES and AXIS_NAMES.index(section.heading) != position:
            remedy = f"Order the axes {', '.join(AXIS_NAMES)}."
            raise InputError.from_message(
                f"the axis {quote_value(section.heading)} is out of order. {remedy}",
                file,
                section.line,
                code="invalid_axis_order",
            )
    if len(sections) != len(AXIS_NAMES) or not all(section.names for section in sections):
        message = (
            f"the code table must have four axes ({', '.join(AXIS_NAMES)}), "
            "each under a line of asterisks."
        )
        raise InputError.from_message(message, file, code="invalid_axis_count")
    return CodeTable(
        tuple(map(_build_axis, AXIS_NAMES, AXIS_LENGTHS, (section.names for section in sections)))
    )


def parse_custom_code_table(text: str, file: str) -> CodeTable:
    """Parse a table in the format of `parse_irma_code_table` that has arbitrary axes.

    An axis takes its name from its heading, and its length from its longest code.
    """
    sections = [section for section in _parse_sections(text, file) if section.names]
    names = [section.heading or f"axis {i}" for i, section in enumerate(sections, 1)]
    if not names or len(set(names)) < len(names):
        raise InputError.from_message(
            "an axis heading is missing or duplicated. "
            "Give each axis a unique heading, such as * color.",
            file,
            code="invalid_axis_heading",
        )
    axes = (
        _build_axis(name, max(map(len, section.names)), section.names)
        for name, section in zip(names, sections, strict=True)
    )
    return CodeTable(tuple(axes))


def has_code_entries(text: str) -> bool:
    """Return whether `text` has a line of the form `[code] name`."""
    return any(_ENTRY.fullmatch(line.strip()) for line in text.splitlines())


@dataclass
class _Section:
    heading: str
    line: int
    names: dict[str, str]


def _parse_sections(text: str, file: str) -> list[_Section]:
    sections: list[_Section] = []
    for line_number, line in enumerate(map(str.strip, text.splitlines()), 1):
        entry = _ENTRY.fullmatch(line)
        if line.startswith("*"):
            # A heading may be a banner of several lines.
            if not sections or sections[-1].names:
                sections.append(_Section("", line_number, {}))
            if heading := line.strip("* ").lower():
                sections[-1] = _Section(heading, line_number, {})
        elif entry and sections:
            code, name = entry.groups()
            if code[:-1] and code[:-1] not in sections[-1].names:
                message = f"[{code}] has no parent. Add [{code[:-1]}] above it."
                raise InputError.from_message(
                    message, file, line_number, code="missing_parent_code"
                )
            sections[-1].names[code] = " ".join(unicodedata.normalize("NFC", name).split())
        elif line and not line.startswith("#"):
            message = f"{quote_value(line)} is neither an axis heading nor an entry like [11] name."
            raise InputError.from_message(
                message, file, line_number, code="invalid_code_table_line"
            )
    return sections


def _build_axis(name: str, length: int, names: dict[str, str]) -> Axis:
    children: dict[str, str] = {}
    for code in names:
        siblings = children.setdefault(code[:-1], "0")
        if code[-1] not in siblings:
            children[code[:-1]] += code[-1]
    node_names = {code: text for code, text in names.items() if not code.endswith("0")}
    return Axis(name, length, children, node_names)
