from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances_argmin

from irmaboard.baselines.cues.modsift import ModSift, generate_random_points


@pytest.fixture(scope="module")
def cue(images):
    cue = ModSift(word_count=40)
    return cue.with_vocabulary(
        cue.fit_vocabulary(np.vstack([cue.sample_descriptors(image) for image in images]), seed=0)
    )


def test_histograms_count_the_nearest_words_in_each_region(cue, images):
    points, _ = generate_random_points(cue.grid, cue.seed)
    components, words = cue.vocabulary[:32], cue.vocabulary[32:, :32]
    word_indices = pairwise_distances_argmin(
        cue.build_dense_sift(images[0]).compute_descriptors(points) @ components.T, words
    )
    corners = (0, 0), (0, 0.5), (0.5, 0), (0.5, 0.5), (0.25, 0.25)
    regions = [((points >= corner) & (points - corner < 0.5)).all(axis=1) for corner in corners]
    counts = np.concatenate([np.bincount(word_indices[region], minlength=40) for region in regions])
    assert [region.sum() for region in regions[:4]] == [1500] * 4
    assert abs(cue.extract_features(images[0]) - counts / counts.sum()).sum() < 1e-3


def test_features_without_center_equal_the_quadrant_histograms(cue, images):
    quadrants = cue.extract_features(images[0])[:160]
    features = replace(cue, include_center=False).extract_features(images[0])
    np.testing.assert_allclose(features, quadrants / quadrants.sum(), rtol=1e-5)


def test_seed_changes_the_sampling_points(cue, images):
    reseeded_cue = replace(cue, seed=1)
    assert not np.array_equal(
        reseeded_cue.extract_features(images[0]), cue.extract_features(images[0])
    )
    assert not np.array_equal(
        reseeded_cue.sample_descriptors(images[0]), cue.sample_descriptors(images[0])
    )


def test_patch_size_must_be_a_multiple_of_16():
    with pytest.raises(ValueError, match=r"patch_size.* 16, not 40"):
        ModSift(patch_size=40)
