"""Where a robot is told that it rests, and whether its sensors bear that out."""

import math

import numpy as np

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.geometry import GRAVITY_MPS2, Array, rotation_from_quaternion

_SDS = np.array([1.5, 1.5, 0.5, 0.1, 0.1, 0.1, 0.05, 0.05, 0.3])
"""A filter that is too sure of a guessed place explains the frames by a tilt instead, and accelerates away."""
_DRIFT, _REACH_SDS, _UNREST_MPS2 = 1.2, 2.5, 5.0


def start_belief(position_m: Array, quaternion_wxyz: Array, pose_variances: Array | float = 0.0) -> Belief:
    """At rest. Its place and yaw are a rough guess, which the frames must narrow."""
    variances = np.insert(np.broadcast_to(pose_variances, 6), [3, 3, 3], 0)
    start = Belief(0.0, position_m, np.zeros(3), quaternion_wxyz, np.diag(np.maximum(variances, _SDS**2)))
    start.check()
    return start


def position_sd_m(belief: Belief) -> float:
    return math.sqrt(belief.covariance[:3, :3].trace())


def has_drifted(belief: Belief, start: Belief) -> bool:
    """Whether it is vaguer than it began, since nothing has been seen."""
    return position_sd_m(belief) > _DRIFT * position_sd_m(start)


def has_strayed(belief: Belief, start: Belief) -> bool:
    """Gates look alike, so a filter that is far from where the robot rests may have taken one for another."""
    miss_sds = (belief.position_m - start.position_m) / np.sqrt(start.covariance.diagonal()[:3])
    return bool(np.linalg.norm(miss_sds) > _REACH_SDS)


def require_gravity(start: Belief, specific_force_mps2: Array) -> None:
    """An IMU that is upside down, reads in g or leaves gravity out would give a wrong pose with a small covariance."""
    expected_mps2 = GRAVITY_MPS2 * rotation_from_quaternion(start.quaternion_wxyz)[2]
    if np.linalg.norm(specific_force_mps2 - expected_mps2) > _UNREST_MPS2:
        got, expected = (values.round(1).tolist() for values in (specific_force_mps2, expected_mps2))
        raise InputError(f"at rest it should read {expected} m/s^2 in the body's frame, not {got}")
