import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from irmaboard.baselines.cues.modsift import ModSift
from irmaboard.baselines.cues.sift import Sift
from irmaboard.baselines.cues.visual_words import compute_cluster_centers

SAMPLES = np.random.default_rng(0).random((3000, 128), np.float32)


@pytest.fixture(params=[ModSift, Sift])
def cue(request):
    return request.param(word_count=20)


def test_vocabulary_does_not_depend_on_thread_count(cue):
    with threadpool_limits(1):
        expected = cue.fit_vocabulary(SAMPLES, seed=3)
    with threadpool_limits(4):
        assert cue.fit_vocabulary(SAMPLES, seed=3).tobytes() == expected.tobytes()


def test_vocabulary_depends_on_seed(cue):
    assert not np.array_equal(*(cue.fit_vocabulary(SAMPLES, seed) for seed in (3, 4)))


def test_identity_includes_parameters_but_not_vocabulary(cue):
    fitted_cue = cue.with_vocabulary(cue.fit_vocabulary(SAMPLES, seed=0))
    assert (fitted_cue.get_identity(), repr(fitted_cue)) == (cue.get_identity(), repr(cue))
    assert "seed=0" in cue.get_identity()
    assert "words=20" in cue.get_identity()


def test_extraction_without_vocabulary_is_rejected(cue, images):
    with pytest.raises(ValueError, match="with_vocabulary"):
        cue.extract_features(images[0])


def test_vocabulary_of_wrong_shape_is_rejected(cue):
    with pytest.raises(ValueError, match=r"vocabulary of shape .*not \(8, 128\)"):
        cue.with_vocabulary(SAMPLES[:8])


def test_cluster_centers_are_the_cluster_means():
    samples = SAMPLES[:, :4] + np.float32(10) * (np.arange(3000, dtype=np.float32) % 2)[:, None]
    centers = compute_cluster_centers(samples, 2, seed=0, max_samples=1000)
    np.testing.assert_allclose(np.sort(centers, axis=0), [[0.5] * 4, [10.5] * 4], atol=0.05)


def test_too_few_distinct_samples_are_repeated_as_centers():
    centers = compute_cluster_centers(np.tile(SAMPLES[:3], (50, 1)), 8, seed=0, max_samples=1000)
    assert len(centers) == 8
    np.testing.assert_array_equal(np.unique(centers, axis=0), np.unique(SAMPLES[:3], axis=0))
