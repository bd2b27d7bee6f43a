from dataclasses import replace

import numpy as np
import pytest

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.core.interfaces import TABLE_CUE, FeatureDataset
from irmaboard.baselines.svm.algorithm import fit_predict
from irmaboard.baselines.svm.options import SVM_PRESETS, SvmOptions
from irmaboard.baselines.svm.training_set import TrainingSet
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.scores import evaluate_run
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.baselines.synthetic_data import (
    CODES,
    CancelledError,
    RecordingContext,
    build_irma_dataset,
    generate_histograms,
    select_scheme,
    to_label_lists,
)

DATASET, TRUTH = build_irma_dataset()
VIRTUAL_CONFIDENCE = SVM_PRESETS["svm-low-virtual-confidence"][1]


def build_table_dataset(scheme, labels, train, test):
    columns = {scheme.name: Labels.from_strings(labels)}
    return FeatureDataset([scheme], columns, {TABLE_CUE: train}, {TABLE_CUE: test}, len(test))


@pytest.mark.parametrize("name", SVM_PRESETS)
def test_every_preset_solves_separable_dataset_without_predicting_clutter(name):
    options, dataset = SVM_PRESETS[name][1], DATASET
    if len(options.get_cue_names()) == 1:
        dataset = replace(dataset, train={"lbp": dataset.train["lbp"]})
    run = fit_predict(options, dataset, RunContext())
    assert evaluate_run(dataset.schemes, TRUTH, run).scores["total"] == 0
    assert not any(labels.match_label("C").any() for labels in run.values())


def test_high_threshold_adds_wildcards_to_every_prediction():
    run = fit_predict(replace(VIRTUAL_CONFIDENCE, threshold=99), DATASET, RunContext())
    assert set(run["2005"].tolist()) == {"*"}
    assert all("*" in code and code.startswith("112") for code in run["2008"].tolist())


@pytest.mark.parametrize("offset", [0, -0.05], ids=["histograms", "signed"])
@pytest.mark.parametrize("integration", ["low", "mid", "high"])
def test_feature_table_with_unbalanced_tree_is_predicted_exactly(integration, offset):
    names, classes = ["animal/dog/pug", "animal/cat", "animal", "plant"], np.arange(24) % 4
    train, test = (generate_histograms(classes, seed=seed) + np.float32(offset) for seed in (1, 2))
    labels = [names[k] for k in classes]
    dataset = build_table_dataset(TreeScheme("life", names), labels, train, test)
    run = fit_predict(SvmOptions(integration=integration, confidence=True), dataset, RunContext())
    assert run["life"].tolist() == labels


@pytest.mark.parametrize(
    "options", [SvmOptions(confidence=True, tune=True), SvmOptions(multiclass="one-vs-one")]
)
@pytest.mark.parametrize(
    ("labels", "expected"),
    [("a", "a"), ("aaa", "aaa"), ("abc", "abc"), ("a-a", "aaa"), ("--", "**")],
)
def test_tiny_training_set_gives_valid_predictions(options, labels, expected):
    features = generate_histograms(np.arange(len(labels)))
    dataset = build_table_dataset(
        FlatScheme("kind", "abc", clutter="-"), labels, features, features
    )
    assert fit_predict(options, dataset, RunContext())["kind"].tolist() == list(expected)


def test_scheme_uses_virtual_examples_of_its_rare_classes_only():
    dataset, _ = build_irma_dataset(sizes=(14, 4, 12, 11, 3))
    codes = dataset.labels["2008"]
    rare_indices = np.flatnonzero(codes.match_label(CODES[1]) | codes.match_label(CODES[4]))
    dataset = replace(dataset, virtual_origin=np.repeat(rare_indices, 2))
    virtual_counts = {
        scheme.name: len(TrainingSet.from_dataset(dataset, scheme).virtual_indices)
        for scheme in dataset.schemes
    }
    assert virtual_counts == {"2005": 0, "2006": 8, "2007": 8, "2008": 14}


def test_virtual_examples_are_trained_on_only_if_enabled():
    outliers = {
        cue: generate_histograms([9] * 6, features.shape[1])
        for cue, features in DATASET.train.items()
    }
    dataset = replace(select_scheme(DATASET, "2008"), virtual=outliers, test=outliers, test_count=6)
    assert fit_predict(VIRTUAL_CONFIDENCE, dataset, RunContext())["2008"].tolist() == [CODES[4]] * 6
    assert (
        CODES[4]
        not in fit_predict(replace(VIRTUAL_CONFIDENCE, virtual=False), dataset, RunContext())[
            "2008"
        ].tolist()
    )


def test_schemes_with_equal_partitions_are_trained_once():
    context = RecordingContext()
    fit_predict(VIRTUAL_CONFIDENCE, DATASET, context)
    stages = [name.removeprefix("Training for ") for name, _, _ in context.stages]
    assert stages == ["Comparing images", "2005", "2006", "2008", "Labelling"]


@pytest.mark.parametrize(
    "options",
    [VIRTUAL_CONFIDENCE, SvmOptions(integration="high"), replace(VIRTUAL_CONFIDENCE, tune=True)],
)
def test_every_stage_reports_its_declared_step_count(options):
    context = RecordingContext()
    fit_predict(options, select_scheme(DATASET, "2008"), context)
    assert [sum(reported_steps) for _, _, reported_steps in context.stages] == [
        step_count for _, step_count, _ in context.stages
    ]


def test_presets_share_cached_distances_and_machines():
    store = {}

    def count_cache_misses(name):
        options, context = SVM_PRESETS[name][1], RecordingContext(store)
        run = fit_predict(options, DATASET, context)
        assert to_label_lists(run) == to_label_lists(fit_predict(options, DATASET, RunContext()))
        return context.computed["svm distances"], context.computed["svm machines"]

    assert count_cache_misses("svm-low") == (4, 3)
    assert count_cache_misses("svm-mid") == (0, 3)
    assert count_cache_misses("svm-low-virtual") == (6, 3)
    assert count_cache_misses("svm-low-virtual-confidence") == (0, 0)


@pytest.mark.parametrize("split", ["train", "virtual", "test"])
def test_changed_features_invalidate_the_cache(split):
    first = RecordingContext()
    fit_predict(VIRTUAL_CONFIDENCE, DATASET, first)
    features, second = getattr(DATASET, split), RecordingContext(first.store)
    fit_predict(
        VIRTUAL_CONFIDENCE,
        replace(DATASET, **{split: {**features, "lbp": features["lbp"][::-1]}}),
        second,
    )
    assert second.computed["svm machines"] == (0 if split == "test" else 3)
    assert 0 < second.computed["svm distances"] < first.computed["svm distances"]


def test_cancelled_run_resumes_after_last_finished_scheme():
    cancelled = RecordingContext(cancel_in="Training for 2008", thread_count=2)
    with pytest.raises(CancelledError):
        fit_predict(VIRTUAL_CONFIDENCE, DATASET, cancelled)
    resumed = RecordingContext(cancelled.store)
    assert to_label_lists(fit_predict(VIRTUAL_CONFIDENCE, DATASET, resumed)) == to_label_lists(
        fit_predict(VIRTUAL_CONFIDENCE, DATASET, RunContext())
    )
    assert resumed.computed == {"svm machines": 1, "svm distances": 4}
