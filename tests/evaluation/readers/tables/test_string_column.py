"""The vectorized operations of `StringColumn`, compared with plain Python."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from irmaboard.evaluation.id_paths import normalize_image_id
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.readers.tables.string_column import StringColumn

DETERMINISTIC = settings(derandomize=True, deadline=None, database=None, max_examples=100)
#: Lengths on both sides of a 64-bit word boundary, and of `MAX_FIXED_WIDTH_BYTES`.
stems = st.sampled_from(["", "1234567", "x" * 15, "9" * 63])
columns = st.lists(st.builds(str.__add__, stems, st.text("01ä.", max_size=2)), max_size=40)


@DETERMINISTIC
@given(columns)
def test_labels_match_dictionary_encoding(column):
    actual, expected = StringColumn.from_strings(column).labels, Labels.from_strings(column)
    assert actual.vocabulary == expected.vocabulary
    assert actual.index.tolist() == expected.index.tolist()


def test_hash_collisions_do_not_merge_distinct_cells():
    numbers = np.random.default_rng(0).integers(0, 30_000, 50_000)
    column = [f"image-number-{n}" for n in numbers]
    assert StringColumn.from_strings(column).labels.tolist() == column


@DETERMINISTIC
@given(columns, columns)
def test_id_lookup_matches_dictionary_lookup(listed_ids, queries):
    names = list({normalize_image_id(name): name for name in listed_ids if name}.values())
    index_by_key = {normalize_image_id(name): index for index, name in enumerate(names)}
    images = ImageIds.from_column(column := StringColumn.from_strings(names))
    assert images.names == names
    for cells in (column, queries):
        expected = [index_by_key.get(normalize_image_id(cell), UNKNOWN_INDEX) for cell in cells]
        assert images.find_indexes(cells).tolist() == expected


@DETERMINISTIC
@given(
    st.sampled_from(["", "a/", "C:\\ü 1\\", "'/", "x" * 52 + "/"]),
    st.sampled_from(["", ".0", ".png", ".JPG"]),
    st.lists(st.tuples(st.booleans(), st.text("0017a/.", max_size=8), st.booleans())),
)
def test_vectorized_id_normalization_matches_scalar_normalization(prefix, suffix, variants):
    column = [
        prefix * has_prefix + number + suffix * has_suffix
        for has_prefix, number, has_suffix in [(1, "012", 1), *variants]
    ]
    keys = list(map(normalize_image_id, column))
    names = [key for key in dict.fromkeys(keys) if key.isdigit()]
    expected = [names.index(key) if key in names else UNKNOWN_INDEX for key in keys]
    assert ImageIds(names).find_indexes(column).tolist() == expected
