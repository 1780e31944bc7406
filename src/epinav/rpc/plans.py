"""Plan requests and plans."""

from typing import Any

import numpy as np

from epinav.core.box import MAX_BOXES, Box
from epinav.core.checks import require_few
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.plan import (
    DEFAULT_CAUTION_S,
    MAX_TRAJECTORY_ROWS,
    Goal,
    Method,
    Plan,
    PlanRequest,
    PlanStatus,
    Sensing,
    Trajectory,
)
from epinav.core.track import MAX_LANDMARKS
from epinav.rpc import values
from epinav.rpc.values import EnumCodec, read_doubles, required
from epinav.v1 import planner_pb2

_METHODS, STATUSES = EnumCodec(Method, planner_pb2.Method), EnumCodec(PlanStatus, planner_pb2.PlanStatus)


def write_request(request: PlanRequest) -> planner_pb2.PlanRequest:
    return planner_pb2.PlanRequest(
        belief=values.write_belief(request.belief),
        goals=map(_write_goal, request.goals),
        landmarks=map(values.write_landmark, request.landmarks),
        frames=map(values.write_gate, request.frames),
        floor_m=request.floor_m,
        vehicle=values.write_vehicle(request.vehicle),
        sensing=vars(request.sensing),
        method=_METHODS.write[request.method],
        start_delay_s=request.start_delay_s,
        previous=_write_trajectory(request.previous),
        budget_s=request.budget_s,
        caution_s=request.caution_s,
        bounds=None if request.bounds is None else _write_box(request.bounds, "bounds"),
        keep_out=[_write_box(box, f"keep_out[{index}]") for index, box in enumerate(request.keep_out)],
    )


def read_request(message: planner_pb2.PlanRequest) -> PlanRequest:
    for field in ("goals", "landmarks", "frames"):
        require_few(field, getattr(message, field), MAX_LANDMARKS)
    require_few("keep_out", message.keep_out, MAX_BOXES)
    return PlanRequest(
        values.read_belief(required(message, "belief")),
        tuple(map(_read_goal, message.goals)),
        tuple(map(values.read_landmark, message.landmarks)),
        tuple(map(values.read_gate, message.frames)),
        message.floor_m if message.HasField("floor_m") else None,
        values.read_vehicle(message.vehicle),
        Sensing(**values.set_fields(message.sensing)),
        _METHODS.read(message.method, "method") if message.method else Method.BELIEF,
        message.start_delay_s,
        _read_trajectory(message.previous, "previous") if message.HasField("previous") else None,
        message.budget_s if message.HasField("budget_s") else None,
        message.caution_s if message.HasField("caution_s") else DEFAULT_CAUTION_S,
        _read_box(message.bounds, "bounds") if message.HasField("bounds") else None,
        tuple(_read_box(box, f"keep_out[{index}]") for index, box in enumerate(message.keep_out)),
    )


def write_plan(plan: Plan) -> planner_pb2.PlanResponse:
    valid_from_s, valid_until_s = plan.validity_s
    return planner_pb2.PlanResponse(
        status=STATUSES.write[plan.status],
        detail=plan.detail,
        trajectory=_write_trajectory(plan.trajectory),
        valid_from_s=valid_from_s,
        valid_until_s=valid_until_s,
        belief_stamp_s=plan.belief_stamp_s,
        model_hash=plan.model_hash,
        goal_stamps_s=plan.goal_stamps_s.tolist(),
        goal_covariances_m2=plan.goal_covariances.ravel().tolist(),
        timing={"queue_s": plan.queue_s, "compute_s": plan.solve_s},
        heeds_boxes=True,
    )


def read_plan(message: planner_pb2.PlanResponse) -> Plan:
    return Plan(
        STATUSES.read(message.status, "status"),
        message.detail,
        _read_trajectory(message.trajectory, "trajectory") if message.HasField("trajectory") else None,
        read_doubles(message.goal_stamps_s),
        read_doubles(message.goal_covariances_m2).reshape(-1, 3, 3),
        message.belief_stamp_s,
        message.model_hash,
        message.timing.compute_s,
        message.timing.queue_s,
    )


def _write_goal(goal: Goal) -> planner_pb2.Goal:
    return planner_pb2.Goal(
        position_m=values.write_vector(goal.position_m, "goal.position_m"),
        yaw_rad=goal.yaw_rad,
        opening=None if goal.opening_m is None else {"width_m": goal.opening_m[0], "height_m": goal.opening_m[1]},
        stop=goal.stop,
        no_fix=None if goal.no_fix_m is None else {"near_m": goal.no_fix_m[0], "far_m": goal.no_fix_m[1]},
    )


def _read_goal(message: planner_pb2.Goal) -> Goal:
    return Goal(
        values.read_vector(required(message, "position_m", "goal")),
        message.yaw_rad,
        (message.opening.width_m, message.opening.height_m) if message.HasField("opening") else None,
        message.stop,
        (message.no_fix.near_m, message.no_fix.far_m) if message.HasField("no_fix") else None,
    )


def _write_box(box: Box, name: str) -> planner_pb2.Box:
    return planner_pb2.Box(
        lower_m=values.write_vector(np.asarray(box.lower_m), f"{name}.lower_m"),
        upper_m=values.write_vector(np.asarray(box.upper_m), f"{name}.upper_m"),
        yaw_rad=box.yaw_rad,
    )


def _read_box(message: planner_pb2.Box, name: str) -> Box:
    lower_m, upper_m = (values.read_vector(required(message, field, name)) for field in ("lower_m", "upper_m"))
    return Box(lower_m, upper_m, message.yaw_rad)


def _write_trajectory(trajectory: Trajectory | None) -> planner_pb2.Trajectory | None:
    def series(columns: Array, axes: str = "xyz") -> dict[str, list[float]]:
        return dict(zip(axes, columns.T.tolist(), strict=True))

    if trajectory is None:
        return None
    return planner_pb2.Trajectory(
        stamps_s=trajectory.stamps_s.tolist(),
        positions_m=series(trajectory.states[:, :3]),
        velocities_mps=series(trajectory.states[:, 3:6]),
        attitudes=series(trajectory.states[:, 6:], "wxyz"),
        accelerations_mps2=series(trajectory.accelerations_mps2),
        thrusts_mps2=trajectory.controls[:, 0].tolist(),
        body_rates_radps=series(trajectory.controls[:, 1:]),
    )


def _read_trajectory(message: planner_pb2.Trajectory, name: str) -> Trajectory:
    def series(of: Any, axes: str = "xyz") -> list[Any]:
        return [getattr(of, axis) for axis in axes]

    require_few(f"{name}.stamps_s", message.stamps_s, MAX_TRAJECTORY_ROWS)
    columns = [*series(message.positions_m), *series(message.velocities_mps), *series(message.attitudes, "wxyz")]
    columns += [*series(message.accelerations_mps2), message.thrusts_mps2, *series(message.body_rates_radps)]
    if any(len(column) != len(message.stamps_s) for column in columns):
        raise InputError(f"every list of {name} must be as long as {name}.stamps_s")
    table = np.array(list(map(read_doubles, columns))).T.copy()
    return Trajectory(read_doubles(message.stamps_s), table[:, :10], table[:, 10:13], table[:, 13:])
