import numpy as np

from irmaboard.evaluation.statistics.groups import Groups

GROUPS = Groups.from_keys("aaabb")


def test_groups_are_numbered_by_first_occurrence_and_empty_keys_are_distinct():
    assert Groups.from_keys(["b", "", "a", "", "b"]).index.tolist() == [0, 1, 2, 3, 0]


def test_keys_without_duplicates_give_none():
    assert Groups.from_keys(["b", "", "a", ""]) is None


def test_selection_preserves_partial_groups():
    assert GROUPS.select_images(np.array([0, 1, 1, 1, 0], bool)).index.tolist() == [0, 0, 1]


def test_selection_of_one_image_per_group_gives_none():
    assert GROUPS.select_images(np.array([1, 0, 0, 0, 1], bool)) is None
