from pkgutil import resolve_name

import numpy as np
import pytest

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import TABLE_CUE, FeatureDataset
from irmaboard.baselines.pct.options import PctOptions
from irmaboard.baselines.presets import PRESETS, get_preset
from irmaboard.baselines.svm.options import SvmOptions
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.scores import SchemeErrors
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from tests.baselines.synthetic_data import CODES
from tests.helpers.errors import raises_problem


def test_unknown_preset_is_rejected_with_the_valid_names():
    with raises_problem("unknown_preset", match="'fuson'.*fusion"):
        get_preset("fuson")


@pytest.mark.parametrize(
    "options",
    [
        PRESETS["majority"].options,
        PRESETS["nearest"].options,
        SvmOptions(),
        SvmOptions(multiclass="one-vs-one"),
        PctOptions(trees=20, tune=False, threshold=0),
        PctOptions(learner="tree", tune=False, threshold=0),
    ],
    ids=["majority", "nearest", "one-vs-all", "one-vs-one", "forest", "tree"],
)
def test_least_error_option_lowers_the_error_on_noisy_features(options):
    rng, scheme = np.random.default_rng(0), build_irma_schemes()[3]
    classes = rng.integers(5, size=550)
    features = (np.eye(5)[classes] + rng.normal(0, 0.8, (550, 5))).astype(np.float32)
    labels, is_train = Labels(CODES, classes), np.arange(550) < 150
    cues = {TABLE_CUE: features[is_train]}, {TABLE_CUE: features[~is_train]}
    dataset = FeatureDataset([scheme], {"2008": labels[is_train]}, *cues, 400)

    def compute_error(**settings):
        algorithm = resolve_name(options.algorithm)
        run = algorithm(options.with_settings(settings), dataset, RunContext())
        return SchemeErrors.from_labels(scheme, labels[~is_train], run["2008"]).score

    assert compute_error(least_error=True) < 0.95 * compute_error()
