"""What the estimation node decides. It reads messages by their fields, and needs no rclpy."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from epinav.client.planner import PlannerClient
from epinav.core.belief import Belief
from epinav.core.box import Box
from epinav.core.checks import require_finite, require_positive, require_unit_quaternion
from epinav.core.errors import InputError
from epinav.core.frames import Odometry, rpy_of
from epinav.core.geometry import Array, quaternion_from_rpy, rotation_from_rpy
from epinav.core.plan import Goal, Plan, PlanRequest, Sensing
from epinav.core.ros_image import pixels_from_image
from epinav.core.ros_message import stamp_of, wxyz, xyz
from epinav.core.track import Gate, Landmark
from epinav.core.vehicle import Vehicle
from epinav.formats.track_file import read_track
from epinav.robot.guide import Guide
from epinav.robot.health import Health
from epinav.robot.lens import Lens
from epinav.robot.localiser import SILENT_S, Localiser, Picture, start_belief
from epinav.robot.services import Remote
from epinav.ros.headers import require_frame, require_recent

_PLAN_TIMEOUT_S = 10.0
_BOUNDS_SLACK_M = 0.3
"""A drone on the ground may believe that it is a little below it."""


@dataclass(frozen=True)
class EstimatorParameters:
    """docs/ros-drone.md explains each."""

    services: Remote = Remote()  # noqa: RUF009 (it is frozen)
    robot_id: str = ""
    track: str = ""
    start: tuple[float, ...] = ()
    world_frame: str = "map"
    body_frame: str = "base_link"
    imu_frame: str = "base_link"
    imu_rpy_rad: tuple[float, ...] = (0.0, 0.0, 0.0)
    camera_frame: str = "camera"
    camera_rpy_rad: tuple[float, ...] = ()
    camera_hz: float = 30.0
    lens: str = ""
    rate_hz: float = 50.0
    most_sd_m: float = 1.0
    bounds_m: tuple[float, ...] = ()
    keep_out_m: tuple[float, ...] = ()
    caution_s: float = PlanRequest.caution_s
    vehicle: Vehicle = Vehicle(max_speed_mps=2.0, max_tilt_rad=0.35)  # noqa: RUF009 (it is frozen)

    def check(self) -> None:
        for name, counts in {
            "start": (0, 4),
            "imu_rpy_rad": (3,),
            "camera_rpy_rad": (0, 3),
            "bounds_m": (0, 6),
        }.items():
            if len(getattr(self, name)) not in counts:
                raise InputError(f"parameter {name} takes {counts[-1]} numbers, got {len(getattr(self, name))}")
        if len(self.keep_out_m) % 6:
            raise InputError(f"parameter keep_out_m takes 6 numbers a box, got {len(self.keep_out_m)}")
        if self.lens not in ("", "scale", "warp"):
            raise InputError(f"parameter lens takes scale or warp, got {self.lens!r}")
        if self.camera_rpy_rad and self.lens != "warp":
            raise InputError("parameter camera_rpy_rad applies only if lens is warp")
        for name in ("rate_hz", "camera_hz", "most_sd_m"):
            require_positive(f"parameter {name}", getattr(self, name))
        require_positive("parameter services.timeout_s", self.services.timeout_s)
        self.vehicle.check()


class EstimatorRelay:
    """Each `take_` method raises `InputError` for a message that it will not use.

    Attributes:
        plan: The one to show. None once it has expired, or a newer goal or a lost estimate has voided it.
    """

    def __init__(self, parameters: EstimatorParameters, node_name: str, health: Health) -> None:
        parameters.check()
        self.plan: Plan | None = None
        self._parameters, self._R_body_imu = parameters, rotation_from_rpy(parameters.imu_rpy_rad)
        self._lens: Lens | None = None
        self._health, self._bounds = health, _boxes(parameters.bounds_m, "bounds_m")
        services, gates = parameters.services, read_track(parameters.track).gates if parameters.track else ()
        self._planner = PlannerClient(services.planner, services.credentials or None, _PLAN_TIMEOUT_S)
        landmarks = gates or (Landmark(np.zeros(3), 0.0),)
        self._guide = Guide(self._planner, _request_maker(parameters, landmarks, gates), health)
        robot_id = parameters.robot_id or re.sub(r"\W", ".", node_name.strip("/"))[-64:]
        self._localiser = Localiser(
            robot_id, landmarks, parameters.vehicle, services, health, parameters.most_sd_m, not parameters.lens
        )
        if start := parameters.start:
            self._localiser.start_at(start_belief(np.array(start[:3]), quaternion_from_rpy([0, 0, start[3]])))

    def take_imu(self, message: Any, now_s: float) -> None:
        require_frame(message.header, [self._parameters.imu_frame], "imu_frame")
        require_recent(message.header, now_s, SILENT_S)
        if -1 in (message.linear_acceleration_covariance[0], message.angular_velocity_covariance[0]):
            raise InputError("it is marked as having no acceleration or no angular velocity")
        force, rate = (self._R_body_imu @ xyz(v) for v in (message.linear_acceleration, message.angular_velocity))
        self._localiser.add_motion(stamp_of(message.header), force, rate)

    def take_image(self, message: Any, now_s: float) -> None:
        require_frame(message.header, [self._parameters.camera_frame], "camera_frame")
        require_recent(message.header, now_s, SILENT_S)
        pixels = pixels_from_image(message)
        if self._parameters.lens == "warp" and self._lens is None:
            raise InputError("lens is warp, and no camera_info has come")
        self._localiser.add_picture(Picture(stamp_of(message.header), pixels, self._lens))

    def take_camera_info(self, message: Any) -> None:
        require_frame(message.header, [self._parameters.camera_frame], "camera_frame")
        (fx, _, cx, _, fy, cy), rpy_rad = map(float, message.k[:6]), self._parameters.camera_rpy_rad
        size, distortion = (message.width, message.height), tuple(map(float, message.d))
        self._lens = Lens(*size, (fx, fy), (cx, cy), message.distortion_model, distortion, rpy_rad)

    def take_initial_pose(self, message: Any) -> None:
        require_frame(message.header, [self._parameters.world_frame], "world_frame")
        variances = np.reshape(message.pose.covariance, (6, 6)).diagonal()
        self._localiser.start_at(start_belief(*_pose(message.pose.pose), variances))
        self.plan = self._guide.pending = None

    def take_goal(self, message: Any, now_s: float) -> None:
        """A height of exactly 0, which is all that RViz can send, keeps the present one."""
        self.plan = self._guide.pending = None
        require_frame(message.header, [self._parameters.world_frame], "world_frame")
        (position_m, quaternion), belief = _pose(message.pose), self._fresh_belief(now_s)
        if belief is None:
            raise InputError("there is no estimate to plan from")
        position_m[2] = position_m[2] or belief.position_m[2]
        self._guide.ask(belief, [Goal(position_m, float(rpy_of(quaternion)[2]), stop=True)])

    def update(self, now_s: float) -> Odometry | None:
        odometry = self._localiser.update(now_s)
        for box in self._bounds:
            if odometry is not None and (out_m := float(box.distance_m(odometry.position_m))) > _BOUNDS_SLACK_M:
                self._health.note("bounds", f"the estimate is {out_m:.1f} m outside bounds_m")
        self.plan = self._guide.poll() or self.plan
        if self._fresh_belief(now_s) is None:
            self.plan = self._guide.pending = None
        elif self.plan is not None and now_s > self.plan.validity_s[1]:
            self.plan = None
        return odometry

    def close(self) -> None:
        self._localiser.close()
        self._planner.close()

    def _fresh_belief(self, now_s: float) -> Belief | None:
        belief = self._localiser.belief
        return belief if belief is not None and abs(now_s - belief.stamp_s) <= SILENT_S else None


def _request_maker(
    parameters: EstimatorParameters, landmarks: tuple[Landmark, ...], gates: tuple[Gate, ...]
) -> Callable[..., PlanRequest]:
    bounds, keep_out = _boxes(parameters.bounds_m, "bounds_m"), _boxes(parameters.keep_out_m, "keep_out_m")
    return partial(
        PlanRequest,
        landmarks=landmarks,
        frames=gates,
        floor_m=0.0 if gates else None,
        vehicle=parameters.vehicle,
        sensing=Sensing(parameters.camera_hz),
        caution_s=parameters.caution_s,
        bounds=bounds[0] if bounds else None,
        keep_out=keep_out,
    )


def _boxes(corners_m: tuple[float, ...], name: str) -> tuple[Box, ...]:
    boxes = tuple(Box(*corners) for corners in np.reshape(corners_m, (-1, 2, 3)))
    for index, box in enumerate(boxes):
        box.check(f"parameter {name}[{index}]")
    return boxes


def _pose(pose: Any) -> tuple[Array, Array]:
    position_m, quaternion = np.array(xyz(pose.position), float), np.array(wxyz(pose.orientation), float)
    require_finite("its position", position_m, (3,))
    require_unit_quaternion("its orientation", quaternion)
    return position_m, quaternion / np.linalg.norm(quaternion)
