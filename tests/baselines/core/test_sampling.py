import numpy as np

from irmaboard.baselines.core.sampling import (
    assign_stratified_folds,
    sample_balanced_rows,
    select_calibration_rows,
)

CLASSES = np.repeat([0, 1, 2, 3], [100, 5, 2, 1])


def test_balanced_sample_drops_rows_of_the_largest_class_first():
    rows = sample_balanced_rows(CLASSES, max_count=20, seed=0)
    assert np.bincount(CLASSES[rows]).tolist() == [12, 5, 2, 1]


def test_calibration_rows_exclude_singleton_classes():
    assert np.bincount(CLASSES[select_calibration_rows(CLASSES, seed=0)]).tolist() == [100, 5, 2]


def test_folds_are_stratified():
    folds = assign_stratified_folds(CLASSES, fold_count=5, seed=0)
    assert sorted(folds[CLASSES == 1]) == [0, 1, 2, 3, 4]
