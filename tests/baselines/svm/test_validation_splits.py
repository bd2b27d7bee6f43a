import numpy as np
import pytest

from irmaboard.baselines.svm.training_set import TrainingSet
from irmaboard.baselines.svm.validation_splits import draw_splits
from tests.baselines.synthetic_data import (
    build_irma_dataset,
)

CLASS_SIZES = [30, 10, 9, 2, 1]
CLASS_INDICES = np.repeat(np.arange(len(CLASS_SIZES)), CLASS_SIZES)
INDICES_BY_CLASS = [
    np.flatnonzero(class_index == CLASS_INDICES) for class_index in range(len(CLASS_SIZES))
]


def count_by_class(images):
    return np.bincount(CLASS_INDICES[images], minlength=len(CLASS_SIZES)).tolist()


@pytest.mark.parametrize(
    ("virtual", "train", "rare_test"),
    [(False, [25, 5, 0, 0, 0], [0, 0, 9, 2, 1]), (True, [25, 5, 1, 1, 0], [0, 0, 8, 1, 0])],
)
def test_split_class_counts_follow_the_protocol(virtual, train, rare_test):
    splits = draw_splits(INDICES_BY_CLASS, virtual=virtual, seed=0)
    assert len(splits) == 5
    for split in splits:
        assert count_by_class(split.train) == train
        assert count_by_class(split.frequent_test) == [5, 5, 0, 0, 0]
        assert count_by_class(split.rare_test) == rare_test


@pytest.mark.parametrize("virtual", [False, True])
def test_train_and_test_images_are_disjoint(virtual):
    splits = draw_splits(INDICES_BY_CLASS, virtual=virtual, seed=0)
    assert [set(split.train) & set(split.test) for split in splits] == [set()] * 5


@pytest.mark.parametrize("virtual", [False, True])
def test_frequent_and_rare_images_have_equal_total_weights(virtual):
    splits = draw_splits(INDICES_BY_CLASS, virtual=virtual, seed=0)
    totals = [(split.weights[:10].sum(), split.weights[10:].sum()) for split in splits]
    np.testing.assert_allclose(totals, [(500, 500)] * 5)


@pytest.mark.parametrize("virtual", [False, True])
def test_holdout_sets_overlap_only_in_small_classes(virtual):
    splits = draw_splits(INDICES_BY_CLASS, virtual=virtual, seed=0)
    assert count_by_class(np.unique([split.frequent_test for split in splits]))[:2] == [25, 10]


def test_frequent_images_get_all_weight_without_rare_classes():
    split = draw_splits(INDICES_BY_CLASS[:2], virtual=True, seed=0)[0]
    assert split.weights.tolist() == [100] * 10


def test_splits_depend_only_on_the_seed():
    first, repeated, other = (
        draw_splits(INDICES_BY_CLASS, virtual=False, seed=seed)[0].test for seed in (1, 1, 2)
    )
    assert first.tolist() == repeated.tolist() != other.tolist()


def test_virtual_example_is_trained_on_only_with_its_original():
    dataset, _ = build_irma_dataset()
    training_set = TrainingSet.from_dataset(dataset, dataset.schemes[3])
    for split in draw_splits(training_set.group_by_class(), virtual=True, seed=0):
        virtual = training_set.build_problem(split.train, split.test).train_indices[
            len(split.train) :
        ]
        origins = dataset.virtual_origin[virtual - len(training_set.labels)]
        assert len(origins) == 2
        assert set(origins) <= set(split.train)
