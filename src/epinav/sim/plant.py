"""The simulated quadrotor. It shares no code with the filter's kinematics, so each checks the other."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from epinav.core.geometry import GRAVITY_MPS2, Array, quaternion_from_rpy
from epinav.core.track import Landmark
from epinav.core.vehicle import Command, Vehicle
from epinav.jit import jit

PHYSICS_HZ = 1200
"""A multiple of every sensor's rate."""

STATE, SPECIFIC_FORCE, BODY_RATE = slice(0, 10), slice(10, 13), slice(13, 16)


@dataclass(frozen=True)
class Disturbances:
    mass_error_sd: float = 0.05
    gust_sd_mps2: float = 0.5
    gust_time_s: float = 1.0


class Body(Protocol):
    """What the simulator needs of a plant."""

    @property
    def state(self) -> Array: ...

    def command(self, command: Command) -> None: ...

    def advance(self, steps: int, shove_mps2: float = 0.0) -> Array: ...


class Plant:
    """A rigid body with drag, lagging actuators, gusts and a mass that is not quite the nominal one."""

    def __init__(self, vehicle: Vehicle, disturbances: Disturbances, start: Landmark, rng: np.random.Generator) -> None:
        self._vehicle, self._disturbances, self._rng = vehicle, disturbances, rng
        self._mass_kg = vehicle.mass_kg * (1 + disturbances.mass_error_sd * rng.standard_normal())
        self.state = np.concatenate([start.position_m, np.zeros(3), quaternion_from_rpy([0, 0, start.yaw_rad])])
        self._upper = np.array([vehicle.max_thrust_n, *vehicle.max_body_rate_radps])
        self._lower = -self._upper * (0, 1, 1, 1)
        self._commanded = np.array([self._mass_kg * GRAVITY_MPS2, 0, 0, 0])
        self._actuators = self._commanded.copy()
        self._gust_mps2 = disturbances.gust_sd_mps2 * rng.standard_normal(3)

    def command(self, command: Command) -> None:
        wanted = np.array([command.thrust_n, *command.body_rate_radps.tolist()])
        self._commanded = np.minimum(np.maximum(wanted, self._lower), self._upper)

    def advance(self, steps: int, shove_mps2: float = 0.0) -> Array:
        """One row a step: `STATE` after it, and `SPECIFIC_FORCE` and `BODY_RATE` during it."""
        gust_kept = math.exp(-1 / (PHYSICS_HZ * self._disturbances.gust_time_s))
        kicks = self._rng.normal(0, self._disturbances.gust_sd_mps2 * math.sqrt(1 - gust_kept**2), (steps, 3))
        lag_kept = math.exp(-1 / (PHYSICS_HZ * self._vehicle.lag_s))
        constants = (self._mass_kg, self._vehicle.drag_per_s, lag_kept, gust_kept, shove_mps2)
        return _integrate(self.state, self._actuators, self._gust_mps2, self._commanded, kicks, constants)


@jit
def _integrate(
    state: Array,
    actuators: Array,
    gust: Array,
    commanded: Array,
    kicks: Array,
    constants: tuple[float, float, float, float, float],
) -> Array:
    mass_kg, drag_per_s, lag_kept, gust_kept, shove_mps2 = constants
    dt, rows = 1 / PHYSICS_HZ, np.empty((len(kicks), 16))
    for step in range(len(kicks)):
        for i in range(4):
            actuators[i] = commanded[i] + (actuators[i] - commanded[i]) * lag_kept
        _turn(state, actuators, dt / 2)
        w, x, y, z = state[6], state[7], state[8], state[9]
        forward = (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y))
        left = (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x))
        up = (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y))
        _turn(state, actuators, dt / 2)
        rows[step, 10:13] = 0.0
        for i in range(3):
            gust[i] = gust[i] * gust_kept + kicks[step, i]
            force = actuators[0] / mass_kg * up[i] - drag_per_s * state[3 + i] + gust[i] + shove_mps2 * (i == 2)
            acceleration = force - GRAVITY_MPS2 * (i == 2)
            state[i] += (state[3 + i] + acceleration * dt / 2) * dt
            state[3 + i] += acceleration * dt
            rows[step, 10] += forward[i] * force
            rows[step, 11] += left[i] * force
            rows[step, 12] += up[i] * force
            rows[step, 13 + i] = actuators[1 + i]
        for i in range(10):
            rows[step, i] = state[i]
    return rows


@jit
def _turn(state: Array, actuators: Array, dt: float) -> None:
    w, x, y, z = state[6], state[7], state[8], state[9]
    p, q, r = actuators[1] * dt / 2, actuators[2] * dt / 2, actuators[3] * dt / 2
    turned = (
        w - x * p - y * q - z * r,
        x + w * p + y * r - z * q,
        y + w * q - x * r + z * p,
        z + w * r + x * q - y * p,
    )
    length = math.sqrt(turned[0] ** 2 + turned[1] ** 2 + turned[2] ** 2 + turned[3] ** 2)
    for i in range(4):
        state[6 + i] = turned[i] / length
