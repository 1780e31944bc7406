"""A command that a flight controller with a velocity mode can follow by itself."""

from dataclasses import dataclass

from epinav.core.geometry import Array
from epinav.core.vehicle import Command


@dataclass(frozen=True, eq=False, slots=True)
class VelocityCommand(Command):
    """Thrust and rates, with what they aim at: forward, left and up in the level frame of the drone's heading."""

    velocity_mps: Array
    yaw_rate_radps: float
