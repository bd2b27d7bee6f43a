import numpy as np

from irmaboard.evaluation.labels import Labels, pack_labels, unpack_labels

CODE = "1121-127-700-500"
LABELS = {"2005": ["1", "*", "9", "9"], "2008": [CODE, CODE, "1121-127-500-500", "C"]}
COLUMNS = {name: Labels.from_strings(labels) for name, labels in LABELS.items()}


def test_packed_labels_round_trip():
    columns = unpack_labels(memoryview(pack_labels(COLUMNS)))
    assert {name: column.tolist() for name, column in columns.items()} == LABELS


def test_packed_bytes_do_not_depend_on_vocabulary_or_column_order():
    reencoded = Labels(("unused", "9", "*", "1"), np.array([3, 2, 1, 1]))
    assert pack_labels({"2008": COLUMNS["2008"], "2005": reencoded}) == pack_labels(COLUMNS)


def test_different_labels_give_different_packed_bytes():
    changed = {**COLUMNS, "2005": Labels.from_strings(["1", "2", "3", "C"])}
    assert pack_labels(changed) != pack_labels(COLUMNS)
