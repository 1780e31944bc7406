"""Fly a commanded velocity and yaw rate, as a flight controller's velocity mode does."""

import math

import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2, Array, rotation_from_quaternion, rotation_from_yaw
from epinav.core.vehicle import Command, Vehicle
from epinav.core.velocity_command import VelocityCommand

COMMAND_LIFE_S = 0.3
_VELOCITY_GAIN_PER_S, _TILT_GAIN_PER_S, _OBSERVER_RADPS = 5.0, 14.0, 3.0
_MOST_CLIMB_MPS2 = 6.0
_GRAVITY_MPS2 = np.array([0.0, 0.0, GRAVITY_MPS2])


class VelocityHold:
    """A setpoint expires `COMMAND_LIFE_S` after its stamp, and then the drone stops and hovers."""

    def __init__(self, vehicle: Vehicle, start: Belief) -> None:
        self._vehicle, self._stamp_s = vehicle, start.stamp_s
        self._velocity_mps, self._yaw_rate_radps, self._expiry_s = np.zeros(3), 0.0, -math.inf
        self._expected_mps, self._push_mps2, self._thrust_mps2 = start.velocity_mps.copy(), np.zeros(3), GRAVITY_MPS2

    def follow(self, stamp_s: float, velocity_world_mps: Array, yaw_rate_radps: float) -> None:
        self._velocity_mps, self._yaw_rate_radps = velocity_world_mps, yaw_rate_radps
        self._expiry_s = stamp_s + COMMAND_LIFE_S

    def is_hovering(self) -> bool:
        return self._stamp_s > self._expiry_s

    def command(self, belief: Belief) -> Command:
        """Call once a tick."""
        vehicle, R_world_body = self._vehicle, rotation_from_quaternion(belief.quaternion_wxyz)
        self._observe_push(belief, R_world_body[:, 2])
        if self.is_hovering():
            self._velocity_mps, self._yaw_rate_radps = np.zeros(3), 0.0
        wanted_mps2 = _VELOCITY_GAIN_PER_S * (self._velocity_mps - belief.velocity_mps)
        force = wanted_mps2 + vehicle.drag_per_s * belief.velocity_mps - self._push_mps2
        force[2] = GRAVITY_MPS2 + min(max(force[2], -_MOST_CLIMB_MPS2), _MOST_CLIMB_MPS2)
        most_level = force[2] * math.tan(vehicle.max_tilt_rad)
        force[:2] *= most_level / max(math.hypot(force[0], force[1]), most_level)
        forward, left, _ = (force @ R_world_body / math.sqrt(force @ force)).tolist()
        rates = _TILT_GAIN_PER_S * np.array([-left, forward, 0.0]) + self._yaw_rate_radps * R_world_body[2]
        # Height comes first: the thrust is whatever gives the vertical force at the present tilt.
        self._thrust_mps2 = min(force[2] / max(R_world_body[2, 2], 0.5), vehicle.max_thrust_n / vehicle.mass_kg)
        limits = np.array(vehicle.max_body_rate_radps)
        thrust_n, rates = float(self._thrust_mps2 * vehicle.mass_kg), np.minimum(np.maximum(rates, -limits), limits)
        R_world_heading = rotation_from_yaw(math.atan2(R_world_body[1, 0], R_world_body[0, 0]))
        return VelocityCommand(thrust_n, rates, self._velocity_mps @ R_world_heading, self._yaw_rate_radps)

    def _observe_push(self, belief: Belief, up: Array) -> None:
        """Gusts and a wrong mass show as velocity that thrust and drag do not explain."""
        dt_s, self._stamp_s = min(belief.stamp_s - self._stamp_s, 0.1), belief.stamp_s
        known_mps2 = self._thrust_mps2 * up - _GRAVITY_MPS2 - self._vehicle.drag_per_s * belief.velocity_mps
        self._expected_mps += (known_mps2 + self._push_mps2) * dt_s
        surprise_mps = belief.velocity_mps - self._expected_mps
        self._expected_mps += 2 * _OBSERVER_RADPS * dt_s * surprise_mps
        self._push_mps2 += _OBSERVER_RADPS**2 * dt_s * surprise_mps
