"""Turn beliefs and plans into commands. It needs nothing but the IMU to stay in the air."""

import math

import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2, rotation_from_quaternion
from epinav.core.plan import Plan, Trajectory
from epinav.core.sensors import Motion, MotionSource
from epinav.core.vehicle import Command, Vehicle
from epinav.onboard.tracker import Tracker, reference_for

_PUSH_MEMORY_S = 0.25
_THRUST_GAIN_MEMORY_S = 3.0


class Autopilot:
    """Follows the newest valid plan. Every plan ends at rest, so without a newer one the drone hovers."""

    def __init__(self, vehicle: Vehicle, start: Belief) -> None:
        self.trajectory = Trajectory.hover(start)
        self._vehicle, self._tracker = vehicle, Tracker(vehicle)
        self._next: Trajectory | None = None
        self._stamp_s, self._motion_s = start.stamp_s, start.stamp_s
        self._commanded = np.array([GRAVITY_MPS2, 0.0, 0.0, 0.0])
        self._lagged, self._lagged_mean = self._commanded.copy(), self._commanded.copy()
        self._push_mps2, self._thrust_gain = np.zeros(3), 1.0

    def follow(self, plan: Plan) -> bool:
        """Fly `plan` from its start. One that is infeasible or has expired is refused."""
        if plan.trajectory is None or plan.validity_s[1] <= self._stamp_s:
            return False
        self._next = plan.trajectory
        return True

    def is_resting(self) -> bool:
        return self._next is None and bool(self._stamp_s >= self.trajectory.stamps_s[-1])

    def motions(self, stamp_s: float, from_imu: tuple[Motion, ...]) -> tuple[Motion, ...]:
        """The motion since the last tick: the IMU's, or while it is silent, what was commanded."""
        dt_s, self._stamp_s = max(stamp_s - self._stamp_s, 1e-9), stamp_s
        remaining, settled = self._lagged - self._commanded, 1 - math.exp(-dt_s / self._vehicle.lag_s)
        self._lagged = self._commanded + remaining * (1 - settled)
        self._lagged_mean = self._commanded + remaining * (settled * self._vehicle.lag_s / dt_s)
        if from_imu:
            return from_imu
        force_mps2 = np.array([0.0, 0.0, self._thrust_gain * self._lagged_mean[0]])
        return (Motion(stamp_s, 0, force_mps2, self._lagged_mean[1:], MotionSource.COMMAND),)

    def command(self, belief: Belief, from_imu: tuple[Motion, ...]) -> Command:
        """Call once a tick, after `motions`."""
        if self._next is not None and self._next.stamps_s[0] <= self._stamp_s + self._vehicle.lag_s:
            self.trajectory, self._next = self._next, None
        if from_imu:
            self._observe_disturbance(belief, from_imu)
        # The actuators' lag acts much like a delay, so steer from where the drone will be after it.
        lead_s = self._vehicle.lag_s
        acting = self._lagged * (self._thrust_gain, 1, 1, 1)
        now = np.concatenate([belief.position_m, belief.velocity_mps, belief.quaternion_wxyz])
        state = self._tracker.look_ahead(now, acting, self._push_mps2, lead_s)
        reference = reference_for(self.trajectory, belief.stamp_s + lead_s, state)
        self._commanded = self._tracker.solve(state, *reference, self._push_mps2)[0]
        vehicle = self._vehicle
        self._commanded[0] = min(self._commanded[0] / self._thrust_gain, vehicle.max_thrust_n / vehicle.mass_kg)
        return Command(self._commanded[0] * vehicle.mass_kg, self._commanded[1:].copy())

    def _observe_disturbance(self, belief: Belief, from_imu: tuple[Motion, ...]) -> None:
        """What the IMU feels beyond thrust and drag: slowly a wrong mass, quickly a gust."""
        dt_s, self._motion_s = min(self._stamp_s - self._motion_s, 0.1), self._stamp_s
        felt = sum(motion.specific_force_mps2 for motion in from_imu) / len(from_imu) - belief.accel_bias_mps2
        R_world_body = rotation_from_quaternion(belief.quaternion_wxyz)
        thrust = self._thrust_gain * self._lagged_mean[0] * R_world_body[:, 2]
        unexplained = R_world_body @ felt + self._vehicle.drag_per_s * belief.velocity_mps - thrust
        self._push_mps2 += (unexplained - self._push_mps2) * (dt_s / _PUSH_MEMORY_S)
        surplus = float(unexplained @ R_world_body[:, 2]) / GRAVITY_MPS2
        self._thrust_gain = min(max(self._thrust_gain + surplus * dt_s / _THRUST_GAIN_MEMORY_S, 0.6), 1.6)
