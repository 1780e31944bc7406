"""Refuse a malformed plan request, naming the field."""

import numpy as np

from epinav.core.checks import require_finite, require_positive
from epinav.core.errors import InputError
from epinav.core.geometry import GRAVITY_MPS2
from epinav.core.plan import Goal, PlanRequest, Trajectory
from epinav.core.vehicle import Vehicle
from epinav.dynamics.observation import landmark_rows

MAX_GOALS = 4
MAX_LANDMARKS = 1000


def check_request(request: PlanRequest) -> None:
    request.belief.check()
    if not 1 <= len(request.goals) <= MAX_GOALS:
        raise InputError(f"goals must hold 1 to {MAX_GOALS} goals, got {len(request.goals)}")
    for index, goal in enumerate(request.goals):
        _check_goal(f"goals[{index}]", goal)
    for name, things in (("landmarks", request.landmarks), ("frames", request.frames)):
        if len(things) > MAX_LANDMARKS:
            raise InputError(f"{name} may hold {MAX_LANDMARKS} at most, got {len(things)}")
        if any(np.shape(thing.position_m) != (3,) for thing in things):
            raise InputError(f"each position_m in {name} must have shape (3,)")
        require_finite(name, landmark_rows(things), (len(things), 4))
    for frame in request.frames:
        require_positive("frames.width_m", frame.width_m)
        require_positive("frames.height_m", frame.height_m)
    check_vehicle(request.vehicle)
    for name, value in vars(request.sensing).items():
        require_positive(f"sensing.{name}", value, zero_allowed=name.endswith("_hz"))
    require_positive("start_delay_s", request.start_delay_s, zero_allowed=True)
    require_positive("budget_s", 1.0 if request.budget_s is None else request.budget_s)
    require_finite("floor_m", request.floor_m or 0.0, ())
    if request.previous is not None:
        _check_trajectory("previous", request.previous)


def check_vehicle(vehicle: Vehicle) -> None:
    for name in ("mass_kg", "max_thrust_n", "lag_s", "radius_m", "max_speed_mps", "max_tilt_rad"):
        require_positive(f"vehicle.{name}", getattr(vehicle, name))
    require_positive("vehicle.drag_per_s", vehicle.drag_per_s, zero_allowed=True)
    require_finite("vehicle.max_body_rate_radps", np.array(vehicle.max_body_rate_radps), (3,))
    require_positive("vehicle.max_body_rate_radps", min(vehicle.max_body_rate_radps))
    for name, value in vars(vehicle.imu).items():
        require_positive(f"vehicle.imu.{name}", value)
    if vehicle.max_thrust_n <= vehicle.mass_kg * GRAVITY_MPS2:
        raise InputError(f"vehicle.max_thrust_n of {vehicle.max_thrust_n} N cannot lift {vehicle.mass_kg} kg")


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
