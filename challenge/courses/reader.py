"""Reads the people of a class list: their identifier, their name and their other columns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from irmaboard.challenge.courses import column_names
from irmaboard.challenge.courses.list_table import ListTable, extract_address, load_list_table
from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.problems import (
    InputError,
    Problem,
    ProblemCollector,
    format_values,
    quote_value,
)
from irmaboard.evaluation.readers.files.input_file import InputFile

_USERNAME = re.compile(r"[\w.+-]{1,150}")


@dataclass(frozen=True)
class Person:
    """One row of a class list. The fields are those of `Enrollment`."""

    identifier: str
    name: str
    cells: dict[str, str]


@dataclass(frozen=True)
class ParsedList:
    """A class list as it was read."""

    columns: list[str]
    identifier_column: str
    name_columns: list[str]
    people: list[Person]
    #: Sentences on the encoding and on each skipped line.
    notes: list[str]


class IdentifierColumnError(InputError):
    """The list cannot be read by the identifying column. `columns` are the ones to choose from."""

    columns: Sequence[str] = ()


def read_class_list(file: InputFile, column: str = "", previous_column: str = "") -> ParsedList:
    """Return the people in `file`, identified by the addresses or usernames in `column`.

    Without `column`, it is `previous_column` if the file has that, and otherwise the only column of
    addresses or usernames. Raises InputError if there is no such column, or a row is invalid.
    """
    table = load_list_table(file, column or previous_column)
    try:
        return _read_people(table, _select_identifier_column(table, column, previous_column))
    except InputError as error:
        column_error = IdentifierColumnError(error.problems, error.more)
        column_error.columns = table.columns
        raise column_error from None


def _select_identifier_column(table: ListTable, column: str, previous_column: str) -> str:
    if column in table.columns:
        return column
    if column:
        if match := _find_column(table, [normalize_column_name(column)]):
            return match
        columns = format_values(table.columns, "or")
        message = f"there is no column {quote_value(column)}. Choose {columns}."
        raise InputError.from_message(message, table.file, code="column_not_found")
    if previous_column in table.columns and _list_values(table, previous_column):
        return previous_column
    candidates = [name for name in table.columns if _can_identify(table, name)]
    if len({tuple(_list_values(table, name)) for name in candidates}) == 1:
        return candidates[0]
    if candidates:
        cause, code = "several columns can identify a person", "ambiguous_identifier_column"
    else:
        cause, code = "no column has email addresses or usernames", "identifier_column_not_found"
    choices = format_values(candidates or table.columns, "or")
    message = f"{cause}. Choose the identifying column: {choices}."
    raise InputError.from_message(message, table.file, code=code)


def _list_values(table: ListTable, column: str) -> list[str]:
    index = table.columns.index(column)
    return [cells[index].lower() for _, cells in table.rows if cells[index]]


def _has_addresses(table: ListTable, column: str) -> bool:
    values = _list_values(table, column)
    is_named = normalize_column_name(column) in column_names.ADDRESS_NAMES
    address_count = sum(bool(extract_address(value)) for value in values)
    return bool(values) and (is_named or 2 * address_count > len(values))


def _can_identify(table: ListTable, column: str) -> bool:
    is_username = normalize_column_name(column) in column_names.USERNAME_NAMES
    return _has_addresses(table, column) or (is_username and bool(_list_values(table, column)))


def _find_column(table: ListTable, keys: Sequence[str]) -> str | None:
    columns = {normalize_column_name(name): name for name in reversed(table.columns)}
    return next((columns[key] for key in keys if key in columns), None)


def _find_name_columns(table: ListTable) -> list[str]:
    first = _find_column(table, column_names.FIRST_NAME_NAMES)
    last = _find_column(table, column_names.LAST_NAME_NAMES)
    if first and last:
        return [first, last]
    column = _find_column(table, column_names.FULL_NAME_NAMES) or last or first
    return [column] if column else []


def _read_people(table: ListTable, column: str) -> ParsedList:
    name_columns, needs_address = _find_name_columns(table), _has_addresses(table, column)
    notes, problems = list(table.notes), ProblemCollector()
    people: dict[str, Person] = {}
    lines: dict[str, int] = {}
    for line, values in table.rows:
        cells = dict(zip(table.columns, values, strict=True))
        if reason := _get_skip_reason(cells, column):
            text = quote_value(", ".join(filter(None, values)))
            notes.append(f"Line {line} is skipped, since {reason}: {text}.")
            continue
        identifier = _parse_identifier(cells[column], needs_address=needs_address)
        name = " ".join(filter(None, (cells[name] for name in name_columns)))
        if not identifier:
            expected = "an email address" if needs_address else "a username"
            message = f"{quote_value(cells[column])} is not {expected}. Correct or delete the row."
            problems.add_problem(Problem(message, table.file, line, code="invalid_identifier"))
        elif identifier not in people:
            people[identifier], lines[identifier] = Person(identifier, name, cells), line
        elif people[identifier].cells == cells:
            notes.append(f"Line {line} is skipped, since it repeats line {lines[identifier]}.")
        else:
            message = (
                f"{quote_value(identifier)} is also on line {lines[identifier]}, with other "
                "values. Keep one row per person."
            )
            problems.add_problem(Problem(message, table.file, line, code="duplicate_identifier"))
    problems.raise_if_any()
    if not people:
        message = f"no row has a value in {quote_value(column)}. Choose another column."
        raise InputError.from_message(message, table.file, code="no_data_rows")
    return ParsedList(table.columns, column, name_columns, list(people.values()), notes)


def _get_skip_reason(cells: dict[str, str], column: str) -> str:
    """Return why the row `cells` enrolls nobody, or "" if it does."""
    first_key = normalize_column_name(next(filter(None, cells.values()), ""))
    # Blackboard gives its preview account this suffix.
    if first_key in column_names.NON_PERSON_NAMES or cells[column].endswith("_previewuser"):
        return "it describes no student"
    if cells[column] == column:
        return "it repeats the header"
    return "" if cells[column] else f"it has no value in {quote_value(column)}"


def _parse_identifier(cell: str, *, needs_address: bool) -> str:
    """Return the address or username in `cell`, in lower case, or "" if it has neither."""
    username = unicodedata.normalize("NFKC", cell).lower()
    is_username = not needs_address and _USERNAME.fullmatch(username)
    return username if is_username else extract_address(cell)
