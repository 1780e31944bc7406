"""A belief in others' conventions: ROS's odometry, and the north-east-down of autopilots.

For an autopilot, the world's x is taken as east and its y as north, as in ROS.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import Array, product_terms, rotation_from_quaternion, wrap_angle
from epinav.core.pose_space import PoseSpace

R_NED_WORLD = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
R_FRD_BODY = np.diag([1.0, -1, -1])
"""Each is a half turn, and so its own inverse."""
_NED_WORLD_WXYZ, _BODY_FRD_WXYZ = np.array([0, 1, 1, 0]) / math.sqrt(2), np.array([0.0, -1, 0, 0])
_POSE = [0, 1, 2, 6, 7, 8]
"""A belief's rows for position and attitude."""


@dataclass(frozen=True, eq=False)
class Odometry:
    """A pose in the world, and a twist in the body.

    Attributes:
        twist: Velocity, then body rate.
        pose_covariance: Shape (6, 6), of position and a small rotation about the world's axes.
    """

    stamp_s: float
    position_m: Array
    quaternion_wxyz: Array
    twist: Array
    pose_covariance: Array
    twist_covariance: Array

    @classmethod
    def of(cls, belief: Belief, gyro_radps: Array, gyro_variance: float) -> Odometry:
        """As `nav_msgs/Odometry` holds it. The gyro's reading still has its bias."""
        R_body_world = rotation_from_quaternion(belief.quaternion_wxyz).T
        twist = np.concatenate([R_body_world @ belief.velocity_mps, gyro_radps - belief.gyro_bias_radps])
        # An error of attitude turns the velocity too: at 5 m/s, a degree is 0.09 m/s.
        jacobian = R_body_world @ np.hstack([np.eye(3), np.cross(np.eye(3), belief.velocity_mps)])
        twist_covariance = gyro_variance * np.eye(6)
        twist_covariance[:3, :3] = jacobian @ belief.covariance[3:, 3:] @ jacobian.T
        pose_covariance = belief.covariance[np.ix_(_POSE, _POSE)]
        return cls(belief.stamp_s, belief.position_m, belief.quaternion_wxyz, twist, pose_covariance, twist_covariance)

    def in_ned(self) -> Odometry:
        """As MAVLink holds it: the body is forward-right-down, and attitude's errors are of roll, pitch and yaw."""
        quaternion = np.array(product_terms(_NED_WORLD_WXYZ, product_terms(self.quaternion_wxyz, _BODY_FRD_WXYZ)))
        R_frd_world = rotation_from_quaternion(quaternion).T @ R_NED_WORLD
        of_pose, of_twist = np.zeros((6, 6)), np.diag(np.tile(R_FRD_BODY.diagonal(), 2))
        of_pose[:3, :3], of_pose[3:, 3:] = R_NED_WORLD, rpy_rates_from_body(rpy_of(quaternion)) @ R_frd_world
        return Odometry(
            self.stamp_s,
            R_NED_WORLD @ self.position_m,
            quaternion,
            of_twist @ self.twist,
            of_pose @ self.pose_covariance @ of_pose.T,
            of_twist @ self.twist_covariance @ of_twist.T,
        )


def swap_yaw(yaw_rad: float) -> float:
    """From anticlockwise of east to clockwise of north, or back."""
    return float(wrap_angle(math.pi / 2 - yaw_rad))


def rpy_of(quaternion_wxyz: Array) -> Array:
    return PoseSpace(("roll", "pitch", "yaw")).encode(np.zeros(3), rotation_from_quaternion(quaternion_wxyz))


def rpy_rates_from_body(rpy_rad: Array) -> Array:
    """The matrix that turns body rates into those of roll, pitch and yaw."""
    sin, cos, pitch_rad = math.sin(rpy_rad[0]), math.cos(rpy_rad[0]), rpy_rad[1]
    tan, secant = math.tan(pitch_rad), 1 / math.cos(pitch_rad)
    return np.array([[1, sin * tan, cos * tan], [0, cos, -sin], [0, sin * secant, cos * secant]])
