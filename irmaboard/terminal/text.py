"""Plain text for the terminal. Names come from other users, so control characters are removed."""

from collections.abc import Sequence

from irmaboard.evaluation.metrics.formatting import format_score


def sanitize_text(value: object) -> str:
    """Return `str(value)` with every non-printable character except newline replaced by a space."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in str(value))


def format_table(rows: Sequence[Sequence[object]], *, text_columns: Sequence[int]) -> str:
    """Return `rows` in aligned columns, with floats formatted as scores.

    The columns whose indexes are in `text_columns` are left-aligned, and the others right-aligned.
    """
    cells = [
        [format_score(value) if isinstance(value, float) else sanitize_text(value) for value in row]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if index in text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
    return "\n".join(map(str.rstrip, lines))
