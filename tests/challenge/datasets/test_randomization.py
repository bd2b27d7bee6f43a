"""The public/private split, and the groups that it keeps together."""

import numpy as np

from irmaboard.challenge.datasets.randomization import assign_groups, sample_public_mask
from irmaboard.evaluation.labels import Labels
from tests.helpers.errors import raises_problem

FINE_LABELS = Labels.from_strings(["a"] * 100 + ["b"] * 10 + ["c"] * 20)
TRUTH = {"coarse": Labels.from_strings(["x"] * 130), "fine": FINE_LABELS}
SINGLETON_GROUPS = range(130)


def test_public_mask_is_stratified_by_the_finest_scheme():
    public_mask = sample_public_mask(TRUTH, SINGLETON_GROUPS, 0.3)
    assert FINE_LABELS[public_mask].count_labels() == {"a": 30, "b": 3, "c": 6}


def test_public_mask_differs_between_calls():
    first_mask, second_mask = (sample_public_mask(TRUTH, SINGLETON_GROUPS, 0.3) for _ in range(2))
    assert not np.array_equal(first_mask, second_mask)


def test_public_fraction_of_one_marks_every_image():
    assert sample_public_mask(TRUTH, SINGLETON_GROUPS, 1).all()


def test_public_fraction_below_one_group_is_rejected():
    with raises_problem("too_few_images_for_split", match="130"):
        sample_public_mask(TRUTH, SINGLETON_GROUPS, 0.005)


def test_duplicate_image_merges_the_groups_of_two_patients():
    groups = assign_groups(["x", "y", "y", "z", "u", "v"], ["P1", "p1", "P2", "P2", "", ""])
    assert groups == [0, 0, 0, 0, 1, 2]


def test_label_sets_are_stratified_by_their_rarest_classes():
    is_member = np.random.default_rng(0).random((400, 8)) < [0.02, 0.05, *[0.5] * 6]
    label_sets = [";".join(np.array(list("abcdefgh"))[row]) for row in is_member]
    truth = {"label": Labels.from_strings(label_sets)}
    for _ in range(20):
        is_public = sample_public_mask(truth, range(400), 0.5, multilabel_names=["label"])
        deviations = abs(is_member[is_public].sum(axis=0) - is_member.sum(axis=0) / 2)
        assert deviations[0] < 1
        assert deviations[1] < 2


def test_images_of_weight_zero_do_not_unbalance_the_split():
    truth, weights = {"label": Labels.from_strings(["a"] * 100)}, np.repeat([0.0, 1.0], [90, 10])
    for _ in range(20):
        assert sample_public_mask(truth, range(100), 0.5, weights=weights)[90:].sum() == 5
