"""RotorPy's AscTec Hummingbird in place of our plant: rotors, inertia and aerodynamics that we did not write."""

import numpy as np
from rotorpy.vehicles.hummingbird_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor
from scipy.spatial.transform import Rotation

from epinav.core.geometry import GRAVITY_MPS2, Array
from epinav.core.track import Landmark
from epinav.core.vehicle import Command, Vehicle
from epinav.sim.plant import PHYSICS_HZ
from epinav.sim.sensors import IMU_HZ

VEHICLE = Vehicle(mass_kg=quad_params["mass"], max_thrust_n=2 * GRAVITY_MPS2 * quad_params["mass"])
"""The software is told the mass, and nothing else."""

_RATE_GAIN_PER_S = 25.0
"""Of RotorPy's rate controller. Its default of 1 takes a second to follow a command."""
_WIND_SD_MPS, _WIND_TIME_S = 1.5, 1.0
_ROWS, _STEP_S = PHYSICS_HZ // IMU_HZ, 1 / IMU_HZ


class RotorPyPlant:
    def __init__(self, start: Landmark, seed: int) -> None:
        hover_n, self._rng = VEHICLE.mass_kg * GRAVITY_MPS2, np.random.default_rng(seed)
        self._now = {name: np.zeros(3) for name in ("v", "w", "wind")} | {
            "x": start.position_m,
            "q": Rotation.from_euler("z", start.yaw_rad).as_quat(),
            "rotor_speeds": np.full(4, np.sqrt(hover_n / 4 / quad_params["k_eta"])),
        }
        options = {"control_abstraction": "cmd_ctbr", "integrator_kwargs": {"method": "RK23", "first_step": _STEP_S}}
        self._body = Multirotor(quad_params | {"k_w": _RATE_GAIN_PER_S}, self._now, **options)
        self.command(Command(hover_n, np.zeros(3)))

    @property
    def state(self) -> Array:
        return np.concatenate([self._now["x"], self._now["v"], np.roll(self._now["q"], 1)])

    def command(self, command: Command) -> None:
        self._control = {"cmd_thrust": command.thrust_n, "cmd_w": command.body_rate_radps}

    def advance(self, steps: int, shove_mps2: float = 0.0) -> Array:
        return np.reshape([self._step() for _ in range(steps // _ROWS)], (-1, 16))

    def _step(self) -> Array:
        before, kept = self.state, np.exp(-_STEP_S / _WIND_TIME_S)
        self._now["wind"] = kept * self._now["wind"] + self._rng.normal(0, _WIND_SD_MPS * np.sqrt(1 - kept**2), 3)
        first = Rotation.from_quat(self._now["q"])
        self._now = self._body.step(self._now, self._control, _STEP_S)
        turn_rad = (first.inv() * Rotation.from_quat(self._now["q"])).as_rotvec()
        felt = (self._now["v"] - before[3:6]) / _STEP_S + (0, 0, GRAVITY_MPS2)
        force = (first * Rotation.from_rotvec(turn_rad / 2)).inv().apply(felt)
        states = np.linspace(before, self.state, _ROWS + 1)[1:]
        return np.hstack([states, np.tile(np.append(force, turn_rad / _STEP_S), (_ROWS, 1))])
