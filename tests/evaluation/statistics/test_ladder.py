import numpy as np

from irmaboard.evaluation.statistics.ladder import Ladder


def measure_boosting_gain(get_feedback, seed, image_count=1000, run_count=300):
    """Return how far the boosting attack lowers the released score below chance level.

    The attack submits random runs, then the majority vote of those that `get_feedback` scored well.
    """
    rng = np.random.default_rng(seed)
    truth, runs = rng.random(image_count) < 0.5, rng.random((run_count, image_count)) < 0.5
    released_scores = np.array([get_feedback((run != truth).astype(float)) for run in runs])
    # An unchanged released score carries no information about its run.
    has_changed = np.diff(released_scores, prepend=np.inf) != 0
    selected_runs = runs[(released_scores < image_count / 2) & has_changed]
    votes = selected_runs.sum(axis=0) - len(selected_runs) / 2 + rng.normal(0, 0.01, image_count)
    return image_count / 2 - get_feedback(((votes > 0) != truth).astype(float))


def test_ladder_reduces_gain_of_boosting_attack():
    exact_gain = np.mean([measure_boosting_gain(np.sum, seed) for seed in range(20)])
    ladder_gain = np.mean(
        [measure_boosting_gain(Ladder().update_score, seed) for seed in range(20)]
    )
    print(f"gain with exact scores: {exact_gain}, with the Ladder: {ladder_gain}")
    assert ladder_gain < exact_gain / 2.5


def test_released_score_changes_only_for_improvement_above_one_standard_error():
    initial = np.r_[np.ones(50), np.zeros(50)]
    within_margin = np.r_[np.zeros(52), np.ones(48)]
    beyond_margin = np.r_[np.full(40, 0.99), np.zeros(60)]
    ladder, runs = Ladder(), (initial, within_margin, beyond_margin, initial)
    assert [ladder.update_score(errors) for errors in runs] == [50, 50, 40, 40]
