"""Parsing and formatting of dates and times in a challenge's time zone."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from irmaboard.challenge.tasks.datetime_parser import parse_datetime
from irmaboard.evaluation.problems import InputError, quote_value

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def parse_local_datetime(text: str, zone: ZoneInfo, *, end_of_day: bool = False) -> datetime | None:
    """Parse `text` and return it in UTC, or None if it is empty.

    A time without a UTC offset is in `zone`. A date without a time means the start of that day or,
    with `end_of_day`, its end. Raises InputError if `text` is invalid, or is a time that a daylight
    saving transition skips or repeats.
    """
    if not text:
        return None
    try:
        parsed = parse_datetime(text)
        if not 1970 < parsed.year < 9000:
            raise ValueError
    except ValueError, OverflowError:
        raise InputError.from_message(
            f"{quote_value(text)} is not a valid date or time. "
            "Enter 2027-03-31, or 2027-03-31 18:00.",
            code="invalid_datetime",
        ) from None
    is_date = not isinstance(parsed, datetime)
    timestamp = parsed if isinstance(parsed, datetime) else datetime.combine(parsed, time.min)
    if timestamp.tzinfo is None:
        timestamp = (timestamp + timedelta(days=is_date and end_of_day)).replace(tzinfo=zone)
        if _is_ambiguous(timestamp) and not is_date:
            raise InputError.from_message(
                f"The clocks in {zone.key} change at {quote_value(text)}. Choose another time, or "
                f"add its offset, as in {timestamp.isoformat(' ', 'minutes')}.",
                code="ambiguous_datetime",
            )
    return timestamp.astimezone(UTC)


def serialize_local_datetime(
    timestamp: datetime | None, zone: ZoneInfo, *, end_of_day: bool = False
) -> str:
    """Return the shortest text that `parse_local_datetime` parses as `timestamp`."""
    if timestamp is None:
        return ""
    local_time = timestamp.astimezone(zone)
    if local_time.time() == time.min and not local_time.fold:
        return (local_time.date() - timedelta(days=end_of_day)).isoformat()
    precision = "auto" if local_time.second or local_time.microsecond else "minutes"
    return (local_time if _is_ambiguous(local_time) else local_time.replace(tzinfo=None)).isoformat(
        " ", precision
    )


def format_datetime(timestamp: datetime, zone: ZoneInfo) -> str:
    """Format `timestamp` in `zone` for a message, as in `2027-03-31 18:00 (Europe/Berlin)`."""
    return f"{timestamp.astimezone(zone):%Y-%m-%d %H:%M} ({zone.key})"


def format_deadline(timestamp: datetime, zone: ZoneInfo) -> str:
    """Like `format_datetime`, but write midnight, which is ambiguous, as "the end of" a day."""
    day = serialize_local_datetime(timestamp, zone, end_of_day=True)
    return (
        f"the end of {day} ({zone.key})"
        if _ISO_DATE.fullmatch(day)
        else format_datetime(timestamp, zone)
    )


def _is_ambiguous(local_time: datetime) -> bool:
    return local_time.replace(fold=0).utcoffset() != local_time.replace(fold=1).utcoffset()
