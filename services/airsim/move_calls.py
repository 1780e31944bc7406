"""The methods that fly a drone. Each answers when its move ends: true, or false if another replaced it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from epinav.core.geometry import Array, heading_of, rotation_from_yaw
from epinav.core.ned import flip_vector
from epinav.sim.airsim import wire

from . import moves
from .calls import Later, Method, Methods, method, require_finite
from .drone import Drone
from .moves import Law, Yaw

Plan = tuple[Law, float]
"""A law, and the seconds that it may take."""

_TAKEOFF_M, _TAKEOFF_MPS, _LANDING_MPS, _HOMING_MPS, _HOVER_S = 3.0, 1.0, 0.5, 2.0, 0.1
_STEERED, _FOUR = "int YawMode", "float float float float"
_ATTITUDE_MODES = {
    "AngleRates": (True, True, True),
    "RollPitchYaw": (False, False, False),
    "RollPitchYawrate": (False, False, True),
}


class MoveCalls(Methods):
    def table(self) -> dict[str, Method]:
        plans: dict[str, tuple[Callable[..., Plan], str]] = {
            "takeoff": (_takeoff, "float"),
            "land": (_land, "float"),
            "goHome": (lambda drone, s: (moves.along([drone.settings.spawn_m], _HOMING_MPS, Yaw()), s), "float"),
            "hover": (lambda drone: (moves.holding(drone.state[:3]), _HOVER_S), ""),
            "moveToPosition": (_to_position, f"{_FOUR} float {_STEERED} float float"),
            "moveOnPath": (_on_path, f"Vector3[] float float {_STEERED} float float"),
            "moveToZ": (_to_z, "float float float YawMode float float"),
            "rotateToYaw": (_to_yaw, "float float float"),
            "rotateByYawRate": (_by_yaw_rate, "float float"),
        }
        for suffix, holds_z in (("", False), ("Z", True)):
            for frame, in_body in (("", False), ("BodyFrame", True)):
                plans[f"moveByVelocity{suffix}{frame}"] = partial(_by_velocity, in_body, holds_z), f"{_FOUR} {_STEERED}"
            for name, is_rate in _ATTITUDE_MODES.items():
                plans[f"moveBy{name}{suffix or 'Throttle'}"] = partial(_by_attitude, is_rate, holds_z), f"{_FOUR} float"
        drone = self.level.drone
        return {name: method(partial(self._begin, plan), f"{kinds} str") for name, (plan, kinds) in plans.items()} | {
            "enableApiControl": method(lambda on, name: setattr(drone(name), "has_api_control", on), "bool str"),
            "isApiControlEnabled": method(lambda name: drone(name).has_api_control, "str"),
            "armDisarm": method(self._arm, "bool str"),
            "cancelLastTask": method(lambda name: drone(name).end_move(False, self.level.now_s), "str"),
        }

    def _arm(self, armed: bool, name: str) -> bool:
        self.level.drone(name).is_armed = armed
        return True

    def _begin(self, plan: Callable[..., Plan], *arguments: Any) -> Later:
        drone = self.level.drone(arguments[-1])
        law, seconds = plan(drone, *arguments[:-1])
        return Later(partial(drone.begin_move, law, self.level.now_s, seconds))


def _yaw(mode: wire.Struct, drivetrain: int = 0) -> Yaw:
    require_finite([mode["yaw_or_rate"]])
    return Yaw(mode["is_rate"], -math.radians(mode["yaw_or_rate"]), follows_path=drivetrain == 1)


def _ours(*ned: float) -> Array:
    require_finite(ned)
    return flip_vector(ned)


def _takeoff(drone: Drone, seconds: float) -> Plan:
    drone.is_armed = drone.has_api_control  # simple_flight arms itself by default
    return moves.along([drone.state[:3] + np.array([0, 0, _TAKEOFF_M])], _TAKEOFF_MPS, Yaw()), seconds


def _land(drone: Drone, seconds: float) -> Plan:
    sink = moves.at_velocity(np.array([0, 0, -_LANDING_MPS]), Yaw())
    return lambda now, hold: None if drone.is_landed else sink(now, hold), seconds


def _on_path(
    drone: Drone, path: list[wire.Struct], speed: float, seconds: float, drivetrain: int, yaw: Any, *_: float
) -> Plan:
    points_m = [_ours(*point.values()) + drone.settings.spawn_m for point in path]
    return moves.along(points_m, min(max(speed, 0), 1e3), _yaw(yaw, drivetrain)), seconds


def _to_position(drone: Drone, x: float, y: float, z: float, *rest: Any) -> Plan:
    return _on_path(drone, [{"x_val": x, "y_val": y, "z_val": z}], *rest)


def _to_z(drone: Drone, z: float, speed: float, seconds: float, yaw: Any, *_: float) -> Plan:
    x, y, _z = flip_vector(drone.state[:3] - drone.settings.spawn_m)
    return _to_position(drone, x, y, z, speed, seconds, 0, yaw)


def _to_yaw(drone: Drone, degrees: float, seconds: float, margin: float) -> Plan:
    require_finite([degrees])
    return moves.turning_to(drone.state[:3], -math.radians(degrees), math.radians(margin)), seconds


def _by_yaw_rate(drone: Drone, degrees_per_s: float, seconds: float) -> Plan:
    return moves.holding(drone.state[:3], _yaw({"is_rate": True, "yaw_or_rate": degrees_per_s})), seconds


def _by_velocity(in_body: bool, holds_z: bool, drone: Drone, vx: float, vy: float, z: float, *rest: Any) -> Plan:
    (seconds, drivetrain, yaw), velocity_mps = rest, _ours(vx, vy, z)
    if in_body:  # by yaw alone, and once
        velocity_mps = rotation_from_yaw(heading_of(drone.state[6:])) @ velocity_mps
    height_m = drone.settings.spawn_m[2] - z if holds_z else None
    return moves.at_velocity(velocity_mps, _yaw(yaw, drivetrain), height_m), seconds


def _by_attitude(is_rate: tuple[bool, ...], holds_z: bool, drone: Drone, *arguments: float) -> Plan:
    *rpy, vertical, seconds = arguments
    require_finite([vertical])
    return moves.at_attitude(
        _ours(*rpy), is_rate, None if holds_z else vertical, drone.settings.spawn_m[2] - vertical
    ), seconds
