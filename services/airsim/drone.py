"""One multirotor: the built-in plant, the ground under it, and the move that it is making."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from epinav.core.airsim_settings import VehicleSettings
from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2, Array, heading_of, quaternion_from_rpy, rotation_from_quaternion
from epinav.core.sim_address import AIRSIM_VEHICLE
from epinav.core.track import Gate, Landmark
from epinav.core.vehicle import Command
from epinav.core.velocity_command import VelocityCommand
from epinav.onboard.velocity_hold import VelocityHold
from epinav.sim.plant import BODY_RATE, PHYSICS_HZ, SPECIFIC_FORCE, Disturbances, Plant

from . import moves

HALF_HEIGHT_M = 0.145
"""Of the body. The player start is this far above the ground, so a drone at height 0 stands on it."""
WATCHDOG_S = 0.06
_ARM_M = AIRSIM_VEHICLE.radius_m - HALF_HEIGHT_M
_SPHERES_M = _ARM_M * np.array([(0, 0, 0), (1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
"""A body and four rotors, which fill AirSim's 0.98 x 0.98 x 0.29 m."""
_IMU_SDS = np.repeat([0.24e-3 * GRAVITY_MPS2, math.radians(0.3) / 60], 3) / math.sqrt(0.003)
_MOTORS_OFF, _CERTAIN = Command(0.0, np.zeros(3)), np.zeros((9, 9))


@dataclass(frozen=True)
class _Move:
    law: moves.Law
    end_s: float
    answer: Callable[[bool], None]


@dataclass(frozen=True)
class Contact:
    stamp_s: float
    name: str
    position_m: Array


class Drone:
    """It flies on through a gate's frame, and reports the contact.

    Attributes:
        watchdog_trips: How often it has fallen back to holding its position, for want of a command.
    """

    def __init__(self, settings: VehicleSettings, disturbances: Disturbances, rng: np.random.Generator) -> None:
        self.settings, self._rng = settings, rng
        self._plant = Plant(AIRSIM_VEHICLE, disturbances, Landmark(settings.spawn_m, settings.yaw_rad), rng)
        self.state, self.watchdog_trips = self._plant.state, 0
        self._move: _Move | None = None
        self._resting: moves.Law | None = None
        self.past: deque[tuple[float, Array]] = deque(maxlen=16)
        self.reset(0.0)

    def reset(self, now_s: float) -> None:
        self.end_move(False, now_s)
        self.has_api_control = self.is_armed = self.has_collided = False
        self.contact: Contact | None = None
        self.felt, self._last_command = np.array([0, 0, GRAVITY_MPS2, 0, 0, 0]), _MOTORS_OFF
        self.place(self.settings.spawn_m, quaternion_from_rpy([0, 0, self.settings.yaw_rad]), np.zeros(3), now_s)

    def place(self, position_m: Array, quaternion_wxyz: Array, velocity_mps: Array, now_s: float) -> None:
        self.state[:] = [*position_m, *velocity_mps, *quaternion_wxyz / np.linalg.norm(quaternion_wxyz)]
        self._hold, self._resting = VelocityHold(AIRSIM_VEHICLE, self._belief(now_s)), None
        self.past.clear()

    @property
    def is_landed(self) -> bool:
        return bool(self.state[2] <= 0 and not self.state[3:6].any())

    def imu(self) -> Array:
        """Specific force and body rate, with the noise of AirSim's default IMU."""
        return np.asarray(self.felt + _IMU_SDS * self._rng.standard_normal(6))

    def begin_move(self, law: moves.Law, now_s: float, seconds: float, answer: Callable[[bool], None]) -> None:
        """It replaces the move in progress. Without API control it is timed, but not flown."""
        self.end_move(False, now_s)
        self._move, self._resting = _Move(law, now_s + seconds, answer), None

    def end_move(self, result: bool, now_s: float) -> None:
        move, self._move, self._idle_s = self._move, None, now_s
        if move is not None:
            move.answer(result)

    def advance(self, now_s: float, steps: int, gates: Mapping[str, Gate]) -> None:
        self._last_command = self._command(now_s)
        self._plant.command(self._last_command)
        before, end_s = self.state.copy(), now_s + steps / PHYSICS_HZ
        self.past.append((now_s, before))
        self.felt = self._plant.advance(steps)[-1, SPECIFIC_FORCE.start : BODY_RATE.stop]
        if self.state[2] <= 0:
            self.state[:] = [*before[:2], 0, 0, 0, 0, *quaternion_from_rpy([0, 0, float(heading_of(before[6:]))])]
            self.felt = np.array([0, 0, GRAVITY_MPS2, 0, 0, 0])
            self._hold = VelocityHold(AIRSIM_VEHICLE, self._belief(end_s))
            self._touch("Ground", end_s)
        place_m = self.state[:3].tolist()
        for name, gate in gates.items():
            is_near = math.dist(gate.position_m.tolist(), place_m) < gate.width_m + gate.height_m + 1
            if is_near and self._hits(gate, before):
                self._touch(name, end_s)
        if self._move is not None and end_s >= self._move.end_s:
            self.end_move(True, end_s)

    def _command(self, now_s: float) -> Command:
        now = self._belief(now_s)
        if not isinstance(self._last_command, VelocityCommand):  # the hold has not seen what happened meanwhile
            self._hold = VelocityHold(AIRSIM_VEHICLE, now)
        if self._move is not None and self.has_api_control and self.is_armed:
            if (command := self._move.law(now, self._hold)) is not None:
                return command
            self.end_move(True, now_s)
        if not self.is_armed or self.is_landed:
            return _MOTORS_OFF
        if self._resting is None and now_s < self._idle_s + WATCHDOG_S:
            return self._last_command
        if self._resting is None:
            self._resting = moves.holding(self.state[:3])
            self.watchdog_trips += 1
        return self._resting(now, self._hold) or _MOTORS_OFF

    def _hits(self, gate: Gate, before: Array) -> bool:
        if min(abs(gate.to_local(each[:3])[0]) for each in (before, self.state)) > 1:
            return False
        start_m, end_m = (each[:3] + _SPHERES_M @ rotation_from_quaternion(each[6:]).T for each in (before, self.state))
        return bool(gate.swept_distance_m(start_m, end_m).min() < HALF_HEIGHT_M)

    def _touch(self, name: str, now_s: float) -> None:
        self.has_collided, self.contact = True, Contact(now_s, name, self.state[:3].copy())

    def _belief(self, now_s: float) -> Belief:
        return Belief(now_s, self.state[:3].copy(), self.state[3:6].copy(), self.state[6:].copy(), _CERTAIN)
