"""The CSV form of a feature matrix."""

import io

import numpy as np

from irmaboard.challenge.datasets.feature_tables import write_feature_table


def build_table(*arguments):
    write_feature_table(stream := io.BytesIO(), *arguments)
    return stream.getvalue().decode()


def test_columns_are_numbered_by_default():
    assert build_table(["a"], np.array([[1, 0.5]], np.float32)) == "image_id,f0,f1\na,1,0.5\n"


def test_ids_and_column_names_are_quoted():
    table = build_table(["a,b"], np.array([[1]], np.float32), ["x,y"])
    assert table == 'image_id,"x,y"\n"a,b",1\n'


def test_float32_values_round_trip():
    features = np.random.default_rng(0).normal(size=(1, 1000)).astype(np.float32)
    cells = build_table(["a"], features).splitlines()[1].split(",")[1:]
    assert np.array_equal(np.array(cells, np.float32), features[0])
