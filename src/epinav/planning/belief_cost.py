"""Predict the belief along a path with the uncertainty field, and price it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.geometry import Array
from epinav.core.plan import PlanRequest
from epinav.models.folder import Model
from epinav.planning import covariance_rollout
from epinav.planning.scene import scene_of
from epinav.planning.step_model import StepKernels


@dataclass(frozen=True, eq=False)
class Forecast:
    """`gradient` gives the cost's derivative in each value of each step."""

    cost: float
    goal_covariances: Array
    pose_sds: Callable[[], Array]
    gradient: Callable[[], Array]


class BeliefCost:
    """Bound to one request."""

    def __init__(self, model: Model, kernels: StepKernels, request: PlanRequest, origin_m: Array, steps: Array) -> None:
        """How widely the field is averaged is fixed from `steps`, whose positions are relative to `origin_m`."""
        self._space, self._field, self._kernels = model.space, model.field, kernels
        self._scene = scene_of(model, kernels, request, origin_m, steps)
        self._per_leg = len(steps) // len(request.goals)
        # As much weight on the moment of reaching each goal as on half of the way there.
        self._weights = np.tile(np.append(np.ones(self._per_leg - 1), 1 + self._per_leg / 2), len(request.goals))
        self._price_s = request.caution_s * len(request.goals)
        self._spread_sd: Array | None = None
        self._spread_sd = self.forecast(steps).pose_sds()

    def forecast(self, steps: Array) -> Forecast:
        kernels, scene, half_width = self._kernels, self._scene, self._field.half_width
        (poses,) = kernels.pose(steps, *scene.given[:2])
        factors, field_pull_back = self._field.factor_with_gradient(poses, self._spread_sd)
        moved = np.zeros_like(poses)
        moved[1:] = self._space.residual(poses[1:], poses[:-1]) / half_width
        inputs = (steps, factors, moved, *scene.given)
        F, q, H, R = kernels.matrices(*inputs)
        gains, covariances = covariance_rollout.roll_out(scene.start, F, q, H, R)
        variance = float(self._weights @ covariances[1:, :3, :3].trace(axis1=1, axis2=2))

        def pose_sds() -> Array:
            frames = scene.rates.camera_hz * steps[:, 10:] + 1e-12
            jacobians = H[:, : self._space.size, :9]
            return np.asarray(np.sqrt(((jacobians @ covariances[1:, :9, :9]) * jacobians).sum(2) / frames))

        def gradient() -> Array:
            slopes = covariance_rollout.pull_back(self._weights * (self._price_s / variance), gains, covariances, F, H)
            d_steps, d_factors, d_moved = kernels.matrices_pull_back(*inputs, *slopes)
            d_poses = field_pull_back(d_factors)
            d_poses[1:] += d_moved[1:] / half_width
            d_poses[:-1] -= d_moved[1:] / half_width
            return np.asarray(d_steps + kernels.pose_pull_back(steps, *scene.given[:2], d_poses)[0])

        cost = self._price_s * math.log(variance) if variance > 0 else math.inf
        return Forecast(cost, covariances[self._per_leg :: self._per_leg, :3, :3], pose_sds, gradient)
