"""Legged robots: their settings, journeys, plans and simulated walks."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from epinav.core.errors import InputError
from epinav.core.footholds import Stride
from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.legged import COSTS, CostSettings, Journey, LeggedRobot, Steps
from epinav.core.walk import WalkScenario, WalkTruth
from epinav.rpc import grids
from epinav.rpc.values import read_doubles, read_vector, required, set_fields, write_vector
from epinav.v1 import planner_pb2, sim_bridge_pb2, terrain_pb2

_KINDS: dict[str, Any] = {cost: terrain_pb2.CostKind.Value(f"COST_KIND_{cost.upper()}") for cost in COSTS}


def write_pose(pose: Array) -> dict[str, float]:
    return _named(("x_m", "y_m", "yaw_rad"), pose, "a pose")


def read_pose(message: terrain_pb2.LevelPose) -> Array:
    return np.array((message.x_m, message.y_m, message.yaw_rad))


def write_velocities(commands: Iterable[Any]) -> list[dict[str, float]]:
    return [_named(("forward_mps", "left_mps", "yaw_rate_radps"), command, "a command") for command in commands]


def read_velocities(messages: Iterable[terrain_pb2.Velocity]) -> Array:
    return np.reshape([(each.forward_mps, each.left_mps, each.yaw_rate_radps) for each in messages], (-1, 3))


def write_settings(settings: CostSettings) -> terrain_pb2.CostSettings:
    return terrain_pb2.CostSettings(
        commands=write_velocities(settings.commands),
        kind=_KINDS[settings.cost],
        weight=settings.weight,
        robot=dataclasses.asdict(settings.robot),
        quick=settings.quick,
    )


def read_settings(message: terrain_pb2.CostSettings) -> CostSettings:
    names = {number: name for name, number in _KINDS.items()}
    cost = names.get(message.kind, str(message.kind)) if message.kind else COSTS[0]
    commands = tuple((vx, vy, wz) for vx, vy, wz in read_velocities(message.commands).tolist())
    weight = message.weight if message.HasField("weight") else 1.0
    return CostSettings(commands, cost, weight, LeggedRobot(**set_fields(message.robot)), message.quick)


def write_journey(journey: Journey) -> planner_pb2.Journey:
    grids.require_served_size(journey.extent)
    return planner_pb2.Journey(
        extent=grids.write_extent(journey.extent),
        cost=grids.write_layer("cost", journey.cost),
        robot=dataclasses.asdict(journey.robot),
        **_named(("goal_x_m", "goal_y_m"), journey.goal_m, "the goal"),
    )


def read_journey(message: planner_pb2.Journey) -> Journey:
    extent, robot = grids.read_extent(required(message, "extent", "journey")), LeggedRobot(**set_fields(message.robot))
    grids.require_served_size(extent)
    cost = grids.read_layer("cost", message.cost, extent, len(robot.gaits))
    return Journey(extent, cost, np.array((message.goal_x_m, message.goal_y_m)), robot)


def write_steps(steps: Steps, journey_id: str, timing: Mapping[str, float]) -> planner_pb2.PlanStepsResponse:
    path: dict[str, Any] = {"commands": write_rows(steps.commands), "poses": write_rows(steps.poses)}
    return planner_pb2.PlanStepsResponse(journey_id=journey_id, cost_to_go_s=steps.cost_to_go_s, timing=timing, **path)


def read_steps(message: planner_pb2.PlanStepsResponse) -> Steps:
    return Steps(read_rows(message.commands, "commands"), read_rows(message.poses, "poses"), message.cost_to_go_s)


def write_rows(rows: Array) -> list[float]:
    """A message for each of a plan's steps would take longer than the plan."""
    if np.size(rows) and np.shape(rows)[1:] != (3,):
        raise InputError(f"commands must have shape (steps, 3), got {np.shape(rows)}")
    return list(np.ravel(rows).tolist())


def read_rows(values: Sequence[float], name: str) -> Array:
    if len(values) % 3:
        raise InputError(f"{name} must hold 3 values for each step, got {len(values)}")
    return read_doubles(values).reshape(-1, 3)


def write_scenario(scenario: WalkScenario) -> sim_bridge_pb2.WalkScenario:
    if isinstance(scenario.terrain, Grid):
        return sim_bridge_pb2.WalkScenario(elevation=grids.write_elevation(scenario.terrain), seed=scenario.seed)
    return sim_bridge_pb2.WalkScenario(terrain=scenario.terrain, seed=scenario.seed)


def read_scenario(message: sim_bridge_pb2.WalkScenario) -> WalkScenario:
    if bool(message.terrain) == message.HasField("elevation"):
        raise InputError("set either scenario.terrain or scenario.elevation")
    return WalkScenario(message.terrain or grids.read_elevation(message.elevation), message.seed)


def write_sensed(pose: Array, truth: WalkTruth) -> sim_bridge_pb2.WalkResponse:
    strides = [
        sim_bridge_pb2.Stride(
            pose=write_pose(stride.pose),
            command=write_velocities([stride.command])[0],
            footholds_m=map(write_vector, stride.footholds_m),
            body_x_m=stride.body_m[0],
            body_y_m=stride.body_m[1],
        )
        for stride in truth.strides
    ]
    state = vars(truth) | {"pose": write_pose(truth.pose), "strides": strides}
    return sim_bridge_pb2.WalkResponse(pose=write_pose(pose), truth=state)


def read_sensed(message: sim_bridge_pb2.WalkResponse) -> tuple[Array, WalkTruth]:
    truth = message.truth
    strides = tuple(
        Stride(
            read_pose(stride.pose),
            read_velocities([stride.command])[0],
            np.array(list(map(read_vector, stride.footholds_m))),
            np.array((stride.body_x_m, stride.body_y_m)),
        )
        for stride in truth.strides
    )
    return read_pose(message.pose), WalkTruth(
        truth.stamp_s, read_pose(truth.pose), truth.height_m, truth.fallen, strides
    )


def _named(names: tuple[str, ...], values: Any, what: str) -> dict[str, Any]:
    try:
        return dict(zip(names, map(float, values), strict=True))
    except (TypeError, ValueError):
        raise InputError(f"{what} must be {len(names)} numbers, got {str(values)[:60]}") from None
