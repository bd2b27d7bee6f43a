"""The scores of real runs, as their challenges published them."""

import pandas as pd
import pytest

from irmaboard.evaluation.metrics.conversions import convert_to_labels
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from tests.evaluation.metrics.samples import build_scores, compute_value


def score_files(spec, truth_path, run_path):
    run = pd.read_csv(run_path, index_col=0)
    true = pd.read_csv(truth_path, index_col=0).loc[run.index, run.columns]
    scheme = MultiLabelScheme("findings", run.columns)
    truth = convert_to_labels(scheme, build_scores(run.columns, true.to_numpy()))
    return compute_value(spec, scheme, truth.tolist(), build_scores(run.columns, run.to_numpy()))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("cohen_kappa:average=micro", 0.4706094482509917),
        ("hamming_accuracy", 0.8853125),
        ("roc_auc:average=micro", 0.8548526785714285),
    ],
)
def test_odir_scores_the_flattened_matrix(real_data, spec, expected):
    value = score_files(spec, real_data / "odir/truth.csv", real_data / "odir/run.csv")
    assert value == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("team", "expected"), [("sensexdr", 0.927), ("ihil", 0.927), ("drnet", 0.926), ("uestc", 0.924)]
)
def test_chexpert_scores_the_mean_auc(real_data, team, expected):
    directory = real_data / "chexpert"
    paths = directory / "groundtruth.csv", directory / f"runs/{team}_predictions.csv"
    assert round(score_files("roc_auc", *paths), 3) == expected
