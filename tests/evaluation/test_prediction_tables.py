"""Written predictions and sample runs read back as they were."""

import numpy as np
import pytest

from irmaboard.evaluation.csv_writer import build_prediction_csv
from irmaboard.evaluation.prediction_columns import (
    ClassScores,
    PredictionKind,
    RankedLabels,
)
from irmaboard.evaluation.sample_runs import build_sample_run
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.evaluation.run_files import (
    SCHEMES,
    read_run,
    to_plain_values,
)

CLASS_NAMES = [
    "0", "1", "-1", "2007", "id", "image_id", "label", "index", "first", "a b", "a", "b", "x,y",
    "[z]", "#1", "p|q", "it's", "ñ", "prob_a", "m/n", "top1", "top2",
]  # fmt: skip
IDS = ["1", "2", "my scan.png", "x,y.png"]


def generate_column(rng, name, form):
    """Return a scheme with random awkward class names, and predictions in `form`."""
    classes = rng.choice(CLASS_NAMES, 2 if form == "binary" else rng.integers(2, 6), replace=False)
    scheme = (MultiLabelScheme if form in ("sets", "findings") else FlatScheme)(name, classes)
    values = rng.normal(size=(len(IDS), len(classes))) * 10.0 ** rng.integers(-9, 9)
    if form == "sets":
        return scheme, scheme.build_label_sets(scheme.classes, values > 0)
    if form == "ranked":
        return scheme, RankedLabels(scheme.classes, values.argsort()[:, : rng.integers(1, 4)])
    if form == "binary":
        return scheme, ClassScores(scheme.classes[:1], values[:, :1])
    return scheme, ClassScores(scheme.classes, values)


@pytest.mark.parametrize("scheme_names", [["first"], ["first", "second"]], ids=len)
@pytest.mark.parametrize("form", ["sets", "findings", "ranked", "binary", "scores"])
def test_written_predictions_read_back(form, scheme_names):
    rng = np.random.default_rng(0)
    kind = {"sets": None, "ranked": PredictionKind.RANKED_LABELS}.get(form, PredictionKind.SCORES)
    for _ in range(25):
        pairs = [generate_column(rng, name, form) for name in scheme_names]
        table = build_prediction_csv(IDS, {scheme.name: column for scheme, column in pairs})
        run = read_run(table, ids=IDS, schemes=[scheme for scheme, _ in pairs], kind=kind)
        for scheme, column in pairs:
            assert to_plain_values(run.predictions[scheme.name]) == to_plain_values(column), table


@pytest.mark.parametrize("cases", [(), ["s1", "s2", "s1", "s3"]])
@pytest.mark.parametrize("kind", PredictionKind)
@pytest.mark.parametrize(
    "schemes",
    [
        SCHEMES,
        [FlatScheme("target", "01")],
        [FlatScheme("target", "01"), FlatScheme("grade", "012"), MultiLabelScheme("tags", "01")],
        [TreeScheme("taxa", ["a/b", "a/c", "d"])],
        [MultiLabelScheme("taxa", ["a/b", "a/c", "d"], flat=False)],
    ],
)
def test_sample_run_is_valid(schemes, kind, cases):
    table = build_sample_run(IDS, schemes, {scheme.name: kind for scheme in schemes}, cases)
    run = read_run(table, ids=IDS, schemes=schemes, kind=kind, cases=cases)
    assert [len(run.predictions[scheme.name]) for scheme in schemes] == [len(IDS)] * len(schemes)
    assert not run.readings[0].ignored_columns
