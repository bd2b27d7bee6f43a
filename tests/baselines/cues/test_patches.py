import cv2
import numpy as np

from irmaboard.baselines.cues.patches import Patches


def test_filtering_equals_projecting_each_patch(images):
    cue = Patches(image_size=32, stride=3)
    components = np.random.default_rng(0).normal(size=(7, 81)).astype(np.float32)
    square = cv2.resize(images[0], (32, 32), interpolation=cv2.INTER_AREA).astype(float)
    expected = []
    for row in range(0, 24, 3):
        for column in range(0, 24, 3):
            patch = square[row : row + 9, column : column + 9].ravel()
            standardized = (patch - patch.mean()) / (9 * (patch.std() + 1))
            position = np.array([row, column]) * cue.position_weight / 32
            expected.append(
                [*components @ standardized, patch.mean() * cue.mean_weight / 255, *position, 0, 0]
            )
    np.testing.assert_allclose(cue.compute_descriptors(images[0], components), expected, atol=1e-3)
