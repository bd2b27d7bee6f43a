"""Parsing and serialization of dates and times."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from irmaboard.challenge.tasks.datetimes import parse_local_datetime, serialize_local_datetime
from tests.helpers.errors import raises_problem

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    "text",
    [
        *("2027-03-31 9:00", "2027-3-31  9:00:00", "2027/03/31 09:00", "2027-03-31T9:00"),
        *("31.03.2027 9.00", "2027-03-31 09.00", "3/31/2027 9am", "31 March 2027 at 9 a.m."),
        *("March 31st, 2027, 9:00 AM", "31 Mar 2027, 07:00 UTC", "2027-03-31 7:00Z"),
        *("31 Mar 2027, 09:00 GMT+2", "2027-03-31 1:30 -05:30", "2027-03-31T07:00:00.000Z"),
    ],
)
def test_unambiguous_format_is_parsed(text):
    assert parse_local_datetime(text, BERLIN) == datetime(2027, 3, 31, 9, tzinfo=BERLIN)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 Sept 2027", "2027-09-02 00:00"),
        ("2027-9-1 24:00", "2027-09-02 00:00"),
        ("2027-09-01 12am", "2027-09-01 00:00"),
        ("2027-09-01 12:30 pm", "2027-09-01 12:30"),
        ("2027-09-01 18.30", "2027-09-01 18:30"),
        ("05/05/2027 6pm", "2027-05-05 18:00"),
    ],
)
def test_deadline_is_parsed(text, expected):
    deadline = datetime.fromisoformat(expected).replace(tzinfo=BERLIN)
    assert parse_local_datetime(text, BERLIN, end_of_day=True) == deadline


@pytest.mark.parametrize(
    "text",
    [
        *("01/02/2027", "1.2.2027 9:00", "27-03-31", "31 March", "2027-03", "2027-02-30"),
        *("2027-03-31 25:00", "2027-03-31 13pm", "2027-03-31 9:00 EST", "2027-03-31 9:00+99"),
        *("9999-12-31 24:00", "9:00", "tomorrow"),
    ],
)
def test_ambiguous_or_invalid_format_is_rejected(text):
    with raises_problem("invalid_datetime"):
        parse_local_datetime(text, BERLIN)


@pytest.mark.parametrize("end_of_day", [False, True])
@pytest.mark.parametrize(
    "utc_text", ["10-31 00:30", "10-31 01:30", "06-01 22:00:01.5", "06-01 22:00"]
)
def test_serialized_datetime_round_trips(utc_text, end_of_day):
    timestamp = datetime.fromisoformat(f"2027-{utc_text}").replace(tzinfo=UTC)
    text = serialize_local_datetime(timestamp, BERLIN, end_of_day=end_of_day)
    assert parse_local_datetime(text, BERLIN, end_of_day=end_of_day) == timestamp
