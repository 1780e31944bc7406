"""The flight controller's modes. Everything is in our frames, from the player start."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from epinav.core.belief import Belief
from epinav.core.frames import rpy_of
from epinav.core.geometry import GRAVITY_MPS2, Array, heading_of, rotation_from_quaternion, wrap_angle
from epinav.core.sim_address import AIRSIM_VEHICLE
from epinav.core.vehicle import Command
from epinav.onboard.velocity_hold import VelocityHold

Law = Callable[[Belief, VelocityHold], Command | None]
"""From the state to thrust and rates, or to None on arrival."""

_POSITION_GAIN_PER_S, _YAW_GAIN_PER_S, _ANGLE_GAIN_PER_S, _CLIMB_GAIN_PER_S = 1.5, 3.0, 8.0, 5.0
_ARRIVED_M, _CORNER_M, _HOLDING_MPS = 0.15, 0.5, 2.0


@dataclass(frozen=True)
class Yaw:
    """A rate or a heading. With `follows_path`, a heading counts from the direction of travel."""

    is_rate: bool = True
    value: float = 0.0
    follows_path: bool = False

    def rate_radps(self, now: Belief, velocity_mps: Array) -> float:
        if self.is_rate:
            return self.value
        heading_rad = float(heading_of(now.quaternion_wxyz))
        travel_rad = math.atan2(velocity_mps[1], velocity_mps[0]) if velocity_mps[:2].any() else heading_rad
        return _YAW_GAIN_PER_S * float(wrap_angle(self.value + self.follows_path * travel_rad - heading_rad))


def at_velocity(velocity_mps: Array, yaw: Yaw, height_m: float | None = None) -> Law:
    def law(now: Belief, hold: VelocityHold) -> Command:
        wanted_mps = velocity_mps.copy()
        if height_m is not None:
            wanted_mps[2] = _POSITION_GAIN_PER_S * (height_m - now.position_m[2])
        hold.follow(now.stamp_s, wanted_mps, yaw.rate_radps(now, wanted_mps))
        return hold.command(now)

    return law


def along(path_m: Sequence[Array], speed_mps: float, yaw: Yaw, stay: bool = False) -> Law:
    ahead_m = list(path_m)

    def law(now: Belief, hold: VelocityHold) -> Command | None:
        while len(ahead_m) > 1 and np.linalg.norm(ahead_m[0] - now.position_m) < _CORNER_M:
            del ahead_m[0]
        to_go_m = ahead_m[0] - now.position_m if ahead_m else np.zeros(3)
        distance_m = float(np.linalg.norm(to_go_m))
        if distance_m < _ARRIVED_M and not stay:
            return None
        gain_per_s = min(speed_mps / max(distance_m, 1e-9), _POSITION_GAIN_PER_S if len(ahead_m) == 1 else math.inf)
        return at_velocity(gain_per_s * to_go_m, yaw)(now, hold)

    return law


def holding(position_m: Array, yaw: Yaw | None = None) -> Law:
    return along([position_m.copy()], _HOLDING_MPS, yaw or Yaw(), stay=True)


def turning_to(position_m: Array, yaw_rad: float, margin_rad: float) -> Law:
    turn = holding(position_m, Yaw(False, yaw_rad))
    return lambda now, hold: (
        None if abs(wrap_angle(yaw_rad - heading_of(now.quaternion_wxyz))) < margin_rad else turn(now, hold)
    )


def at_attitude(rpy: Array, is_rate: Sequence[bool], throttle: float | None, height_m: float = 0.0) -> Law:
    """Each of roll, pitch and yaw is an angle or a body rate. With no throttle it holds the height."""

    def law(now: Belief, _: VelocityHold) -> Command:
        rates_radps, R_world_body = rpy, rotation_from_quaternion(now.quaternion_wxyz)
        if not all(is_rate):
            errors_rad = wrap_angle(rpy - rpy_of(now.quaternion_wxyz))
            rates_radps = np.where(is_rate, rpy, _ANGLE_GAIN_PER_S * errors_rad)
        if throttle is not None:
            return Command(throttle * AIRSIM_VEHICLE.max_thrust_n, rates_radps)
        climb_mps2 = _CLIMB_GAIN_PER_S * (_POSITION_GAIN_PER_S * (height_m - now.position_m[2]) - now.velocity_mps[2])
        return Command(AIRSIM_VEHICLE.mass_kg * (GRAVITY_MPS2 + climb_mps2) / max(R_world_body[2, 2], 0.5), rates_radps)

    return law
