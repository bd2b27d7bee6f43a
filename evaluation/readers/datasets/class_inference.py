"""Inference of the classes of a flat scheme from a label table."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from irmaboard.evaluation.normalization import normalize_class_name, normalize_token, strip_quotes
from irmaboard.evaluation.problems import InputError, format_values, join_words, quote_value
from irmaboard.evaluation.readers.labels.named_columns import NamedColumns
from irmaboard.evaluation.readers.tables.numbers import is_binary_column, parse_number
from irmaboard.evaluation.readers.tables.string_column import StringColumn
from irmaboard.evaluation.schemes.label_lists import split_label_cells

#: An integer formatted as a float: 2.0, -1.0 or 1e+05.
_FLOAT_SPELLING = re.compile(r"-?[0-9]+[.,]0*|-?[0-9][0-9.,]*[eE]\+[0-9]+")


def infer_classes(columns: NamedColumns, name: str, clutter: str | None) -> list[str]:
    """Return the distinct labels of the column `name`: numbers first, in ascending order."""
    hint = build_one_hot_hint(columns) if columns.find_column(name) is None else ""
    return _list_distinct_classes(columns.get_values(name, hint), columns.file, name, clutter)


def infer_multilabel_classes(columns: NamedColumns, name: str) -> tuple[list[str], str]:
    """Return the classes of the multi-label scheme `name`, and a note that states their source.

    They are the items in the cells of the column `name`. If there is no such column, they are the
    names of the columns of 0 and 1.
    """
    class_columns = list_multi_hot_columns(columns)
    if columns.find_column(name) is None and len(class_columns) > 1:
        classes, source = list(map(normalize_class_name, class_columns)), "columns of 0 and 1"
    else:
        lists = split_label_cells(list(dict.fromkeys(columns.get_values(name))))
        items = [item for items in lists for item in items]
        classes, source = _list_distinct_classes(items, columns.file, name, None), "lists"
    note = f"The {source} in {columns.file} give {name} the classes {format_values(classes)}."
    return classes, note


def list_multi_hot_columns(columns: NamedColumns) -> list[str]:
    """Return the names of the columns in which most cells are 0 or 1.

    A column with a few other cells is still a class, so that those cells are reported as errors.
    """

    def is_mostly_binary(cells: StringColumn) -> bool:
        binary_count = sum(
            count
            for cell, count in cells.labels.count_labels().items()
            if normalize_token(strip_quotes(cell)) in ("0", "1", "true", "false")
        )
        return 2 * binary_count > len(cells)

    return [
        name
        for name, cells in columns.cells.items()
        if is_binary_column(cells) or is_mostly_binary(cells)
    ]


def build_one_hot_hint(columns: NamedColumns) -> str:
    """Return a sentence to append to an error message if `columns` look one-hot, or else ""."""
    names = columns.list_binary_columns()
    if len(names) < 2:
        return ""
    return (
        f" {format_values(names)} look like one-hot columns. If they are the classes of one "
        "scheme, choose One-hot or Multi-label on the site, or list them as its classes in "
        "[[schemes]]."
    )


def _list_distinct_classes(
    labels: Sequence[str], file: str, name: str, clutter: str | None
) -> list[str]:
    spellings, clutter_key = defaultdict(list), normalize_token(clutter or "")
    for cell in dict.fromkeys(map(normalize_class_name, labels)):
        if strip_quotes(cell) not in ("", "*") and normalize_token(cell) != clutter_key:
            spellings[normalize_token(strip_quotes(cell))].append(cell)
    for cells in spellings.values():
        if len(cells) > 1:
            raise InputError.from_message(
                f"{join_words(list(map(quote_value, cells)))} differ only in spelling. Use one "
                "spelling or, if they are different classes, declare them or give a hierarchy.",
                file,
                code="inconsistent_class_spelling",
            )
    if len(spellings) < 2:
        message = f"{name} has fewer than two classes. Check its column, or declare the classes."
        raise InputError.from_message(message, file, code="too_few_classes")
    classes = [
        key if _FLOAT_SPELLING.fullmatch(cells[0]) else cells[0] for key, cells in spellings.items()
    ]
    return sorted(classes, key=_get_sort_key)


def _get_sort_key(label: str) -> tuple[float, str]:
    number = parse_number(label)
    return number if math.isfinite(number) else math.inf, label.lower()
