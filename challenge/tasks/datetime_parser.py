"""Parser for the unambiguous formats of a date and time."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

_ISO_DATETIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]")
_DATETIME = re.compile(
    r"""(?P<date>.+?)
    (?:
        (?:T|,?\ (?:at\ )?)
        (?P<hour>\d{1,2}) (?:[:.](?P<minute>\d\d) (?::(?P<second>\d\d))?)?
        \ ?(?:(?P<meridiem>[ap])\.?m\.?)?
        \ ?(?P<utc>Z|UTC|GMT)? (?:(?P<sign>[+-])(?P<hours>\d{1,2}):?(?P<minutes>[0-5]\d)?)?
    )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_DATE_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)
_DATE_SEPARATOR = re.compile(r"(?:(?<=\d)(?:st|nd|rd|th))?[-/., ]+", re.IGNORECASE)


def parse_datetime(text: str) -> date | datetime:
    """Return a date if `text` has no time, and a naive datetime if it has no UTC offset.

    Raises ValueError if `text` is invalid or ambiguous, as 01/02/2027 is.
    """
    text = " ".join(text.split())
    # Between date and time, fromisoformat accepts any character. In a time, a period starts a
    # fraction of a second.
    if _ISO_DATETIME.match(text) and not re.search(r"[T ]\d\d\.", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if (match := _DATETIME.fullmatch(text)) is None:
        raise ValueError("text is empty")
    day = _parse_date(match["date"])
    if match["hour"] is None:
        return day
    hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
    if match["meridiem"]:
        if not 1 <= hour <= 12:
            raise ValueError(f"hour {hour} is not in 1..12")
        hour = hour % 12 + (12 if match["meridiem"].lower() == "p" else 0)
    if (hour, minute, second) == (24, 0, 0):
        day, hour = day + timedelta(days=1), 0
    return datetime.combine(day, time(hour, minute, second), _parse_offset(match))


def _parse_date(text: str) -> date:
    # Browsers abbreviate September as Sept, which strptime does not know.
    normalized_text = re.sub(r"(?i)\bsept\b", "Sep", _DATE_SEPARATOR.sub(" ", text))
    candidates = set()
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            candidates.add(date.strptime(normalized_text, date_format))
    if len(candidates) != 1:
        raise ValueError(f"{text!r} has {len(candidates)} interpretations as a date")
    return candidates.pop()


def _parse_offset(match: re.Match[str]) -> timezone | None:
    if match["sign"] is None:
        return UTC if match["utc"] else None
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)
