"""Case-insensitive text filters that give the same result on every database.

`icontains` and `iexact` fold only ASCII letters on SQLite, and on PostgreSQL in the C locale. Other
text is matched by a regular expression that lists the case variants of each character.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from django.db.models import Q

MAX_SEARCH_LENGTH = 100
#: Unicode has no cased letters from this code point on.
_CASED_CODE_POINT_LIMIT = 0x1F000


def clean_search_text(text: str) -> str:
    """Return `text` truncated and stripped, without unprintable characters."""
    return "".join(filter(str.isprintable, text[:MAX_SEARCH_LENGTH])).strip()


def build_search_filter(text: str, *fields: str) -> Q:
    """Return a filter for rows in which any of `fields` contains `text`, ignoring case."""
    lookup, value = ("icontains", text) if text.isascii() else ("regex", _build_pattern(text))
    return Q(*((f"{field}__{lookup}", value) for field in fields), _connector=Q.OR)


def build_equality_filter(text: str, field: str) -> Q:
    """Return a filter for rows whose `field` equals `text`, ignoring case."""
    lookup, value = ("iexact", text) if text.isascii() else ("regex", f"^{_build_pattern(text)}$")
    return Q((f"{field}__{lookup}", value))


def _build_pattern(text: str) -> str:
    """Return a regular expression for `text` in any case, with composed or decomposed accents."""
    groups = []
    for character in unicodedata.normalize("NFC", text):
        variants = {character, *_get_case_variants().get(character.casefold(), ())}
        variants |= {unicodedata.normalize("NFD", variant) for variant in variants}
        groups.append(f"(?:{'|'.join(map(re.escape, sorted(variants)))})")
    return "".join(groups)


@cache
def _get_case_variants() -> dict[str, list[str]]:
    """Return the cased characters, grouped by their case-folded form."""
    variants = defaultdict(list)
    for character in map(chr, range(_CASED_CODE_POINT_LIMIT)):
        if character.lower() != character.upper():
            variants[character.casefold()].append(character)
    return variants
