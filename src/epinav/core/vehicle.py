"""The quadrotor as its software knows it, and the commands it takes."""

import math
from dataclasses import dataclass

import numpy as np

from epinav.core.checks import require_finite, require_positive
from epinav.core.errors import InputError
from epinav.core.geometry import GRAVITY_MPS2, Array


@dataclass(frozen=True)
class ImuNoise:
    """Noise densities, and the sd of each axis's bias at power-on."""

    accel_mps2_per_root_hz: float = 0.06
    gyro_radps_per_root_hz: float = 0.01
    accel_bias_mps2: float = 0.1
    gyro_bias_radps: float = 0.005


@dataclass(frozen=True)
class Vehicle:
    """Nominal figures and limits. Mass, thrust and rates are those of Nagami and Schwager (2024)."""

    mass_kg: float = 1.0
    max_thrust_n: float = 19.62
    max_body_rate_radps: tuple[float, float, float] = (3.5, 3.5, 2.0)
    drag_per_s: float = 0.3
    lag_s: float = 0.03
    radius_m: float = 0.2
    max_speed_mps: float = 9.5
    max_tilt_rad: float = 0.8
    imu: ImuNoise = ImuNoise()

    @property
    def max_level_mps2(self) -> float:
        """The most that its tilt and thrust allow it to accelerate without losing height."""
        holding_rad = math.acos(self.mass_kg * GRAVITY_MPS2 / self.max_thrust_n)
        return GRAVITY_MPS2 * math.tan(min(self.max_tilt_rad, holding_rad))

    def check(self) -> None:
        """Raise `InputError`, naming the field, unless this could fly."""
        for name in ("mass_kg", "max_thrust_n", "lag_s", "radius_m", "max_speed_mps", "max_tilt_rad"):
            require_positive(f"vehicle.{name}", getattr(self, name))
        require_positive("vehicle.drag_per_s", self.drag_per_s, zero_allowed=True)
        require_finite("vehicle.max_body_rate_radps", np.array(self.max_body_rate_radps), (3,))
        require_positive("vehicle.max_body_rate_radps", min(self.max_body_rate_radps))
        for name, value in vars(self.imu).items():
            require_positive(f"vehicle.imu.{name}", value)
        if self.max_thrust_n <= self.mass_kg * GRAVITY_MPS2:
            raise InputError(f"vehicle.max_thrust_n of {self.max_thrust_n} N cannot lift {self.mass_kg} kg")


@dataclass(frozen=True, eq=False, slots=True)
class Command:
    """Collective thrust and body rates."""

    thrust_n: float
    body_rate_radps: Array
