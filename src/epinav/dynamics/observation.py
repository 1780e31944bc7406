"""What the camera should read from a state: the measurement function and its Jacobian."""

from collections.abc import Sequence

import casadi
import numpy as np

from epinav.core.camera import Camera
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.core.track import Landmark
from epinav.dynamics import kinematics
from epinav.dynamics.kernel import Symbol, symbols


def landmark_rows(landmarks: Sequence[Landmark]) -> Array:
    """Position and yaw, one landmark a row."""
    return np.array([(*landmark.position_m, landmark.yaw_rad) for landmark in landmarks]).reshape(-1, 4)


def expected_pose(space: PoseSpace, camera: Camera, state: Symbol, landmark: Symbol) -> Symbol:
    R_landmark_world = rotation_about_z(landmark[3]).T
    position = R_landmark_world @ (state[kinematics.POSITION] - landmark[:3])
    R_world_camera = kinematics.rotation(state[kinematics.QUATERNION]) @ casadi.DM(camera.R_body_camera)
    return casadi.vertcat(*space.terms(position, R_landmark_world @ R_world_camera, casadi))


def pose_jacobian(space: PoseSpace, camera: Camera, state: Symbol, landmark: Symbol) -> Symbol:
    """d expected_pose / d error, shape (axes, 9)."""
    (error,) = symbols(kinematics.ERROR_SIZE)
    return kinematics.jacobian_at_zero(expected_pose(space, camera, kinematics.nudged(state, error), landmark), error)


def rotation_about_z(yaw_rad: Symbol) -> Symbol:
    cos, sin = casadi.cos(yaw_rad), casadi.sin(yaw_rad)
    return casadi.blockcat([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
