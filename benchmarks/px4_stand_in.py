"""The simulator behind a MAVLink endpoint on loopback, with a plain position controller in place of PX4.

The controller has the shape and the default gains of PX4's. All it knows of its state is the last ODOMETRY, and it
shares no conversion with `epinav.core.frames`, so a wrong sign in either message crashes it.
"""

import socket

import numpy as np
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.transform import Rotation

from epinav.core.geometry import GRAVITY_MPS2
from epinav.core.scenario import TICK_S, Scenario
from epinav.core.sensors import Frame
from epinav.core.vehicle import Command, Vehicle
from epinav.runs.scorer import Scorer
from epinav.sim.simulator import Simulator

POSITION_P, VELOCITY_P, VELOCITY_I = np.array([0.95, 0.95, 1.0]), np.array([1.8, 1.8, 4.0]), np.array([0.4, 0.4, 2.0])
ATTITUDE_P = np.array([6.5, 6.5, 2.8])
POSITION_MODE, OFFBOARD_MODE = 3 << 16, 6 << 16
FLIP = np.array([1, -1, -1])


class StandIn:
    """It hovers on the first odometry, as a pilot would, and goes to Offboard at `offboard_s`.

    Attributes:
        frame_error_m: Added to the position that it reports, as if its estimator had an origin of its own.
    """

    def __init__(self, scenario: Scenario, port: int, offboard_s: float = 1.0) -> None:
        self.world, self.scorer = Simulator(scenario), Scorer(scenario, Vehicle().radius_m)
        self.now_s, self.offboard_s, self.frame_error_m = 0.0, offboard_s, np.zeros(3)
        self.latest, self.off_setpoint_m, self.off_truth_m = {}, [], []
        self._socket, self._peer = socket.socket(type=socket.SOCK_DGRAM), ("127.0.0.1", port)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self._link, self._hover, self._integral = mavlink.MAVLink(self, 7, 1), None, np.zeros(3)
        self._heartbeat_s = -np.inf

    def write(self, data: bytes) -> None:
        self._socket.sendto(data, self._peer)

    def close(self) -> None:
        self._socket.close()

    def receive(self) -> None:
        while True:
            try:
                messages = self._link.parse_buffer(self._socket.recv(4096))
            except BlockingIOError:
                return
            self.latest |= {m.get_type(): m for m in messages if getattr(m, "target_system", 7) in (0, 7)}

    def heartbeat(self) -> None:
        self._heartbeat_s, mode = self.now_s, OFFBOARD_MODE if self.now_s >= self.offboard_s else POSITION_MODE
        flags = mavlink.MAV_MODE_FLAG_SAFETY_ARMED | mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
        self._link.heartbeat_send(mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_PX4, flags, mode, 4)
        self._link.timesync_send(0, round(1e9 * self.now_s))

    def step(self) -> tuple[Frame, ...]:
        """One tick. Returns the camera's frames, which on a drone do not pass through the autopilot."""
        self.receive()
        readings = self.world.step(self._command())
        self.scorer.move_to(self.world.truth())
        self.now_s = readings.stamp_s
        if self.now_s >= self._heartbeat_s + 1:
            self.heartbeat()
        for motion in readings.motions:
            felt = *(FLIP * motion.specific_force_mps2), *(FLIP * motion.body_rate_radps)
            self._link.highres_imu_send(round(1e6 * motion.stamp_s), *felt, *[0] * 7, 63)
        if "ODOMETRY" in self.latest:
            position, velocity, attitude = self._state()
            stamp_ms, reported = round(1e3 * self.now_s), position + self.frame_error_m
            self._link.local_position_ned_send(stamp_ms, *reported, *velocity)
            self._link.attitude_send(stamp_ms, *attitude.as_euler("xyz"), 0, 0, 0)
            east, north, up = self.world.truth().state[:3]
            self.off_truth_m.append(np.linalg.norm(position - [north, east, -up]))
        return readings.frames

    def _state(self) -> tuple[np.ndarray, np.ndarray, Rotation]:
        """The last odometry, carried on to now."""
        odometry = self.latest["ODOMETRY"]
        assert (odometry.frame_id, odometry.child_frame_id) == (mavlink.MAV_FRAME_LOCAL_NED, mavlink.MAV_FRAME_BODY_FRD)
        attitude = Rotation.from_quat(np.roll(odometry.q, -1))
        velocity, age_s = attitude.apply([odometry.vx, odometry.vy, odometry.vz]), self.now_s - odometry.time_usec / 1e6
        return np.array([odometry.x, odometry.y, odometry.z]) + velocity * age_s, velocity, attitude

    def _wanted(self, position: np.ndarray, attitude: Rotation) -> tuple[np.ndarray, float, float]:
        """Position, velocity and acceleration as rows, then yaw and its rate."""
        target = self.latest.get("SET_POSITION_TARGET_LOCAL_NED")
        if target is None or self.now_s < self.offboard_s:
            self._hover = self._hover or (np.array([position, [0] * 3, [0] * 3]), attitude.as_euler("xyz")[2], 0.0)
            return self._hover
        assert (target.coordinate_frame, target.type_mask) == (mavlink.MAV_FRAME_LOCAL_NED, 0)
        rows = np.array([[getattr(target, prefix + axis) for axis in "xyz"] for prefix in ("", "v", "af")])
        rows[0] -= self.frame_error_m
        self.off_setpoint_m.append(np.linalg.norm(rows[0] - position))
        return rows, target.yaw, target.yaw_rate

    def _command(self) -> Command:
        mass_kg = Vehicle().mass_kg
        if "ODOMETRY" not in self.latest:
            return Command(mass_kg * GRAVITY_MPS2, np.zeros(3))
        position, velocity, attitude = self._state()
        wanted, yaw, yaw_rate = self._wanted(position, attitude)
        too_slow = wanted[1] + POSITION_P * (wanted[0] - position) - velocity
        self._integral += VELOCITY_I * too_slow * TICK_S
        thrust = wanted[2] + VELOCITY_P * too_slow + self._integral - [0, 0, GRAVITY_MPS2]
        down = -thrust / np.linalg.norm(thrust)
        forward = np.cross([-np.sin(yaw), np.cos(yaw), 0], down)
        forward /= np.linalg.norm(forward)
        turn = attitude.inv() * Rotation.from_matrix(np.column_stack([forward, np.cross(down, forward), down]))
        rates = ATTITUDE_P * turn.as_rotvec() + attitude.inv().apply([0, 0, yaw_rate])
        return Command(float(-mass_kg * thrust @ attitude.apply([0, 0, 1])), FLIP * rates)
