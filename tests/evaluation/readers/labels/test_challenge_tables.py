"""The unedited truth and runs of CheXpert, ODIR and ISIC 2018."""

import csv

import pytest

from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.run_files import (
    read_prediction,
    read_run,
    read_truth,
)

CHEXPERT = MultiLabelScheme(
    "findings", ["Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion"]
)
ODIR = MultiLabelScheme("diseases", "NDGCAHMO")
ISIC = FlatScheme("diagnosis", ["MEL", "NV", "BCC", "AKIEC", "BKL", "DF", "VASC"])


def load_table(path, scheme):
    """Return the ids and the values by class, as the `csv` module reads them."""
    with path.open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    ids = [next(iter(row.values())) for row in rows]
    return ids, {label: [float(row[label]) for row in rows] for label in scheme.classes}


@pytest.mark.parametrize(
    ("name", "scheme"),
    [
        ("chexpert/groundtruth.csv", CHEXPERT),
        ("odir/truth.csv", ODIR),
        ("isic2018/test-truth.csv", ISIC),
    ],
)
def test_truth_is_read(real_data, name, scheme):
    ids, values = load_table(real_data / name, scheme)
    truth = read_truth((real_data / name).read_bytes(), schemes=[scheme])
    assert truth.images.names == ids
    assert truth.columns[scheme.name].tolist() == [
        ";".join(label for label in scheme.classes if values[label][row]) for row in range(len(ids))
    ]


@pytest.mark.parametrize(
    ("pattern", "scheme", "count"), [("chexpert/*/*.csv", CHEXPERT, 13), ("odir/run.csv", ODIR, 1)]
)
def test_runs_are_read(real_data, pattern, scheme, count):
    paths = list(real_data.glob(pattern))
    assert len(paths) == count
    for path in paths:
        ids, values = load_table(path, scheme)
        assert read_prediction(path.read_bytes(), scheme, PredictionKind.SCORES, ids=ids) == values


def test_findings_outside_the_scheme_are_named_as_ignored(real_data):
    path = real_data / "chexpert/radiologists/bc4.csv"
    run = read_run(path.read_bytes(), ids=load_table(path, CHEXPERT)[0], schemes=[CHEXPERT])
    assert len(run.readings[0].ignored_columns) == 9
