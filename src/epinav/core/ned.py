"""AirSim's axes and ours differ by half a turn about x, so each function here is its own inverse.

North-east-down becomes north-west-up, and forward-right-down becomes forward-left-up.
"""

import numpy as np
from numpy.typing import ArrayLike

from epinav.core.geometry import Array


def flip_vector(vector: ArrayLike) -> Array:
    """Positions, velocities, body rates, or roll, pitch and yaw; shape (..., 3)."""
    return np.asarray(vector, dtype=float) * (1, -1, -1)


def flip_quaternion(quaternion_wxyz: ArrayLike) -> Array:
    return np.asarray(quaternion_wxyz, dtype=float) * (1, 1, -1, -1)
