"""Size limits on the XML of an XLSX workbook, checked before openpyxl builds objects from it."""

import io
import re
import zipfile
from xml.parsers import expat

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.archives import check_compression_ratio, extract_member
from irmaboard.evaluation.readers.tables.raw_table import HEAD_ROW_COUNT

_MAX_SHEETS = 100
#: The parts that openpyxl streams by row or by string. It loads all other parts entirely.
_STREAMED_PART = re.compile(r"xl/(?:worksheets/[^/]*|sharedStrings)\.xml", re.IGNORECASE)
_UNREAD_PART = re.compile(
    r"xl/(?:calcChain|comments|threadedComments/|pivotCache/).*|.*(?<!\.xml)(?<!\.rels)",
    re.IGNORECASE,
)
#: A cell with a formula or a string is up to three elements.
_ELEMENTS_PER_CELL = 3
#: An element or attribute that openpyxl retains takes as much memory as this many cells.
_CELLS_PER_NODE = 8
_CHUNK_BYTES = MEGABYTE // 4


def copy_checked_workbook(
    archive: zipfile.ZipFile, compressed_size: int, file: str, limits: Limits
) -> bytes:
    """Check each part of `archive` against `limits`, and return an uncompressed copy.

    The copy is needed because openpyxl trusts the sizes that an archive declares. `compressed_size`
    is the size of the uploaded file. Parts without cells, such as pictures, are emptied.
    """
    uncompressed_size = sum(member.file_size for member in archive.infolist())
    # XML takes far more time and memory to parse than text of the same size.
    check_compression_ratio(
        file,
        compressed_size=compressed_size,
        uncompressed_size=uncompressed_size,
        exempt_size=4 * MEGABYTE,
    )
    buffer, counter = io.BytesIO(), _MarkupCounter(file, limits)
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            part = (
                b""
                if _UNREAD_PART.fullmatch(name)
                else extract_member(archive, archive.getinfo(name), file)
            )
            if part:
                counter.check_part(part, is_streamed=bool(_STREAMED_PART.fullmatch(name)))
            copy.writestr(name, part)
    return buffer.getvalue()


def build_unreadable_workbook_error(file: str) -> InputError:
    return InputError.from_message(
        "the workbook cannot be parsed. Save it again as .xlsx or CSV.",
        file,
        code="unreadable_workbook",
    )


class _MarkupCounter:
    """Counts the elements and attributes of a workbook's parts while streaming them."""

    def __init__(self, file: str, limits: Limits) -> None:
        self._file, self._limits = file, limits
        self._element_count = self._row_count = self._sheet_count = 0
        #: Node counts (elements and attributes): retained, in the current row, in the largest row.
        self._retained_count = self._row_node_count = self._max_row_node_count = 0
        self._is_streamed = self._is_in_row = False

    def check_part(self, part: bytes, *, is_streamed: bool) -> None:
        self._is_streamed, self._is_in_row = is_streamed, False
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = (
            self._handle_start_tag,
            self._handle_end_tag,
        )
        parser.StartDoctypeDeclHandler = self._reject_doctype
        bytes_without_element = 0
        for start in range(0, len(part), _CHUNK_BYTES):
            previous_count = self._element_count
            try:
                parser.Parse(part[start : start + _CHUNK_BYTES])
            except expat.ExpatError as error:
                raise build_unreadable_workbook_error(self._file) from error
            # Reject a start tag with a million attributes before the parser has buffered all of it.
            bytes_without_element = (
                bytes_without_element + _CHUNK_BYTES if self._element_count == previous_count else 0
            )
            if bytes_without_element > MEGABYTE:
                raise build_unreadable_workbook_error(self._file)
            self._check_counts()

    def _handle_start_tag(self, name: str, attributes: dict[str, str]) -> None:
        self._element_count += 1
        if self._is_in_row:
            self._row_node_count += 1 + len(attributes)
        elif self._is_streamed and name.endswith((" row", " si")):
            self._is_in_row, self._row_node_count = True, len(attributes)
            self._row_count += name.endswith(" row")
        else:
            self._retained_count += 1 + len(attributes)
            self._sheet_count += name.endswith(" sheet")

    def _handle_end_tag(self, name: str) -> None:
        if self._is_in_row and name.endswith((" row", " si")):
            self._is_in_row = False
            self._max_row_node_count = max(self._max_row_node_count, self._row_node_count)

    def _reject_doctype(self, *_: object) -> None:
        raise build_unreadable_workbook_error(self._file)

    def _check_counts(self) -> None:
        if self._sheet_count > _MAX_SHEETS:
            message = f"the workbook exceeds the limit of {_MAX_SHEETS} sheets. Remove some."
            raise InputError.from_message(message, self._file, code="too_many_sheets")
        cell_count = self._element_count // _ELEMENTS_PER_CELL
        self._limits.check_table(
            self._file, rows=self._row_count - HEAD_ROW_COUNT, cells=cell_count
        )
        node_count = self._retained_count + max(self._max_row_node_count, self._row_node_count)
        if node_count * _CELLS_PER_NODE > self._limits.cells:
            message = f"the workbook's markup exceeds {self._limits.description}. Save it as CSV."
            raise InputError.from_message(message, self._file, code="workbook_markup_too_large")
