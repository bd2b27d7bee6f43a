"""For any input, every reader returns a result or raises `InputError`, and no other exception."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.reader_samples import EXIF_ORIENTATION, READERS, build_zip, encode_image
from irmaboard.evaluation.problems import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

#: Byte strings that are significant in at least one of the formats.
TOKENS = [
    *(bytes([byte]) for byte in b"\0\1\n\r\t ,;|\"'#*/\\.-=[]{}<>0\x7f\x80\xff"),
    *(word.encode() for word in ("id", "label", "2005", "sep=", "nan", "1e999", "..", "```")),
    *(character.encode() for character in "\ufeff\xa0\u2028\u0130²٣😀"),
    *(b"\xff" * 4, bytes(4), b"9" * 5000, b"[" * 2000, b"a/" * 100, b"PK\3\4", b"\x1f\x8b"),
]
byte_strings = st.sampled_from(TOKENS) | st.binary(max_size=4)
#: An offset, the bytes to write, and the number of bytes replaced (None for as many as written).
edits = st.tuples(
    st.integers(0, 4095), byte_strings, st.sampled_from([None, None, 0, 1, 9, 10_000])
)
DETERMINISTIC = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def apply_edits(data, edit_list):
    for offset, replacement, length in edit_list:
        offset %= len(data) + 1
        data = (
            data[:offset]
            + replacement
            + data[offset + (len(replacement) if length is None else length) :]
        )
    return data


@pytest.mark.parametrize("reader", READERS)
def test_unmodified_samples_are_accepted(reader):
    read, samples = READERS[reader]
    for sample in samples:
        read(sample)


@settings(DETERMINISTIC, max_examples=60)
@given(data=st.binary() | st.lists(byte_strings).map(b"".join))
def test_arbitrary_bytes_raise_only_input_error(data):
    for read, _ in READERS.values():
        with suppress(InputError):
            read(data)


@pytest.mark.parametrize("reader", READERS)
@settings(DETERMINISTIC, max_examples=60)
@given(edit_list=st.lists(edits, min_size=1, max_size=4))
def test_mutated_samples_raise_only_input_error(reader, edit_list):
    read, samples = READERS[reader]
    for sample in samples:
        with suppress(InputError):
            read(apply_edits(sample, edit_list))


@pytest.mark.parametrize(
    ("reader", "data"),
    [
        ("challenge.toml", b"a = " + b"[" * 2000),
        ("challenge.toml", b"a = " + b"9" * 5000),
        ("archive", build_zip({"": b"x"})),
        ("image", encode_image("JPEG", exif=EXIF_ORIENTATION.replace(b"\3\0\1", b"\3\0\r"))),
    ],
    ids=["deep list", "long number", "nameless member", "damaged EXIF"],
)
def test_known_edge_cases_raise_only_input_error(reader, data):
    with suppress(InputError):
        READERS[reader][0](data)
