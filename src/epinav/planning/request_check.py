"""Refuse a malformed plan request, naming the field."""

import numpy as np

from epinav.core.box import MAX_BOXES
from epinav.core.checks import require_few, require_finite, require_positive
from epinav.core.errors import InputError
from epinav.core.plan import MAX_CAUTION_S, Goal, PlanRequest, Trajectory
from epinav.core.track import check_landmarks

MAX_GOALS = 3
_LANDED_ERROR_M = 0.3
"""A robot on the ground may believe that it is a little below it."""


def check_request(request: PlanRequest) -> None:
    request.belief.check()
    if not 1 <= len(request.goals) <= MAX_GOALS:
        raise InputError(f"goals must hold 1 to {MAX_GOALS} goals, got {len(request.goals)}")
    for index, goal in enumerate(request.goals):
        _check_goal(f"goals[{index}]", goal)
    check_landmarks("landmarks", request.landmarks)
    check_landmarks("frames", () if request.frames is request.landmarks else request.frames)
    request.vehicle.check()
    for name, value in vars(request.sensing).items():
        require_positive(f"sensing.{name}", value, zero_allowed=name.endswith("_hz"))
    require_positive("start_delay_s", request.start_delay_s, zero_allowed=True)
    require_positive("budget_s", 1.0 if request.budget_s is None else request.budget_s)
    if not 0 <= request.caution_s <= MAX_CAUTION_S:
        raise InputError(f"caution_s must be from 0 to {MAX_CAUTION_S:g}, got {request.caution_s}")
    require_finite("floor_m", request.floor_m or 0.0, ())
    if request.floor_m is not None:
        _check_above_floor(request, request.floor_m)
    _check_boxes(request)
    if request.previous is not None:
        _check_trajectory("previous", request.previous)


def _check_above_floor(request: PlanRequest, floor_m: float) -> None:
    heights_m = {f"goals[{index}]": goal.position_m[2] for index, goal in enumerate(request.goals)}
    for name, height_m in (heights_m | {"belief": request.belief.position_m[2] + _LANDED_ERROR_M}).items():
        if height_m < floor_m:
            raise InputError(f"{name}.position_m is below floor_m, which is {floor_m:g}; z must point up")


def _check_boxes(request: PlanRequest) -> None:
    """A goal must leave room for the vehicle. The start is where it is, so only its centre is judged."""
    require_few("keep_out", request.keep_out, MAX_BOXES)
    if request.bounds is None and not request.keep_out:
        return
    names = ["belief", *(f"goals[{index}]" for index in range(len(request.goals)))]
    points_m = np.array([request.belief.position_m, *(goal.position_m for goal in request.goals)], dtype=float)
    gaps_m = {}
    for index, box in enumerate(request.keep_out):
        box.check(f"keep_out[{index}]")
        gaps_m[f"keep_out[{index}]", "inside"] = box.distance_m(points_m)
    if request.bounds is not None:
        request.bounds.check("bounds")
        bottom_m = request.bounds.centre_m[2] - request.bounds.half_size_m[2]
        points_m[0, 2] += np.clip(bottom_m - points_m[0, 2] + 1e-6, 0, _LANDED_ERROR_M)
        gaps_m["bounds", "outside"] = -request.bounds.distance_m(points_m)
    radius_m = request.vehicle.radius_m
    for (box_name, side), gaps in gaps_m.items():
        for name, gap_m in zip(names, gaps.tolist(), strict=True):
            if gap_m < 0:
                raise InputError(f"{name}.position_m is {-gap_m:.3g} m {side} {box_name}")
            if gap_m < radius_m - 1e-6 and name != "belief":
                raise InputError(
                    f"{name}.position_m is {gap_m:.3g} m from the edge of {box_name}; vehicle.radius_m is {radius_m:g}"
                )


def _check_goal(name: str, goal: Goal) -> None:
    require_finite(f"{name}.position_m", goal.position_m, (3,))
    require_finite(f"{name}.yaw_rad", goal.yaw_rad, ())
    for size_m in goal.opening_m or ():
        require_positive(f"{name}.opening_m", size_m)
    if goal.no_fix_m is not None:
        require_finite(f"{name}.no_fix_m", np.array(goal.no_fix_m), (2,))
        if goal.no_fix_m[0] > goal.no_fix_m[1]:
            raise InputError(f"{name}.no_fix_m must be the nearer distance, then the farther; got {goal.no_fix_m}")


def _check_trajectory(name: str, trajectory: Trajectory) -> None:
    rows = len(trajectory.stamps_s)
    if rows < 2 or not np.all(np.diff(trajectory.stamps_s) > 0):
        raise InputError(f"{name}.stamps_s must hold two or more increasing stamps")
    for field, columns in (("states", 10), ("accelerations_mps2", 3), ("controls", 4)):
        values = getattr(trajectory, field)
        if values.shape != (rows, columns) or not np.isfinite(values).all():
            raise InputError(f"{name}.{field} must be finite with shape {(rows, columns)}, got shape {values.shape}")
