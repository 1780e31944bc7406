"""AirSim's axes and ours differ by half a turn about x, so each flip is its own inverse.

North-east-down becomes north-west-up, and forward-right-down becomes forward-left-up.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from epinav.core.geometry import Array, rotation_rows

_VECTOR_SIGNS, _QUATERNION_SIGNS = np.array([1.0, -1, -1]), np.array([1.0, 1, -1, -1])


def flip_vector(vector: ArrayLike) -> Array:
    """Positions, velocities, body rates, or roll, pitch and yaw; shape (..., 3)."""
    return np.asarray(np.multiply(vector, _VECTOR_SIGNS))


def flip_quaternion(quaternion_wxyz: ArrayLike) -> Array:
    return np.asarray(np.multiply(quaternion_wxyz, _QUATERNION_SIGNS))


def gate_from_airsim(position_ned_m: Array, quaternion_wxyz: Array) -> tuple[Array, float]:
    return gate_of_object(flip_vector(position_ned_m), flip_quaternion(quaternion_wxyz))


def gate_of_object(position_m: Array, quaternion_wxyz: Array) -> tuple[Array, float]:
    """The centre and the direction of flight of AirSim's gate object, which in our frames is along its own -y."""
    rows = rotation_rows(*quaternion_wxyz.tolist())
    return position_m, math.atan2(-rows[1][1], -rows[0][1])


def gate_attitude(yaw_rad: float) -> Array:
    """In our frames, how AirSim's gate object must be turned to be flown through along `yaw_rad`."""
    half_rad = yaw_rad / 2 + math.pi / 4
    return np.array([math.cos(half_rad), 0.0, 0.0, math.sin(half_rad)])
