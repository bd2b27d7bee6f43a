"""The four IRMA schemes: class numbers for 2005 and 2006, codes for 2007 and 2008."""

from typing import override

from irmaboard.evaluation.irma.code_table import CodeTable, get_builtin_code_table
from irmaboard.evaluation.irma.constants import AXIS_LENGTHS, CLUTTER_LABEL
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.tree import FlatScheme

_CLUTTER_CODE = "CCCC-CCC-CCC-CCC"


def _configure_irma_scheme(scheme: Scheme, column_suffix: str) -> Scheme:
    """Set the clutter label, column names and file names of an IRMA `scheme`, and return it.

    `column_suffix` follows the year in the IRMA release's column name, as in `05_class`.
    """
    year = scheme.name
    scheme.is_irma, scheme.clutter = True, CLUTTER_LABEL
    scheme.clutter_spellings = frozenset(
        spelling.lower() for spelling in (CLUTTER_LABEL, _CLUTTER_CODE, "\\N")
    )
    scheme.column_names = (f"{year[2:]}_{column_suffix}", f"sub_{year[2:]}")
    scheme.file_names = (f"sub_{year[2:]}",)
    return scheme


class NumberedScheme(FlatScheme):
    """An IRMA scheme with classes numbered from 1 to `class_count`.

    Each class corresponds to a code whose parts are truncated to `code_lengths`.
    """

    def __init__(self, year: str, class_count: int, code_lengths: tuple[int, ...]) -> None:
        super().__init__(year, map(str, range(1, class_count + 1)))
        _configure_irma_scheme(self, "class")
        self.code_lengths = code_lengths

    @override
    def _format_remedy(self) -> str:
        return f"Write a class number from 1 to {len(self.classes)}, or *."


def build_irma_schemes(table: CodeTable | None = None) -> tuple[Scheme, ...]:
    """Return the schemes 2005 to 2008. `table` defaults to the built-in code table."""
    table = table or get_builtin_code_table()
    return (
        NumberedScheme("2005", 57, (2, 1, 2, 1)),
        NumberedScheme("2006", 116, AXIS_LENGTHS),
        _configure_irma_scheme(CodeScheme("2007", table), "irma_code"),
        _configure_irma_scheme(CodeScheme("2008", table), "irma_code"),
    )
