"""Formats tables as LaTeX, which requires the booktabs package."""

from collections.abc import Sequence

from irmaboard.challenge.analyses.ranking_tables import Table

_ESCAPES = str.maketrans(
    {
        **{character: rf"\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
    }
)


def format_latex_table(table: Table) -> str:
    """Return `table` as a `tabular`. Every cell is escaped."""
    alignment = ("l" * table.text_column_count).ljust(len(table.header), "r")
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", _format_row(table.header)]
    lines += [r"\midrule", *map(_format_row, table.rows), r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines)


def _format_row(cells: Sequence[str]) -> str:
    line = " & ".join(cell.translate(_ESCAPES) for cell in cells)
    # The preceding line's command would take a leading [ or * as its argument.
    return "{}" * line.lstrip().startswith(("[", "*")) + line + r" \\"
