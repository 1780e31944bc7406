"""What the belief along a path depends on, other than the path."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest
from epinav.dynamics.observation import landmark_rows
from epinav.models.folder import Model
from epinav.planning.step_model import Rates, StepKernels

_NEAREST_LANDMARKS = 4
_AT_LANDMARK_M, _OUT_OF_SIGHT = 0.8, np.array([1e4, 1e4, 0.0, 0.0])
"""At a landmark a line of sight is singular, so such a step looks at one too far away to tell it anything."""
_UNMODELLED_BIAS_GAIN = 1.1
"""The reduced model has no IMU bias states. What the filter leaves of them counts as more noise."""


@dataclass(frozen=True, eq=False)
class Scene:
    """`start` is the first covariance. `landmarks` and `outages` have a row a step."""

    start: Array
    rates: Rates
    landmarks: Array
    outages: Array

    @cached_property
    def given(self) -> tuple[Array, Array, Array, Array]:
        """The last arguments of the step model's matrices. Its pose takes the first two."""
        same_landmark = np.append(False, np.all(self.landmarks[1:] == self.landmarks[:-1], axis=1))
        return self.landmarks, np.array(self.rates), self.outages, same_landmark


def _rates_of(request: PlanRequest) -> Rates:
    imu, sensing = request.vehicle.imu, request.sensing
    return Rates(
        request.vehicle.drag_per_s,
        _UNMODELLED_BIAS_GAIN * imu.accel_mps2_per_root_hz,
        _UNMODELLED_BIAS_GAIN * imu.gyro_radps_per_root_hz,
        sensing.camera_hz if request.landmarks else 0.0,
        sensing.fix_hz,
        sensing.fix_position_sd_m,
        sensing.fix_attitude_sd_rad,
        sensing.height_hz * (sensing.fix_position_sd_m / sensing.height_sd_m) ** 2,
    )


def scene_of(
    model: Model, kernels: StepKernels, request: PlanRequest, origin_m: Array, steps: Array, legs: Array | None = None
) -> Scene:
    """`legs` is the goal that each step leads to. Without it, each goal has as many steps."""
    goals = request.goals
    legs = np.arange(len(goals)).repeat(len(steps) // len(goals)) if legs is None else legs
    outages = [(*(goal.position_m - origin_m), goal.yaw_rad, *(goal.no_fix_m or (0, 0))) for goal in goals]
    start = np.eye(9 + model.space.size)
    start[:9, :9] = request.belief.covariance
    landmarks = looked_at(model, kernels, request, origin_m, steps)[0]
    return Scene(start, _rates_of(request), landmarks, np.array(outages)[legs])


def looked_at(
    model: Model, kernels: StepKernels, request: PlanRequest, origin_m: Array, steps: Array
) -> tuple[Array, Array]:
    """For each step, the nearest landmark within the model's range, or the one least outside it; and the pose there."""
    rates = np.array(_rates_of(request))
    known = landmark_rows(request.landmarks) - np.append(origin_m, 0) if request.landmarks else _OUT_OF_SIGHT[None]
    distances_m = np.linalg.norm(steps[:, None, :3] - known[:, :3], axis=2)
    nearest = known[np.argsort(distances_m, axis=1)[:, :_NEAREST_LANDMARKS].T]
    poses = np.array([kernels.pose(steps, rows, rates)[0].reshape(len(steps), -1) for rows in nearest])
    outside = np.array([model.field.outside(candidates) for candidates in poses])
    if model.space.is_sight:
        is_at = (outside > 1) & (np.linalg.norm(nearest[..., :3] - steps[:, :3], axis=2) < _AT_LANDMARK_M)
        nearest[is_at], outside[is_at] = _OUT_OF_SIGHT, np.inf
    best = np.argmin(np.where(outside < 0.5, 0, outside), axis=0), np.arange(len(steps))
    return nearest[best], poses[best]
