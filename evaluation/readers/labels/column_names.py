"""Recognition of label columns by their names."""

import re
from collections.abc import Sequence
from functools import lru_cache

from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.schemes.base import Scheme

PREDICTION_NAMES = (
    "prediction", "predicted", "pred", "predictedclass", "predictedlabel", "predictedcode",
)  # fmt: skip
#: Label column names that do not identify a scheme, unless combined with one, as in pred_2007.
LABEL_NAMES = (
    *PREDICTION_NAMES,
    "label", "class", "code", "irmacode", "irma", "category", "target", "truth", "scheme",
)  # fmt: skip

_WORD = re.compile(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+[0-9]*(?![a-z])|[0-9]+[a-z]*")


@lru_cache(maxsize=256)
def list_column_keys(scheme: Scheme) -> set[str]:
    """Return the normalized form of every accepted name for the column of `scheme`."""
    key = normalize_column_name(scheme.name)
    # R prefixes an X to a name that starts with a digit.
    return {
        key,
        *map(normalize_column_name, scheme.column_names),
        *(f"x{normalize_column_name(name)}" for name in (key, *scheme.column_names)),
        *(word + key for word in LABEL_NAMES),
        *(key + word for word in LABEL_NAMES),
    }


def is_label_column_name(name: str, schemes: Sequence[Scheme]) -> bool:
    """Return whether `name` is one of `LABEL_NAMES`, or the column name of one of `schemes`."""
    return normalize_column_name(name) in LABEL_NAMES or any(
        is_scheme_column_name(name, scheme) for scheme in schemes
    )


def is_scheme_column_name(name: str, scheme: Scheme) -> bool:
    """Return whether `name` is an accepted name for the column of `scheme`."""
    return normalize_column_name(name) in list_column_keys(scheme)


def has_word(name: str, pattern: re.Pattern[str]) -> bool:
    """Return whether `pattern` matches a word of `name`: `yPred_top1` has y, pred and top1."""
    return any(pattern.fullmatch(word.lower()) for word in _WORD.findall(name[:200]))
