"""What a perception model observes of the camera's pose relative to a landmark."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array, rotation_from_rpy, wrap_angle

CARTESIAN_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
SIGHT_AXES = ("view_azimuth", "view_elevation", "log_range", "twist", "bearing_down", "bearing_left")
_LENGTHS = {"x", "y", "z", "log_range"}
_NUDGE = 1e-12
_Angles = tuple[float, float, float]


@dataclass(frozen=True)
class PoseSpace:
    """The observed axes, in order: any of `CARTESIAN_AXES`, or all of `SIGHT_AXES`.

    Sight axes are where the camera is as seen from the landmark (two angles and the logarithm of
    the range), then the roll, pitch and yaw of the line of sight as seen from the camera. An image
    fixes the last three far better than the first two; in Cartesian axes that one fact becomes
    correlations near 1 that no fitted covariance reproduces.

    Attributes:
        level: Roll, pitch and yaw of a frame fixed to the landmark, and of one fixed to the camera. If given,
            Cartesian angles are those between these two frames, which keeps a camera that looks straight
            down, or a world whose y is up, away from gimbal lock.
    """

    axes: tuple[str, ...]
    level: tuple[_Angles, _Angles] | None = None

    def __post_init__(self) -> None:
        distinct = 0 < len(self.axes) == len(set(self.axes))
        if not (self.is_sight or (distinct and set(self.axes) <= set(CARTESIAN_AXES))):
            raise InputError(
                f"pose axes must be distinct names from {', '.join(CARTESIAN_AXES)}, "
                f"or exactly {', '.join(SIGHT_AXES)}; got {', '.join(self.axes) or 'none'}"
            )

    @property
    def size(self) -> int:
        return len(self.axes)

    @property
    def is_sight(self) -> bool:
        return self.axes == SIGHT_AXES

    @property
    def cartesian_axes(self) -> tuple[str, ...]:
        """The pose columns that users read and write for this space."""
        if self.level is not None:
            return (*(axis for axis in self.axes if axis in _LENGTHS), *CARTESIAN_AXES[3:])
        return CARTESIAN_AXES if self.is_sight else self.axes

    @property
    def is_cartesian(self) -> bool:
        """Whether its poses are already what users read and write."""
        return not self.is_sight and self.level is None

    @cached_property
    def is_angle(self) -> Array:
        return np.array([axis not in _LENGTHS for axis in self.axes])

    def residual(self, a: Array, b: Array) -> Array:
        """a - b, with angles wrapped."""
        difference = a - b
        return np.where(self.is_angle, wrap_angle(difference), difference)

    def terms(self, position: Any, rotation: Any, maths: Any = np) -> list[Any]:
        """Each axis's value for one pose, indexed `position[i]` and `rotation[i, j]`.

        With `maths=casadi` the result is symbolic, which is where the Jacobians come from.
        """
        if self.is_sight:
            return _sight_terms(position, rotation, maths)

        def entry(i: int, j: int) -> Any:
            if self.level is None:
                return rotation[i, j]
            R_landmark_level, R_camera_level = self._level_frames
            shares = np.outer(R_landmark_level[:, i], R_camera_level[:, j]).tolist()
            return sum(rotation[k, m] * shares[k][m] for k in range(3) for m in range(3))

        def off_the_pole(i: int, j: int) -> Any:
            """At a pitch of exactly 90 degrees roll and yaw are one turn, and this gives all of it to yaw."""
            if (i, j) == (2, 2):
                return entry(i, j) + _NUDGE
            return entry(i, j) + _NUDGE * (1 - 2 * i) * entry(1 - i, 1) if i < 2 else entry(i, j)

        values = [position[0], position[1], position[2], *_rpy(off_the_pole, maths)]
        return [values[CARTESIAN_AXES.index(axis)] for axis in self.axes]

    def encode(self, position_m: Array, R_landmark_camera: Array) -> Array:
        """Camera poses in the landmark's frame, (..., 3) and (..., 3, 3), as (..., size)."""
        rotation = np.moveaxis(R_landmark_camera, (-2, -1), (0, 1))
        return np.stack(self.terms(np.moveaxis(position_m, -1, 0), rotation), axis=-1)

    def decode(self, pose: Array) -> tuple[Array, Array]:
        """Position and rotation of the camera in the landmark's frame. Unobserved axes are zero."""
        if not self.is_sight:
            full = np.zeros((*pose.shape[:-1], 6))
            full[..., [CARTESIAN_AXES.index(axis) for axis in self.axes]] = pose
            R_landmark_level, R_camera_level = self._level_frames
            return full[..., :3], R_landmark_level @ rotation_from_rpy(full[..., 3:]) @ R_camera_level.T
        sight_rpy = np.stack([np.zeros_like(pose[..., 0]), pose[..., 1], -pose[..., 0]], axis=-1)
        R_landmark_sight = rotation_from_rpy(sight_rpy)
        R_sight_camera = np.swapaxes(rotation_from_rpy(pose[..., 3:]), -1, -2)
        return -np.exp(pose[..., 2:3]) * R_landmark_sight[..., 0], R_landmark_sight @ R_sight_camera

    def to_cartesian(self, pose: Array) -> Array:
        """The same poses in `cartesian_axes`."""
        return pose if self.is_cartesian else PoseSpace(self.cartesian_axes).encode(*self.decode(pose))

    def from_cartesian(self, pose: Array) -> Array:
        """The inverse of `to_cartesian`."""
        return pose if self.is_cartesian else self.encode(*PoseSpace(self.cartesian_axes).decode(pose))

    def position_sd_m(self, pose: Array, covariance: Array) -> Array:
        """The root mean square error of position, over the axes of it that are observed."""
        variances = np.diagonal(covariance, axis1=-2, axis2=-1)
        if not self.is_sight:
            return np.asarray(np.sqrt(variances[..., ~self.is_angle].sum(-1)))
        azimuth, elevation, log_range = np.moveaxis(variances[..., :3], -1, 0)
        return np.asarray(np.exp(pose[..., 2]) * np.sqrt(azimuth * np.cos(pose[..., 1]) ** 2 + elevation + log_range))

    def cartesian_jacobian(self, pose: Array) -> Array:
        """d to_cartesian / d pose, shape (..., Cartesian axes, size), to carry a covariance across."""
        if self.is_cartesian:
            return np.broadcast_to(np.eye(self.size), (*pose.shape, self.size))
        step = 1e-6 * np.eye(self.size)
        ahead, behind = (self.to_cartesian(pose[..., None, :] + sign * step) for sign in (1, -1))
        return np.swapaxes(PoseSpace(self.cartesian_axes).residual(ahead, behind), -1, -2) / 2e-6

    @cached_property
    def _level_frames(self) -> Array:
        return rotation_from_rpy(self.level or np.zeros((2, 3)))


def _rpy(entry: Any, maths: Any) -> list[Any]:
    level = maths.sqrt(entry(0, 0) ** 2 + entry(1, 0) ** 2 + 1e-24)
    return [
        maths.arctan2(entry(2, 1), entry(2, 2)),
        maths.arctan2(-entry(2, 0), level),
        maths.arctan2(entry(1, 0), entry(0, 0)),
    ]


def _sight_terms(position: Any, rotation: Any, maths: Any) -> list[Any]:
    # The tiny offset keeps derivatives finite for a camera exactly above or at the landmark.
    x, y, z = position[0] - 1e-12, position[1], position[2]
    ground_range = maths.sqrt(x * x + y * y)
    distance = maths.sqrt(x * x + y * y + z * z)
    cos_a, sin_a, cos_e, sin_e = -x / ground_range, y / ground_range, ground_range / distance, z / distance
    sight_axes = [
        (cos_a * cos_e, -sin_a * cos_e, -sin_e),
        (sin_a, cos_a, 0),
        (cos_a * sin_e, -sin_a * sin_e, cos_e),
    ]

    def camera_from_sight(i: int, j: int) -> Any:
        return sum(rotation[k, i] * sight_axes[j][k] for k in range(3))

    view = [maths.arctan2(y, -x), maths.arctan2(z, ground_range), maths.log(distance)]
    return [*view, *_rpy(camera_from_sight, maths)]
