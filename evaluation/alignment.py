"""Checks that in-memory columns, which are paired by position, describe the same rows."""

from collections.abc import Mapping, Set
from itertools import combinations

from irmaboard.evaluation.problems import InputError


def require_label_sequence(**named_values: object) -> None:
    """Raise `InputError` for an argument whose iteration does not give one label per row.

    A DataFrame would give its column names, a mapping its keys, and a string its characters.
    """
    for name, value in named_values.items():
        if isinstance(value, str | Mapping | Set) or getattr(value, "ndim", 1) != 1:
            raise InputError.from_message(
                f"{name} must be a list, array or Series with one label per image, but it is a "
                f"{type(value).__name__}{getattr(value, 'shape', '')}.",
                code="invalid_label_sequence",
            )


def require_same_index(**named_values: object) -> None:
    """Raise `InputError` if two arguments are pandas objects whose indexes differ.

    Pairing such objects by position and pairing them by index give different results. Arguments
    without a pandas index, such as lists and arrays, are ignored. The keywords name the arguments
    in the message.
    """
    indexes = {
        name: index
        for name, value in named_values.items()
        if hasattr(index := getattr(value, "index", None), "equals")
    }
    for first, second in combinations(indexes, 2):
        if not indexes[first].equals(indexes[second]):  # type: ignore[union-attr]
            raise InputError.from_message(
                f"{first} and {second} have different indexes. To pair their rows by index, pass "
                f"{second}.loc[{first}.index]. To pair them by position, pass {second}.to_numpy().",
                code="index_mismatch",
            )
