import numpy as np
import pytest
from scipy.ndimage import convolve

from irmaboard.baselines.cues.edges import FALLING, HORIZONTAL, RISING, UNDIRECTED, VERTICAL, Edges

Y, X = np.indices((256, 256))


def draw_stripes(coordinate):
    return np.where(coordinate // 32 % 2, 200, 50).astype(np.uint8)


@pytest.mark.parametrize(
    ("coordinate", "edge_type"), [(X, VERTICAL), (Y, HORIZONTAL), (X + Y, RISING), (X - Y, FALLING)]
)
def test_stripes_are_counted_in_the_bin_of_their_direction(coordinate, edge_type):
    type_totals = Edges().extract_features(draw_stripes(coordinate)).reshape(16, 5).sum(axis=0)
    assert type_totals[edge_type] > 0.9 * type_totals.sum()


def test_counts_match_whole_image_convolution(images):
    edges, gradient_x, gradient_y = Edges().detect_edges(images[0])
    gradient, window = gradient_x + 1j * gradient_y.astype(float), np.ones((5, 5))
    squares = convolve(gradient**2, window, mode="constant")
    energy = convolve(abs(gradient) ** 2, window, mode="constant")
    quarter = np.round(np.angle(squares) / (np.pi / 2)).astype(int)
    edge_types = np.array([VERTICAL, RISING, HORIZONTAL, FALLING])[quarter]
    edge_types[abs(squares) < 0.75 * energy] = UNDIRECTED
    y, x = np.nonzero(edges)
    counts = np.zeros((4, 4, 5))
    np.add.at(counts, (4 * y // edges.shape[0], 4 * x // edges.shape[1], edge_types[y, x]), 1)
    assert counts.sum(axis=(0, 1)).all()
    np.testing.assert_allclose(
        Edges().extract_features(images[0]), counts.ravel() * 16 / edges.size, 1e-6
    )
