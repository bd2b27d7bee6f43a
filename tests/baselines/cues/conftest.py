import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def images():
    """Textured images of odd sizes, as smooth as radiographs and with a little noise."""
    rng = np.random.default_rng(0)

    def generate_image(height, width):
        texture = cv2.resize(rng.random((14, 12)), (width, height), interpolation=cv2.INTER_CUBIC)
        return np.clip(30 + 190 * texture + rng.normal(0, 2, texture.shape), 1, 255).astype(
            np.uint8
        )

    return [generate_image(203 + 6 * i, 171 - 5 * i) for i in range(6)]
