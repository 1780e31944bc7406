"""A recording of an IMU with poses or images, and how to find them in a user's files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.imu_track import ImuTrack
from epinav.core.ned import flip_quaternion, flip_vector
from epinav.core.pose_track import PoseTrack
from epinav.core.track import Landmark
from epinav.formats.columns import ANGLE_UNITS, FORCE_UNITS, LENGTH_UNITS, RATE_UNITS, TIME_UNITS
from epinav.formats.images import Source

_UNITS = {"time": TIME_UNITS, "length": LENGTH_UNITS, "angle": ANGLE_UNITS, "accel": FORCE_UNITS, "gyro": RATE_UNITS}


@dataclass(frozen=True, eq=False)
class ImageTrack:
    stamps_s: Array
    source: Source


@dataclass(frozen=True, eq=False)
class SensorLog:
    """What a filter may know. It holds no truth.

    Attributes:
        gates, start: Those of one of epinav's own runs.
        sources: Where each sensor was found.
    """

    imu: ImuTrack
    poses: PoseTrack | None = None
    images: ImageTrack | None = None
    gates: tuple[Landmark, ...] = ()
    start: Belief | None = None
    name: str = "log"
    sources: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LogOptions:
    """Each is the option of `epinav replay` with the same name.

    Attributes:
        use_images: Read the images. Poses are then read only if `poses` or `pose_topic` names them.
        truth: A file or a topic, which is never taken for the poses.
        columns: Headings by our name for the column.
        units: By time, length, angle, accel or gyro.
        imu_axes: The IMU's axes that point forward, left and up.
    """

    use_images: bool = False
    poses: Path | None = None
    images: Path | None = None
    truth: str | None = None
    imu_topic: str | None = None
    pose_topic: str | None = None
    image_topic: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    imu_axes: str = "x,y,z"
    ned: bool = False
    position_only: bool = False
    time_offset_s: float = 0.0

    def __post_init__(self) -> None:
        for kind, unit in self.units.items():
            if kind not in _UNITS:
                raise InputError(f"units are given for {', '.join(_UNITS)}, not for {kind!r}")
            if unit.lower() not in _UNITS[kind]:
                raise InputError(f"--{kind}-unit must be one of {', '.join(filter(None, _UNITS[kind]))}; got {unit!r}")

    def scale(self, kind: str) -> float:
        return _UNITS[kind][self.units.get(kind, "").lower()]

    @property
    def R_body_imu(self) -> Array:
        axes = {
            sign + name: float(sign + "1") * row
            for sign in ("", "-")
            for name, row in zip("xyz", np.eye(3), strict=True)
        }
        rows = [axes.get(name.strip().lstrip("+"), np.zeros(3)) for name in self.imu_axes.lower().split(",")]
        if len(rows) != 3 or np.linalg.det(rows) < 0.5:
            raise InputError(f"--imu-axes must be three right-handed axes, such as x,-y,-z; got {self.imu_axes!r}")
        return np.array(rows)

    def in_our_frames(self, poses: PoseTrack) -> PoseTrack:
        if not self.ned:
            return poses
        turns = None if poses.quaternions_wxyz is None else flip_quaternion(poses.quaternions_wxyz)
        return replace(poses, positions_m=flip_vector(poses.positions_m), quaternions_wxyz=turns)
