from dataclasses import replace

import numpy as np
import pytest

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.svm.algorithm import fit_predict
from irmaboard.baselines.svm.options import SvmOptions
from irmaboard.evaluation.metrics.scores import evaluate_run
from tests.baselines.synthetic_data import (
    CancelledError,
    RecordingContext,
    build_irma_dataset,
    select_scheme,
    to_label_lists,
)

TUNED = SvmOptions(virtual=True, confidence=True, tune=True)


def test_tuning_lowers_the_weight_of_a_random_cue():
    dataset, truth = build_irma_dataset(noise=0.9)
    rng = np.random.default_rng(0)
    train, test = (
        {**cues, "modsift": rng.random((len(cues["lbp"]), 40), np.float32)}
        for cues in (dataset.train, dataset.test)
    )
    dataset = replace(select_scheme(dataset, "2006"), train=train, test=test)
    context = RunContext()
    tuned, untuned = (
        evaluate_run(dataset.schemes, truth, fit_predict(SvmOptions(tune=tune), dataset, context))
        for tune in (True, False)
    )
    assert context.selected_params["2006 cue_weight"] < SvmOptions().cue_weight
    assert tuned.scores["2006"] < untuned.scores["2006"]


def test_selected_params_reproduce_the_tuned_run():
    dataset, context = select_scheme(build_irma_dataset(noise=1.5)[0], "2008"), RunContext()
    run = fit_predict(replace(TUNED, threshold=50), dataset, context)
    params = {
        key: context.selected_params[f"2008 {key}"]
        for key in ("c", "gamma", "cue_weight", "threshold")
    }
    assert params["threshold"] < 50
    assert to_label_lists(run) == to_label_lists(
        fit_predict(replace(TUNED, tune=False, **params), dataset, RunContext())
    )


def test_tuned_run_is_independent_of_thread_count():
    dataset = select_scheme(build_irma_dataset(noise=1.5)[0], "2008")
    serial, parallel = (
        RecordingContext(seed=7, thread_count=thread_count) for thread_count in (1, 3)
    )
    assert to_label_lists(fit_predict(TUNED, dataset, serial)) == to_label_lists(
        fit_predict(TUNED, dataset, parallel)
    )
    assert serial.selected_params == parallel.selected_params
    assert all(np.array_equal(array, parallel.store[key]) for key, array in serial.store.items())


def test_tuning_is_skipped_with_too_few_images():
    context = RunContext()
    fit_predict(TUNED, select_scheme(build_irma_dataset(sizes=(3, 3))[0], "2008"), context)
    assert context.selected_params == {"2008 tuning": "skipped: too few images"}


def test_tuning_can_be_cancelled_within_a_trial():
    context = RecordingContext(cancel_in="Tuning for 2005")
    with pytest.raises(CancelledError):
        fit_predict(TUNED, build_irma_dataset()[0], context)
    assert context.computed["svm scores"] == 0
