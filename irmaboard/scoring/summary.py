"""The summaries that runs, results and datasets show as text and as HTML."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from irmaboard.terminal.display import Block, Table, render_html, render_text


@dataclass(frozen=True)
class Summary:
    """A caption, a table and notes. All strings are plain text."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def build_blocks(self) -> list[Block]:
        table = Table(self.header, self.rows, text_columns=range(len(self.header)))
        return [self.caption, table, *self.notes]


class Displayable(ABC):
    """Shows `build_summary()` in a terminal and in Jupyter."""

    @abstractmethod
    def build_summary(self) -> Summary: ...

    def __repr__(self) -> str:
        return render_text(self.build_summary().build_blocks())

    def _repr_html_(self) -> str:
        return render_html(self.build_summary().build_blocks())


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or the regular plural of `noun`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
