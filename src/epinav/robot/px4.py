"""A companion computer's end of a MAVLink 2 link to PX4. It needs pymavlink. It never arms, and sets no mode."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mavlink

from epinav.core.frames import R_FRD_BODY, R_NED_WORLD, Odometry, swap_yaw
from epinav.core.geometry import Array
from epinav.core.setpoints import Setpoint

_STREAMS_HZ = {
    mavlink.MAVLINK_MSG_ID_HIGHRES_IMU: 200,
    mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: 30,
    mavlink.MAVLINK_MSG_ID_ATTITUDE: 30,
}
_HEARTBEAT_S, _STALE_S = 1.0, 0.5
_CLOCK_SAMPLES, _READ_BYTES = 400, 4096
_UPPER_TRIANGLE = np.triu_indices(6)


class Px4:
    """Everything is in our frames, and every stamp is on PX4's clock.

    Args:
        connection: From `pymavlink.mavutil.mavlink_connection`.
        clock: This computer's, in seconds.

    Attributes:
        is_offboard: Whether PX4 is armed and follows setpoints.
    """

    def __init__(self, connection: Any, clock: Callable[[], float] = time.monotonic) -> None:
        self.is_offboard = False
        self._connection, self._clock = connection, clock
        self._link = mavlink.MAVLink(connection, srcComponent=mavlink.MAV_COMP_ID_VISUAL_INERTIAL_ODOMETRY)
        self._link.robust_parsing = True
        self._target: tuple[int, int] | None = None
        self._latest: dict[str, Any] = {}
        self._offsets_s: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._greeted_s = -np.inf

    def stamp_of(self, clock_s: float) -> float:
        """By the IMU sample that came quickest lately. Before the first, it is minus infinity."""
        return clock_s + max(self._offsets_s, default=-np.inf)

    def now_s(self) -> float:
        return self.stamp_of(self._clock())

    def pose(self) -> Setpoint | None:
        """Where PX4's own estimator puts it, if it has said lately."""
        place, attitude = (self._latest.get(kind) for kind in ("LOCAL_POSITION_NED", "ATTITUDE"))
        if place is None or attitude is None or not abs(self.now_s() - place.time_boot_ms / 1e3) < _STALE_S:
            return None
        return Setpoint(R_NED_WORLD @ [place.x, place.y, place.z], swap_yaw(attitude.yaw))

    def receive(self) -> list[tuple[float, Array, Array]]:
        """Read all that has come. Returns the stamp, specific force and body rate of each IMU sample."""
        samples = []
        for message in self._from_the_autopilot():
            kind = message.get_type()
            self._latest[kind] = message
            if kind == "HIGHRES_IMU":
                force, rate = [message.xacc, message.yacc, message.zacc], [message.xgyro, message.ygyro, message.zgyro]
                samples.append((message.time_usec / 1e6, R_FRD_BODY @ force, R_FRD_BODY @ rate))
                self._offsets_s.append(message.time_usec / 1e6 - self._clock())
            elif kind == "HEARTBEAT":
                is_armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self.is_offboard = is_armed and message.custom_mode >> 16 & 255 == mavutil.PX4_CUSTOM_MAIN_MODE_OFFBOARD
            elif kind == "TIMESYNC" and message.tc1 == 0 and self._offsets_s:
                self._link.timesync_send(round(1e9 * self.now_s()), message.ts1)
        if self._clock() >= self._greeted_s + _HEARTBEAT_S:
            self._greet()
        return samples

    def send_odometry(self, odometry: Odometry, resets: int = 0) -> None:
        ned = odometry.in_ned()
        self._link.odometry_send(
            round(1e6 * ned.stamp_s),
            mavlink.MAV_FRAME_LOCAL_NED,
            mavlink.MAV_FRAME_BODY_FRD,
            *ned.position_m,
            ned.quaternion_wxyz,
            *ned.twist,
            ned.pose_covariance[_UPPER_TRIANGLE],
            ned.twist_covariance[_UPPER_TRIANGLE],
            reset_counter=resets % 256,
            estimator_type=mavlink.MAV_ESTIMATOR_TYPE_VIO,
        )

    def send_setpoint(self, setpoint: Setpoint) -> None:
        if self._target is None or not self._offsets_s:
            return
        motion = np.array([setpoint.position_m, setpoint.velocity_mps, setpoint.acceleration_mps2]) @ R_NED_WORLD.T
        self._link.set_position_target_local_ned_send(
            round(1e3 * self.now_s()) % 2**32,
            *self._target,
            mavlink.MAV_FRAME_LOCAL_NED,
            0,  # no field is to be ignored
            *motion.ravel(),
            swap_yaw(setpoint.yaw_rad),
            -setpoint.yaw_rate_radps,
        )

    def _from_the_autopilot(self) -> list[Any]:
        """The first PX4 that is heard. Ground stations and other vehicles may share the link."""
        messages = []
        while data := self._connection.recv(_READ_BYTES):
            for message in self._link.parse_buffer(data) or ():
                source = message.get_srcSystem(), message.get_srcComponent()
                is_px4 = message.get_type() == "HEARTBEAT" and message.autopilot == mavlink.MAV_AUTOPILOT_PX4
                if self._target is None and is_px4:
                    self._target, self._link.srcSystem, self._greeted_s = source, source[0], -np.inf
                if source == self._target:
                    messages.append(message)
        return messages

    def _greet(self) -> None:
        """Rates are asked for again each time, since a request can be lost and a reboot forgets it."""
        self._greeted_s = self._clock()
        kind = mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID
        self._link.heartbeat_send(*kind, 0, 0, mavlink.MAV_STATE_ACTIVE)
        if self._target is not None:
            for stream, rate_hz in _STREAMS_HZ.items():
                parameters = stream, 1e6 / rate_hz, 0, 0, 0, 0, 0
                self._link.command_long_send(*self._target, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, 0, *parameters)
