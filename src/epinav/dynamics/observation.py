"""What the camera should read from a state: the measurement function and its Jacobian."""

from collections.abc import Sequence
from typing import NamedTuple

import casadi
import numpy as np

from epinav.core.camera import Camera
from epinav.core.dataset import Domain
from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.core.track import Landmark
from epinav.dynamics import kinematics
from epinav.dynamics.kernel import Symbol, symbols


def landmark_rows(landmarks: Sequence[Landmark]) -> Array:
    """Position and yaw, one landmark a row."""
    return np.array([(*landmark.position_m, landmark.yaw_rad) for landmark in landmarks]).reshape(-1, 4)


class View(NamedTuple):
    """How a model sees a landmark. A `two_sided` one, such as a gate, looks the same from behind."""

    space: PoseSpace
    camera: Camera
    two_sided: bool

    @classmethod
    def of(cls, domain: Domain) -> "View":
        return cls(domain.space, domain.camera, domain.landmark_size_m is not None)

    def expected_pose(self, state: Symbol, landmark: Symbol) -> Symbol:
        R_world_body, R_landmark_world = (
            kinematics.rotation(state[kinematics.QUATERNION]),
            rotation_about_z(landmark[3]).T,
        )
        offset = state[kinematics.POSITION] + R_world_body @ casadi.DM(self.camera.offset_m) - landmark[:3]
        if self.two_sided:
            R_landmark_world[:2, :] *= 1 - 2 * (R_landmark_world[0, :] @ offset > 0)
        R_world_camera = R_world_body @ casadi.DM(self.camera.R_body_camera)
        return casadi.vertcat(*self.space.terms(R_landmark_world @ offset, R_landmark_world @ R_world_camera, casadi))

    def jacobian(self, state: Symbol, landmark: Symbol) -> Symbol:
        """d expected_pose / d error, shape (axes, 9)."""
        (error,) = symbols(kinematics.ERROR_SIZE)
        return kinematics.jacobian_at_zero(self.expected_pose(kinematics.nudged(state, error), landmark), error)


def rotation_about_z(yaw_rad: Symbol) -> Symbol:
    cos, sin = casadi.cos(yaw_rad), casadi.sin(yaw_rad)
    return casadi.blockcat([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
