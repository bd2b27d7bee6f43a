"""Parsing of the worksheets of an XLSX workbook."""

import io
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

lazy from openpyxl import load_workbook

from irmaboard.evaluation.dependencies import report_missing_dependency
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.tables.raw_table import HEAD_ROW_COUNT, RawTable
from irmaboard.evaluation.readers.tables.tokenized_rows import NumberedRow, TokenizedRows
from irmaboard.evaluation.readers.tables.xlsx_limits import build_unreadable_workbook_error


@report_missing_dependency()
def parse_xlsx(
    data: bytes, file: str, limits: Limits, *, keep_zero_padding: bool = False
) -> list[RawTable]:
    """Return one table per visible sheet of the workbook `data`.

    If there are several, each table is named `file [sheet title]`. With `keep_zero_padding`, the
    integer 7 in a number format such as `000` is read as it is displayed, `007`.
    """
    # openpyxl streams the rows. A reader that allocates the declared range of a sheet runs out of
    # memory on a small file that addresses a distant cell. openpyxl rejects XML entities because
    # defusedxml is installed.
    raw_tables, size_counter = [], _SheetSizeCounter(limits)
    try:
        # The workbook has reference cycles, which would keep `data` until a full collection.
        with warnings.catch_warnings(action="ignore"), io.BytesIO(data) as stream:
            workbook = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                name = f"{file} [{sheet.title}]" if len(sheets) > 1 else file
                # Some writers declare wrong dimensions, which would truncate the table.
                sheet.reset_dimensions()
                values = (
                    (tuple(map(_pad_integer, row)) for row in sheet.iter_rows())
                    if keep_zero_padding
                    else sheet.iter_rows(values_only=True)
                )
                rows = size_counter.iterate_rows(values, name)
                raw_tables.append(RawTable(name, TokenizedRows.from_rows(rows), limits))
    except InputError, ModuleNotFoundError:
        raise
    except Exception as error:  # openpyxl propagates any error of its zip and XML parsers.
        raise build_unreadable_workbook_error(file) from error
    if not raw_tables:
        raise InputError.from_message(
            "the workbook has no visible sheet. Unhide the sheet with the table.",
            file,
            code="no_visible_sheet",
        )
    return raw_tables


def _pad_integer(cell: Any) -> object:
    """Return the value of the openpyxl `cell`, with the leading zeros of its number format."""
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


class _SheetSizeCounter:
    """Enforces `limits` on the expanded size of all sheets of a workbook.

    A few bytes of XML can address a distant cell, or repeat a long shared string.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.row_count = self.cell_count = self.character_count = 0

    def iterate_rows(
        self, values: Iterable[tuple[object, ...]], file: str
    ) -> Iterator[NumberedRow]:
        for line, row in enumerate(values, 1):
            self.row_count += 1
            self.cell_count += len(row)
            self.limits.check_table(
                file, rows=self.row_count - HEAD_ROW_COUNT, cells=self.cell_count
            )
            if row.count(None) < len(row):
                cells = ["" if value is None else str(value) for value in row]
                self.character_count += sum(map(len, cells))
                self.limits.check_unpacked_size(file, self.character_count)
                yield line, cells
