"""Parses environment variables. An invalid value raises an InputError that names the variable.

An empty variable counts as unset. Offline commands use this module, so it imports no Django.
"""

import math
import os
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from irmaboard.evaluation.problems import InputError, quote_value

#: Fits into a 32-bit column, and into a timedelta as seconds.
_MAX_INTEGER = 1_000_000_000


def build_setting_error(name: str, expected: str, value: str | None = None) -> InputError:
    """Return the error for the variable `name`. Omit `value` if it can contain a password."""
    actual = "" if value is None else f", not {quote_value(value)}"
    return InputError.from_message(f"{name} must be {expected}{actual}.", code="invalid_setting")


def get_text(name: str, default: str = "") -> str:
    return os.environ.get(name) or default


def get_integer(name: str, default: int, *, minimum: int = 0) -> int:
    text = get_text(name, str(default))
    with suppress(ValueError):
        if minimum <= int(text) <= _MAX_INTEGER:
            return int(text)
    raise build_setting_error(name, f"an integer from {minimum} to {_MAX_INTEGER:,}", text)


def get_gigabytes(name: str, default: float) -> float:
    text = get_text(name, str(default))
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise build_setting_error(name, "a number of gigabytes without a unit, such as 20", text)


def get_flag(name: str) -> bool:
    """Return whether the variable `name` is 1. No other spelling turns a flag on."""
    text = get_text(name, "0")
    if text.lower() not in ("1", "0", "false", "no", "off"):
        raise build_setting_error(name, "1 or 0", text)
    return text == "1"


def get_choice(name: str, default: str, choices: Collection[str]) -> str:
    """Return the variable `name` in upper case, which must be one of `choices`."""
    text = get_text(name, default)
    if text.upper() not in choices:
        raise build_setting_error(name, f"one of {', '.join(choices)}", text)
    return text.upper()


def parse_url(text: str, schemes: Collection[str]) -> SplitResult | None:
    """Split `text`. Return None unless it has one of `schemes`, a host and a valid port."""
    with suppress(ValueError):
        parts = urlsplit(text)
        if parts.scheme in schemes and parts.hostname and parts.port != 0:
            return parts
    return None


def get_http_url(name: str, example: str) -> str:
    """Return the variable `name` without a trailing slash, or "" if it is unset."""
    text = get_text(name)
    if text and not parse_url(text, ("http", "https")):
        raise build_setting_error(name, f"a URL like {example}")
    return text.rstrip("/")
