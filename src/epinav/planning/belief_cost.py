"""Predict the belief along a path with the uncertainty field, and price it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest
from epinav.dynamics.observation import landmark_rows
from epinav.models.folder import Model
from epinav.planning import covariance_rollout
from epinav.planning.step_model import Rates, StepKernels

SECONDS_PER_E_FOLD = 0.75
"""Flight time a leg may spend to cut position variance by a factor of e. A ratio needs no units, so
the same weight serves a precise model and a rough one."""
_NEAREST_LANDMARKS = 4
_AT_LANDMARK_M, _OUT_OF_SIGHT = 0.8, np.array([1e4, 1e4, 0.0, 0.0])
"""At a landmark the line of sight is singular, so such a step looks at one too far away to tell it anything."""
_UNMODELLED_BIAS_GAIN = 1.1
"""The reduced model has no IMU bias states. What the filter leaves of them counts as more noise."""


@dataclass(frozen=True, eq=False)
class Forecast:
    """`gradient` gives the cost's derivative in each value of each step."""

    cost: float
    goal_covariances: Array
    pose_sds: Callable[[], Array]
    gradient: Callable[[], Array]


class BeliefCost:
    """Bound to one request. Positions are relative to `origin_m`."""

    def __init__(self, model: Model, kernels: StepKernels, request: PlanRequest, origin_m: Array, steps: Array) -> None:
        """Which landmark each step looks at, and how widely the field is averaged, are fixed from `steps`."""
        self._space, self._field, self._kernels = model.space, model.field, kernels
        imu, sensing, goals = request.vehicle.imu, request.sensing, request.goals
        self._rates = np.array(
            Rates(
                request.vehicle.drag_per_s,
                _UNMODELLED_BIAS_GAIN * imu.accel_mps2_per_root_hz,
                _UNMODELLED_BIAS_GAIN * imu.gyro_radps_per_root_hz,
                sensing.camera_hz if request.landmarks else 0.0,
                sensing.fix_hz,
                sensing.fix_position_sd_m,
                sensing.fix_attitude_sd_rad,
            )
        )
        self._per_leg = len(steps) // len(goals)
        outages = [(*(goal.position_m - origin_m), goal.yaw_rad, *(goal.no_fix_m or (0, 0))) for goal in goals]
        self._outages = np.repeat(outages, self._per_leg, axis=0)
        # As much weight on the moment of reaching each goal as on half of the way there.
        self._weights = np.tile(np.append(np.ones(self._per_leg - 1), 1 + self._per_leg / 2), len(goals))
        self._price_s = SECONDS_PER_E_FOLD * len(goals)
        self._start = np.eye(9 + model.space.size)
        self._start[:9, :9] = request.belief.covariance
        known = landmark_rows(request.landmarks) - np.append(origin_m, 0) if request.landmarks else _OUT_OF_SIGHT[None]
        self._landmarks = self._best_seen(known, steps)
        self._same_landmark = np.append(False, np.all(self._landmarks[1:] == self._landmarks[:-1], axis=1))
        self._spread_sd: Array | None = None
        self._spread_sd = self.forecast(steps).pose_sds()

    def forecast(self, steps: Array) -> Forecast:
        kernels, half_width = self._kernels, self._field.half_width
        (poses,) = kernels.pose(steps, self._landmarks, self._rates)
        factors, field_pull_back = self._field.factor_with_gradient(poses, self._spread_sd)
        moved = np.zeros_like(poses)
        moved[1:] = self._space.residual(poses[1:], poses[:-1]) / half_width
        inputs = (steps, factors, moved, self._landmarks, self._rates, self._outages, self._same_landmark)
        F, q, H, R = kernels.matrices(*inputs)
        gains, covariances = covariance_rollout.roll_out(self._start, F, q, H, R)
        variance = float(self._weights @ covariances[1:, :3, :3].trace(axis1=1, axis2=2))

        def pose_sds() -> Array:
            frames = self._rates[Rates._fields.index("camera_hz")] * steps[:, 10:] + 1e-12
            jacobians = H[:, : self._space.size, :9]
            return np.asarray(np.sqrt(((jacobians @ covariances[1:, :9, :9]) * jacobians).sum(2) / frames))

        def gradient() -> Array:
            slopes = covariance_rollout.pull_back(self._weights * (self._price_s / variance), gains, covariances, F, H)
            d_steps, d_factors, d_moved = kernels.matrices_pull_back(*inputs, *slopes)
            d_poses = field_pull_back(d_factors)
            d_poses[1:] += d_moved[1:] / half_width
            d_poses[:-1] -= d_moved[1:] / half_width
            return np.asarray(d_steps + kernels.pose_pull_back(steps, self._landmarks, self._rates, d_poses)[0])

        cost = self._price_s * math.log(variance) if variance > 0 else math.inf
        return Forecast(cost, covariances[self._per_leg :: self._per_leg, :3, :3], pose_sds, gradient)

    def _best_seen(self, known: Array, steps: Array) -> Array:
        """For each step, the nearest landmark within the model's range, or the one least outside it."""
        distances_m = np.linalg.norm(steps[:, None, :3] - known[:, :3], axis=2)
        nearest = known[np.argsort(distances_m, axis=1)[:, :_NEAREST_LANDMARKS].T]
        outside = np.array([self._field.outside(self._kernels.pose(steps, rows, self._rates)[0]) for rows in nearest])
        is_at = (outside > 1) & (np.linalg.norm(nearest[..., :3] - steps[:, :3], axis=2) < _AT_LANDMARK_M)
        nearest[is_at], outside[is_at] = _OUT_OF_SIGHT, np.inf
        return np.asarray(nearest[np.argmin(np.where(outside < 0.5, 0, outside), axis=0), np.arange(len(steps))])
