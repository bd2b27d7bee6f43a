import numpy as np
import pytest
from scipy.linalg import cho_factor, cho_solve
from threadpoolctl import threadpool_limits

from irmaboard.baselines.core.context import RunContext
from irmaboard.baselines.fusion.cholesky import TiledCholesky
from irmaboard.baselines.fusion.tiles import TILE_ROWS

#: Four rows of tiles, the last one partial, so that several threads have work.
ROW_COUNT = 3 * TILE_ROWS + 40


@pytest.fixture(scope="module")
def system():
    """A positive definite float32 matrix, and a right-hand side."""
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.2, (ROW_COUNT, 30)).astype(np.float32)
    return points @ points.T + np.eye(ROW_COUNT, dtype=np.float32), rng.normal(size=(ROW_COUNT, 3))


def solve_in_tiles(matrix, rhs, thread_count=1):
    context = RunContext(thread_count=thread_count)
    with threadpool_limits(1):
        factor = TiledCholesky(lambda i, j: matrix[i, j], len(matrix), np.float32, context)
        return factor.solve_system(rhs)


def test_solution_matches_scipy(system):
    matrix, rhs = system
    expected = cho_solve(cho_factor(matrix.astype(float)), rhs)
    np.testing.assert_allclose(solve_in_tiles(matrix, rhs), expected, atol=1e-3)


def test_solution_is_bitwise_independent_of_thread_count(system):
    np.testing.assert_array_equal(solve_in_tiles(*system, 1), solve_in_tiles(*system, 3))


def test_indefinite_matrix_raises_lin_alg_error():
    with pytest.raises(np.linalg.LinAlgError):
        solve_in_tiles(np.array([[1, 2], [2, 1]], np.float32), np.ones((2, 1)))
