"""Check a finished trajectory against the true limits, independently of how it was found."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from epinav.core.box import Box
from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest, Trajectory
from epinav.core.track import GATE_BAR_M
from epinav.core.vehicle import Vehicle

FRAME_MARGIN_M = 0.1
_SETTLING_M = 0.02
"""A start that is already too near a box may come this much nearer before it draws away."""


@dataclass(frozen=True, eq=False)
class Fault:
    """`near_m` is where a frame is touched."""

    reason: str
    near_m: Array | None = None


def find_fault(trajectory: Trajectory, request: PlanRequest) -> Fault | None:
    """The first reason not to fly `trajectory`. A start beyond a state limit need only get no worse."""
    vehicle, states, controls = request.vehicle, trajectory.states, trajectory.controls
    if not (np.isfinite(states).all() and np.isfinite(controls).all() and np.all(np.diff(trajectory.stamps_s) > 0)):
        return Fault("the solver diverged")
    speed, tilt = _speed_and_tilt(states)
    checks = [
        ("thrust [N]", controls[:, 0] * vehicle.mass_kg, vehicle.max_thrust_n),
        *(
            (f"{axis} rate [rad/s]", np.abs(controls[:, 1 + i]), vehicle.max_body_rate_radps[i])
            for i, axis in enumerate(("roll", "pitch", "yaw"))
        ),
        ("speed [m/s]", speed, max(vehicle.max_speed_mps, 1.05 * speed[0])),
        ("tilt [rad]", tilt, max(vehicle.max_tilt_rad, 1.05 * tilt[0])),
    ]
    for name, values, limit in checks:
        if values.max() > limit:
            return Fault(f"{name} would reach {values.max():.3g}, over the limit of {limit:.3g}")
    if (
        request.floor_m is not None
        and states[:, 2].min() < min(request.floor_m + vehicle.radius_m, states[0, 2]) - 1e-3
    ):
        return Fault("the path would touch the floor")
    return _touched_box(trajectory.positions_m, request) or _touched_frame(trajectory.positions_m, request)


def start_beyond_limits(trajectory: Trajectory, vehicle: Vehicle) -> str:
    """What `find_fault` lets pass because no plan could avoid it, or nothing."""
    speed, tilt = _speed_and_tilt(trajectory.states[:1])
    if speed[0] > vehicle.max_speed_mps:
        return f"it starts at {speed[0]:.3g} m/s, over the limit of {vehicle.max_speed_mps:.3g}"
    if tilt[0] > vehicle.max_tilt_rad:
        return f"it starts tilted by {tilt[0]:.3g} rad, over the limit of {vehicle.max_tilt_rad:.3g}"
    return ""


def _speed_and_tilt(states: Array) -> tuple[Array, Array]:
    return np.linalg.norm(states[:, 3:6], axis=1), 2 * np.arcsin(np.minimum(np.hypot(states[:, 7], states[:, 8]), 1))


def _touched_box(path_m: Array, request: PlanRequest) -> Fault | None:
    """Exact for the path as it is flown: straight from each row to the next."""
    radius_m = request.vehicle.radius_m - 1e-6
    for name, gaps_m, is_solid in _gaps_m(path_m, request):
        is_leaving = np.logical_and.accumulate(gaps_m < radius_m)
        leaving_m = max(gaps_m[0] - _SETTLING_M, gaps_m[0] / 2 - 1e-9 if is_solid else -np.inf)
        if np.any(gaps_m < np.where(is_leaving, leaving_m, radius_m)):
            return Fault(f"the path would touch {name}")
    return None


def _gaps_m(path_m: Array, request: PlanRequest) -> Iterator[tuple[str, Array, bool]]:
    """From the start, then from each row or segment, to each face of the bounds and each box."""
    if request.bounds is not None:  # the distance to a plane is least at one end of a segment
        local_m = request.bounds.to_local(path_m)
        for gaps_m in (np.tile(request.bounds.half_size_m, 2) + np.hstack([local_m, -local_m])).T:
            yield "bounds", gaps_m, False
    if not request.keep_out:
        return
    reaches_m = request.vehicle.radius_m + np.linalg.norm(np.diff(path_m, axis=0), axis=1)
    centres_m, halves_m = np.array([(box.centre_m, box.half_size_m) for box in request.keep_out]).swapaxes(0, 1)
    is_near = cdist(centres_m, path_m).min(1) < np.linalg.norm(halves_m, axis=1) + reaches_m.max()
    for index in np.flatnonzero(is_near):
        yield f"keep_out[{index}]", _swept_gaps_m(request.keep_out[index], path_m, reaches_m), True


def _swept_gaps_m(box: Box, path_m: Array, reaches_m: Array) -> Array:
    gaps_m = box.distance_m(path_m)
    near = np.flatnonzero(gaps_m[:-1] < reaches_m)
    if len(near):
        gaps_m[near + 1] = np.minimum(gaps_m[near + 1], box.swept_distance_m(path_m[near], path_m[near + 1]))
    return gaps_m


def _touched_frame(path_m: Array, request: PlanRequest) -> Fault | None:
    if not request.frames:
        return None
    least_m = request.vehicle.radius_m + FRAME_MARGIN_M
    reaches_m = np.array([np.hypot(frame.width_m, frame.height_m) / 2 + 0.35 + least_m for frame in request.frames])
    centres_m = np.array([frame.position_m for frame in request.frames])
    lengths_m = np.linalg.norm(np.diff(path_m, axis=0), axis=1)
    is_near = np.linalg.norm(path_m[:-1] - centres_m[:, None], axis=2) < reaches_m[:, None] + lengths_m
    for index in np.flatnonzero(is_near.any(1)):
        ahead_m = request.frames[index].to_local(path_m)[:, 0]
        sides = np.sign(ahead_m) * (np.abs(ahead_m) > GATE_BAR_M / 2 + least_m)
        rows = np.flatnonzero(is_near[index] & (sides[:-1] * sides[1:] < 1))  # the rest stay to one side of its plane
        if not len(rows):
            continue
        gaps_m = request.frames[index].swept_distance_m(path_m[rows], path_m[rows + 1])
        starts_close = rows[0] == 0 and gaps_m[0] < least_m
        if gaps_m.min() < (max(gaps_m[0] - 0.05, request.vehicle.radius_m) if starts_close else least_m):
            reason = f"the path would pass {gaps_m.min():.3f} m from frame {index}, and must keep {least_m:.3f} m"
            return Fault(reason, path_m[rows[gaps_m.argmin()]])
    return None
