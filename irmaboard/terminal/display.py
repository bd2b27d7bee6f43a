"""Renders paragraphs and tables as text for a terminal, or as HTML for a notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from irmaboard.terminal.text import format_table, sanitize_text


@dataclass(frozen=True)
class Table:
    """A table whose `text_columns`, given by index, are left-aligned, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: Sequence[int]


@dataclass(frozen=True)
class Link:
    """A paragraph of `text` followed by `url`."""

    text: str
    url: str


type Block = str | Link | Table


def render_text(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_render_text_block, blocks))


def render_html(blocks: Iterable[Block]) -> str:
    """Return `blocks` as HTML. It sets no colors, so it follows the notebook's theme."""
    # The classes stop MathJax 2 and 3 from typesetting a team name that has dollar signs.
    content = "".join(map(_render_html_block, blocks))
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def _render_text_block(block: Block) -> str:
    if isinstance(block, Table):
        return format_table([block.header, *block.rows], text_columns=block.text_columns)
    return sanitize_text(f"{block.text} {block.url}" if isinstance(block, Link) else block)


def _render_html_block(block: Block) -> str:
    if isinstance(block, Table):
        header = _render_html_row(block.header, "th", block.text_columns)
        body = "".join(_render_html_row(row, "td", block.text_columns) for row in block.rows)
        return f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"
    if isinstance(block, Link):
        return f'<p>{escape(block.text)} <a href="{escape(block.url)}">{escape(block.url)}</a></p>'
    return f"<p>{'<br>'.join(map(escape, sanitize_text(block).strip().splitlines()))}</p>"


def _render_html_row(cells: Sequence[object], tag: str, text_columns: Sequence[int]) -> str:
    content = "".join(
        f'<{tag} style="text-align: {"left" if index in text_columns else "right"}">'
        f"{escape(sanitize_text(cell))}</{tag}>"
        for index, cell in enumerate(cells)
    )
    return f"<tr>{content}</tr>"
