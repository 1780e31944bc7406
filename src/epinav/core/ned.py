"""AirSim's axes and ours differ by half a turn about x, so each flip is its own inverse.

North-east-down becomes north-west-up, and forward-right-down becomes forward-left-up.
"""

import numpy as np
from numpy.typing import ArrayLike

from epinav.core.geometry import Array, quaternion_from_rpy, rotation_from_quaternion

_VECTOR_SIGNS, _QUATERNION_SIGNS = np.array([1.0, -1, -1]), np.array([1.0, 1, -1, -1])


def flip_vector(vector: ArrayLike) -> Array:
    """Positions, velocities, body rates, or roll, pitch and yaw; shape (..., 3)."""
    return np.asarray(np.multiply(vector, _VECTOR_SIGNS))


def flip_quaternion(quaternion_wxyz: ArrayLike) -> Array:
    return np.asarray(np.multiply(quaternion_wxyz, _QUATERNION_SIGNS))


def gate_from_airsim(position_ned_m: Array, quaternion_wxyz: Array) -> tuple[Array, float]:
    """The centre and the direction of flight of a gate in an AirSim level, whose normal is its own +y."""
    normal = flip_vector(rotation_from_quaternion(quaternion_wxyz)[:, 1])
    return flip_vector(position_ned_m), float(np.arctan2(normal[1], normal[0]))


def gate_attitude(yaw_rad: float) -> Array:
    """In our frames, how AirSim's gate object must be turned to be flown through along `yaw_rad`."""
    return quaternion_from_rpy([0.0, 0.0, yaw_rad + np.pi / 2])
