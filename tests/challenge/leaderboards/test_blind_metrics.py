"""What a blind board shows of metrics other than the error count."""

import numpy as np
import pytest
from scipy.special import expit

from irmaboard.challenge.datasets.ground_truth import load_public_mask
from irmaboard.challenge.runs.columns import load_public_precision
from tests.helpers.findings import TRUTH, format_score_run
from tests.helpers.metric_boards import (
    MIXED_METRICS,
    build_graded_run,
    list_ranks,
    publish_findings,
)
from tests.helpers.site import get_leaderboard

LOGITS = 16 / 2.0 ** np.arange(16)


def build_crafted_run(rows, signs=1):
    """Return a run whose log loss has the first finding of each of `rows` as a binary digit."""
    scores = np.full(TRUTH.shape, 0.5)
    scores[rows, 0] = expit(signs * LOGITS)
    return format_score_run(scores)


def test_crafted_run_reads_labels_from_an_exact_log_loss(organizer, alice, tmp_path):
    publish_findings(tmp_path / "data", organizer, ["log_loss"], benchmark=True)
    rows = np.arange(len(LOGITS))
    loss = alice.submit_and_score("findings", build_crafted_run(rows))["scores"]["total"]
    loss_if_negative = np.logaddexp(0, LOGITS).sum() + (TRUTH.size - len(rows)) * np.log(2)
    number = round((loss_if_negative - loss * TRUTH.size) / LOGITS[-1])
    assert [digit == "1" for digit in f"{number:016b}"] == TRUTH[rows, 0].tolist()


def test_crafted_run_moves_at_most_one_step_between_right_and_wrong_guesses(
    organizer, alice, bob, tmp_path
):
    phase = publish_findings(tmp_path / "data", organizer, ["log_loss"])
    rows = np.flatnonzero(load_public_mask(phase.split_id))[: len(LOGITS)]
    signs = np.where(TRUTH[rows, 0], 1, -1)
    wrong_run = alice.submit_and_score("findings", build_crafted_run(rows, -signs))
    right_run = bob.submit_and_score("findings", build_crafted_run(rows, signs))
    difference = wrong_run["scores"]["total"] - right_run["scores"]["total"]
    assert round(difference / load_public_precision(phase).steps["total"], 6) in (0, 1)


def test_board_names_the_step_of_a_more_coarsely_rounded_column(organizer, alice, tmp_path):
    phase = publish_findings(tmp_path / "data", organizer, ["roc_auc", "log_loss"])
    alice.submit_and_score("findings", build_graded_run(0, 0.8))
    step = load_public_precision(phase).steps["findings/log_loss"]
    page = alice.browser.get("/challenges/findings/leaderboard/").text
    assert f"The rounding step is {float(step):g} for Log loss." in page


def test_tie_break_uses_the_displayed_value(organizer, alice, bob, tmp_path):
    publish_findings(tmp_path / "data", organizer, MIXED_METRICS, tie_break="findings/brier_score")
    alice.submit_and_score("findings", build_graded_run(0, 0.8))
    bob.submit_and_score("findings", build_graded_run(0, 0.801))
    assert list_ranks() == [(1, "alice"), (1, "bob")]


@pytest.mark.parametrize("metric", MIXED_METRICS)
def test_ladder_moves_only_when_a_run_is_clearly_better(organizer, alice, tmp_path, metric):
    publish_findings(tmp_path / "data", organizer, [metric], phase={"ladder": True})
    runs = [
        alice.submit_and_score("findings", build_graded_run(error_count))
        for error_count in (100, 200, 0)
    ]
    first, after_worse, after_better = (run["scores"]["total"] for run in runs)
    assert first == after_worse
    assert after_better > first if metric == "hamming_accuracy" else after_better < first
    (row,) = get_leaderboard("findings")["rows"]
    assert (row["run"], row["interval"]) == (runs[2]["id"], None)
