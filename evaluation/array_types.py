"""Type aliases for NumPy arrays."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.integer]
BoolArray = NDArray[np.bool_]
#: Non-negative row weights, shape (weightings, rows). Bootstrap draw counts come as `uint8`.
WeightMatrix = NDArray[np.float64 | np.uint8]
