"""Recognition of the class that a column is named after."""

import re
from collections import Counter
from functools import lru_cache

from irmaboard.evaluation.normalization import normalize_column_name, strip_quotes
from irmaboard.evaluation.readers.labels.column_names import has_word
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import TreeScheme

_SCORE_WORD = "prob(?:a|ability)?|conf(?:idence)?|score|logit"
#: A class with the affixes that tools add: `class_17`, `p(cat)`, `.pred_cat`, `X17`, `17_prob`.
_AFFIXED_CLASS = re.compile(
    rf"(?:\.?(?:{_SCORE_WORD}|class|cls|label|pred|[cpx])(?:[ _.(:-] ?|(?=[0-9]))){{0,2}}"
    rf"(.{{1,500}}?)\)?(?:(?:[ _.-]|(?<=[0-9]))(?:{_SCORE_WORD}))?",
    re.IGNORECASE,
)


def match_class(name: str, scheme: Scheme) -> str | None:
    """Return the class of `scheme`, or its clutter marker, that the column `name` stands for."""
    if not isinstance(scheme, TreeScheme):
        if len(name) < len(scheme.wildcard):
            return None
        # R writes the code 1121-127-700-500 as X1121.127.700.500.
        code = re.sub("[._]", "-", strip_affixes(name))
        return scheme.parse_class_or_none(name) or scheme.parse_class_or_none(code)
    stripped_name, labels_by_key = strip_affixes(name), _index_by_key(scheme)
    return (
        scheme.parse_class_or_none(name)
        or _index_by_r_name(scheme).get(strip_quotes(name))
        or scheme.parse_class_or_none(stripped_name)
        or labels_by_key.get(normalize_column_name(name))
        or labels_by_key.get(normalize_column_name(stripped_name))
    )


def match_qualified_class(name: str, scheme: Scheme) -> str | None:
    """Return the class in a column `name` that starts with the scheme's, as in `grade/2`."""
    text, length = strip_quotes(name), len(scheme.name)
    if text[:length].lower() != scheme.name.lower() or text[length : length + 1] not in [*"/_.: "]:
        return None
    return match_class(text[length + 1 :], scheme)


def is_score_name(name: str) -> bool:
    """Return whether the column `name` has a word such as `probability` or `score`."""
    return has_word(name, re.compile(rf"(?:{_SCORE_WORD}|probabilitie)s?"))


@lru_cache(maxsize=64)
def _index_by_r_name(scheme: TreeScheme) -> dict[str, str]:
    """Return the classes by their `make.names` form in R: `X.1` for -1, `X60.` for 60+."""
    prefixed = (re.sub(r"^(?![^\W\d_]|\.(?!\d))", "X", label) for label in scheme.classes)
    return _index_uniquely([re.sub(r"[^\w.]", ".", name) for name in prefixed], scheme)


@lru_cache(maxsize=64)
def _index_by_key(scheme: TreeScheme) -> dict[str, str]:
    """Return the classes by their names without punctuation, which R and pandas rewrite.

    Numeric classes are excluded, since their punctuation is part of their value.
    """
    labels_by_key = _index_uniquely(list(map(normalize_column_name, scheme.classes)), scheme)
    return {key: label for key, label in labels_by_key.items() if key.strip("0123456789")}


def _index_uniquely(keys: list[str], scheme: TreeScheme) -> dict[str, str]:
    """Return the classes by their entry in `keys`, except those that share one."""
    counts = Counter(keys)
    return {key: label for key, label in zip(keys, scheme.classes, strict=True) if counts[key] == 1}


def strip_affixes(name: str) -> str:
    """Return the column `name` without affixes such as `prob_`."""
    match = _AFFIXED_CLASS.fullmatch(strip_quotes(name))
    return match[1] if match else name
