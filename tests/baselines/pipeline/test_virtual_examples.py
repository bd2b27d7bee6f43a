import numpy as np
import pytest

from irmaboard.baselines.pipeline.virtual_examples import (
    IDIAP_VARIANTS,
    Brighten,
    Resize,
    Rotate,
    Shift,
)

NOISE = np.random.default_rng(0).integers(0, 256, (512, 300), np.uint8)


def test_all_18_variants_are_distinct():
    image = NOISE.copy()
    examples = [transform(image) for transform in IDIAP_VARIANTS]
    assert len({example.tobytes() for example in [image, *examples]}) == 1 + 18


def test_transforms_do_not_modify_their_input():
    image = NOISE.copy()
    for transform in IDIAP_VARIANTS:
        transform(image)
    np.testing.assert_array_equal(image, NOISE)


@pytest.mark.parametrize("shape", [(1, 1), (1, 512), (512, 1), (40, 30)])
@pytest.mark.parametrize("variant", range(len(IDIAP_VARIANTS)))
def test_small_constant_image_stays_constant(shape, variant):
    example = IDIAP_VARIANTS[variant](np.full(shape, 90, np.uint8))
    assert (example.ndim, example.dtype) == (2, np.uint8)
    assert np.unique(example).tolist() in ([70], [90], [110])


def test_resize_keeps_at_least_half_of_each_side():
    assert Resize(50)(NOISE).shape == (562, 350)
    assert Resize(-100)(NOISE[:, :120]).shape == (412, 60)


def test_rotation_is_counterclockwise_about_the_center():
    np.testing.assert_array_equal(Rotate(90)(NOISE[:300]), np.rot90(NOISE[:300]))


def test_shift_replicates_the_border():
    expected = np.pad(NOISE[50:, :-50], ((0, 50), (50, 0)), "edge")
    np.testing.assert_array_equal(Shift(right=50, down=-50)(NOISE), expected)


def test_brightness_saturates():
    levels = np.array([[5, 100, 250]], np.uint8)
    assert Brighten(20)(levels).tolist() == [[25, 120, 255]]
    assert Brighten(-20)(levels).tolist() == [[0, 80, 230]]


def test_repr_in_cache_keys_includes_every_parameter():
    transforms = Resize(50), Rotate(-20), Shift(0, 50), Brighten(20)
    assert repr(transforms) == (
        "(Resize(pixels=50), Rotate(degrees=-20), Shift(right=0, down=50), Brighten(levels=20))"
    )
